import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { LanguageModel } from 'ai';
import { createPermissionPolicy, messageOf, type PermissionRules, type Role } from 'turnkeep';
import { readMarkdown } from 'turnkeep/skills';

/** Turnkeep's name for each tool that role files and hooks written for Claude Code name. */
export const FOREIGN_TOOL_NAMES: Readonly<Record<string, string>> = {
  Read: 'read_file',
  Write: 'write_file',
  Edit: 'edit_file',
  MultiEdit: 'edit_file',
  Glob: 'list_dir',
  LS: 'list_dir',
  Grep: 'grep',
  Bash: 'run_shell',
  WebFetch: 'fetch_url',
  Task: 'run_agent',
  Agent: 'run_agent',
  Skill: 'load_skill',
  TodoWrite: 'todo_write',
  AskUserQuestion: 'ask_user',
  ExitPlanMode: 'submit_plan',
};

/**
 * Reads a role from each Markdown file in a folder. The body is its instructions. The front matter has `description`,
 * and may have `name`, `model`, `tools`, `deny`, `ask` and `mode`. A broken file is reported, and the rest load.
 */
export async function loadRoles(
  dir: string,
  { models = {}, warn }: { models?: Record<string, LanguageModel>; warn(message: string): void },
): Promise<Record<string, Role>> {
  const files = await readdir(dir).catch(
    (error: unknown) => (warn(`No roles were loaded from ${dir}: ${messageOf(error)}.`), []),
  );
  const roles: [string, Role][] = [];
  for (const path of files
    .filter((name) => /^[^.].*\.md$/i.test(name) && !/^readme\./i.test(name))
    .sort()
    .map((name) => join(dir, name))) {
    try {
      const { fields, body } = await readMarkdown(path);
      const { name, description, model } = fields;
      if (typeof description !== 'string' || !description.trim())
        throw new Error('its front matter needs a description');
      const role: Role = {
        description: description.replace(/\s+/g, ' ').trim(),
        instructions: body,
        ...restrictionsOf(fields),
      };
      if (typeof model === 'string' && model && model !== 'inherit') {
        if (Object.hasOwn(models, model)) role.model = models[model];
        else
          warn(`The role in ${path} names the model "${model}", which isn't among \`models\`. It uses its parent's.`);
      }
      roles.push([typeof name === 'string' && name ? name : basename(path).slice(0, -3), role]);
    } catch (error) {
      warn(`No role was loaded from ${path}: ${messageOf(error)}`);
    }
  }
  return Object.fromEntries(roles);
}

function restrictionsOf(fields: Record<string, unknown>): Pick<Role, 'tools' | 'permissions'> {
  const tools = fields.tools === undefined || fields.tools === '' ? undefined : rulesIn(fields.tools);
  const mode = (fields.mode ?? (fields.permissionmode === 'plan' ? 'plan' : undefined)) as PermissionRules['mode'];
  const permissions: PermissionRules = {
    mode,
    ask: rulesIn(fields.ask),
    deny: [...rulesIn(fields.deny), ...rulesIn(fields.disallowedtools)],
  };
  // A tool that is listed with a pattern is wanted only for that, so any other use asks.
  const narrowed = tools?.filter((rule) => rule.includes('(')) ?? [];
  if (narrowed.length) Object.assign(permissions, { mode: mode ?? 'ask', allow: tools });
  createPermissionPolicy(permissions);
  return { tools: tools?.map((rule) => rule.split('(')[0]!), permissions };
}

/** A YAML list, or words with commas or spaces between them, in either product's tool names. */
function rulesIn(value: unknown = ''): string[] {
  if (typeof value !== 'string' && !(Array.isArray(value) && value.every((item) => typeof item === 'string')))
    throw new Error('tools and rules must be a list of names.');
  // A comment runs to the end, and a bracket that never closes stays in its rule, to be refused there.
  const words =
    [value]
      .flat()
      .join(',')
      .match(/#.*|[^\s,;(]+(\([^)]*\)?)?/g) ?? [];
  const rules = words.filter((word) => !word.startsWith('#'));
  return rules.map((rule) =>
    rule
      .replace(/^\w+/, (name) => (Object.hasOwn(FOREIGN_TOOL_NAMES, name) ? FOREIGN_TOOL_NAMES[name]! : name))
      .replace(/:\*\)$/, ' *)'),
  );
}
