import { realpath } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { LanguageModel } from 'ai';
import { checkOptions, definePlugin, roleShape, shapes, type JsonObject, type Plugin, type Shape } from 'turnkeep';
import { hooksOf, realFolder } from '../hooks/command-hooks.js';
import { compileHooks } from '../hooks/declaration.js';
import { HookRunner } from '../hooks/runner.js';
import { combine } from './combine.js';
import { FolderDigest, isInside } from './digest.js';
import { invalid, readLayout } from './manifest.js';
import { readRoles } from './roles.js';
import { serversOf, serversPlugin } from './servers.js';
import { expand, readTemplates } from './templates.js';
import { settingsAsVariables, settingVariables } from './variables.js';

export interface LoadPluginOptions {
  /** Values for the manifest's `userConfig`. */
  settings?: Record<string, string | number | boolean>;
  /** The digest that the host trusts. With any other content, or with `false`, the plugin does nothing. `true` trusts any content. */
  trust?: string | boolean;
  /** The workspace's root, where hooks run. A plugin in or under it needs `trust`. */
  workspace?: string;
  /** Variables for hooks, and for `${NAME}` in MCP servers. A plugin gets none of the host's secrets otherwise. */
  env?: Record<string, string>;
  /** The models that roles may name. */
  models?: Record<string, LanguageModel>;
}

/** All that a plugin would add and run, as it is written: no setting or variable is filled in. */
export interface PluginContents {
  name: string;
  dir: string;
  version?: string;
  description?: string;
  /** The names that the manifest declares. */
  settings: string[];
  hooks: { event: string; matcher?: string; command: string; args?: string[] }[];
  /** By the name that their tools get. */
  servers: Record<string, JsonObject>;
  skills: { name: string; description: string }[];
  roles: { name: string; description: string }[];
  commands: { name: string; description?: string; argumentHint?: string }[];
  /** What is broken, or won't work as it is written. */
  warnings: string[];
}

/** A plugin from a folder, with what a host needs to decide on it. */
export interface FolderPlugin extends Plugin {
  /** Of the names and the content of all its files. */
  readonly digest: string;
  /** False while it lacks trust. It then adds nothing but a warning. */
  readonly enabled: boolean;
  readonly contents: PluginContents;
}

/** The shape of {@link LoadPluginOptions}. */
export const loadPluginShape: Shape = shapes.object({
  settings: shapes.map({
    anyOf: [shapes.string, shapes.number, shapes.boolean],
    title: 'a string, a number, true or false',
  }),
  trust: { anyOf: [shapes.string, shapes.boolean], title: "the plugin's digest, true or false" },
  workspace: shapes.string,
  env: shapes.map(shapes.string),
  models: shapes.map(roleShape.properties!.model!),
});

/** Reads a plugin in the layout of Claude Code and ZCode. Loading runs nothing. */
export async function loadPlugin(dir: string, options: LoadPluginOptions = {}): Promise<FolderPlugin> {
  checkOptions(dir, shapes.string, "loadPlugin's folder");
  checkOptions(options, loadPluginShape, 'loadPlugin');
  const { settings = {}, trust, workspace, models } = options;
  const root = realFolder(dir, 'The plugin');
  const cwd = realFolder(workspace ?? '.', 'loadPlugin.workspace');
  const pinned =
    trust === undefined ? workspace !== undefined && (await leadsThrough(cwd, resolve(dir))) : trust !== true;
  const files = new FolderDigest(root, pinned);
  const digest = await files.current();
  const enabled = !pinned || trust === digest;

  const layout = await readLayout(root);
  const { name, version, description, warnings } = layout;
  const warn = (message: string) => void (warnings.includes(message) || warnings.push(message));
  const compiled = layout.hooks.map(({ value, place }) => compileHooks(value, place));
  compiled.flatMap((each) => each.warnings).forEach(warn);
  const handlers = compiled.flatMap((each) => each.handlers);
  const servers = serversOf(layout, warn);
  const roles = await readRoles(layout, { models, warn });
  const templates = await readTemplates(layout.commands, warn);
  const skills = layout.skills.length ? await import('turnkeep/skills') : undefined;
  const contents: PluginContents = {
    name,
    dir: root,
    version,
    description,
    settings: Object.keys(layout.userConfig),
    hooks: handlers
      .filter(({ obstacle }) => !obstacle)
      .map(({ event, matcher, command, args }) => ({ event, matcher, command, args })),
    servers,
    skills: (await skills?.listSkills(layout.skills, warn)) ?? [],
    roles: Object.entries(roles).map(([name, { description }]) => ({ name, description })),
    commands: templates.map(({ name, description, argumentHint }) => ({ name, description, argumentHint })),
    warnings,
  };
  // These are inherited, since the harness refuses a plugin with fields that it doesn't know.
  const described = (plugin: Plugin): FolderPlugin =>
    Object.assign(Object.create({ digest, enabled, contents }) as FolderPlugin, plugin, { configPaths: [root] });
  const id = `plugin:${name}`;
  if (!enabled) {
    const cause = trust ? 'has changed since it was trusted' : 'is not trusted';
    const message = `The plugin in ${root} ${cause}, so it is off. Review it, then pass trust: '${digest}'.`;
    return described({ name: id, prompt: (scope) => void scope.warn(message) });
  }

  // Going on without the plugin would let an edit switch off its guards, so a change stops the work.
  async function verify() {
    if (pinned && (await files.current()) !== digest)
      throw invalid(
        `The plugin in ${root} has changed since it was trusted. Review it, and load it again with its new digest.`,
      );
  }
  const env = {
    // Python would write its caches into the folder, and so change the digest.
    PYTHONDONTWRITEBYTECODE: '1',
    CLAUDE_PLUGIN_ROOT: root,
    ZCODE_PLUGIN_ROOT: root,
    CLAUDE_PROJECT_DIR: cwd,
    ZCODE_PROJECT_DIR: cwd,
    ...options.env,
    ...settingVariables(layout, settings),
  };
  const runnable = handlers.map((handler) => ({
    ...handler,
    command: settingsAsVariables(handler.command),
    args: handler.args?.map(settingsAsVariables),
  }));
  const own = definePlugin({
    name: id,
    // Roles resolve before any tool or prompt does, so this check comes first in a turn.
    roles: () => verify().then(() => roles),
    hooks: {
      onInput({ text, session }) {
        const input = session.parentId ? undefined : expand(text, { name, root }, templates);
        return input === undefined ? undefined : { input };
      },
      // A call can start its server again.
      ...(pinned && { beforeTool: ({ tool }) => (tool.startsWith('mcp__plugin_') ? verify() : undefined) }),
    },
  });
  return described(
    combine(id, [
      { name: id, hooks: hooksOf(new HookRunner(runnable, { cwd, env, verify }), warnings) },
      own,
      ...(skills ? [skills.skills({ dirs: layout.skills })] : []),
      ...(Object.keys(servers).length ? [await serversPlugin(id, servers, { root, cwd, env, warn })] : []),
    ]),
  );
}

/** Whether the path or one of its parents is really in the folder. A link in a workspace may point anywhere. */
const leadsThrough = async (folder: string, path: string): Promise<boolean> =>
  isInside(folder, await realpath(path)) || (path !== dirname(path) && leadsThrough(folder, dirname(path)));
