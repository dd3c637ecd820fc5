import { readdir, stat } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { messageOf } from 'turnkeep';

/** A prompt that a person calls up as `/name args`. */
export interface Template {
  name: string;
  description?: string;
  argumentHint?: string;
  body: string;
}

const IGNORED_FIELDS = ['allowed-tools', 'model', 'context', 'agent', 'hooks'];

/** Reads Markdown files, and folders of them. `git/push.md` is named `git:push`. A broken file is reported. */
export async function readTemplates(paths: string[], warn: (message: string) => void): Promise<Template[]> {
  const templates = new Map<string, Template>();
  for (const [path, inner] of new Map((await Promise.all(paths.map(filesAt))).flat())) {
    const { readMarkdown } = await import('turnkeep/skills');
    try {
      const { fields, body } = await readMarkdown(path);
      const name = inner.slice(0, -'.md'.length).replaceAll(sep, ':').replace(/\s+/g, '-').normalize();
      if (!body) throw new Error('it has no text');
      if (templates.has(name)) throw new Error(`there is a /${name} already`);
      for (const field of IGNORED_FIELDS)
        if (field in fields) warn(`${path}: "${field}" is not supported, and is ignored.`);
      if (/(^|\s)!`[^`]+`/.test(body)) warn(`${path}: commands in !\`...\` are not run. The model gets them as text.`);
      const { description, 'argument-hint': hint } = fields;
      templates.set(name, {
        name,
        description: typeof description === 'string' ? description : undefined,
        // YAML reads a hint such as [file] as a list.
        argumentHint: Array.isArray(hint) ? `[${hint.join(', ')}]` : typeof hint === 'string' ? hint : undefined,
        body,
      });
    } catch (error) {
      warn(`No command was loaded from ${path}: ${messageOf(error)}.`);
    }
  }
  return [...templates.values()];
}

async function filesAt(path: string): Promise<[path: string, inner: string][]> {
  if (!(await stat(path)).isDirectory()) return [[path, basename(path)]];
  return (await readdir(path, { recursive: true }))
    .filter((inner) => /^(?!\.|readme\.).*\.md$/i.test(basename(inner)))
    .sort()
    .map((inner) => [join(path, inner), inner]);
}

/** The prompt for `/name args` or `/plugin:name args`. Arguments are put in once, and never read as placeholders. */
export function expand(
  text: string,
  plugin: { name: string; root: string },
  templates: Template[],
): string | undefined {
  const [, called, rest = ''] = /^\s*\/(\S+)([^]*)$/.exec(text) ?? [];
  const template = templates.find(({ name }) => [name, `${plugin.name}:${name}`].includes(called?.normalize() ?? ''));
  if (!template) return undefined;
  const args = rest.trim();
  const words = [...args.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([bare, double, single]) => double ?? single ?? bare,
  );
  const first = /\$0\b/.test(template.body) ? 0 : 1;
  const used = new Set<number | 'all'>();
  const prompt = template.body.replace(
    /\$\{(?:CLAUDE|ZCODE)_PLUGIN_ROOT\}|\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$(\d)\b(?![.,]\d)/g,
    (whole, index?: string, position?: string) => {
      if (whole.startsWith('${')) return plugin.root;
      const which = index ? Number(index) : position ? Number(position) - first : 'all';
      used.add(which);
      return which === 'all' ? args : (words[which] ?? whole);
    },
  );
  return used.has('all') || words.every((_, index) => used.has(index)) ? prompt : `${prompt}\n\nArguments: ${args}`;
}
