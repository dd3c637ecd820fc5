import { readdir, realpath } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import {
  checkOptions,
  clipMiddle,
  definePlugin,
  defineTool,
  estimateTokens,
  shapes,
  type Plugin,
  type Scope,
  type Shape,
  type Tools,
} from 'turnkeep';
import { z } from 'zod';
import { sensitivityOf } from '../workspace/sensitive.js';
import { Catalogue, type Skill } from './catalogue.js';
import { readText } from './markdown.js';

export interface SkillsOptions {
  /** Folders of skills. Each skill is a folder with a SKILL.md. */
  dirs: string[];
  /** The most for the list in the prompt. Default: 3% of the window, and 6,000 at most. */
  listTokens?: number;
}

/** The shape of {@link SkillsOptions}. */
export const skillsShape: Shape = shapes.object({ dirs: shapes.list(shapes.string), listTokens: shapes.count }, 'dirs');

const MAX_LISTED_FILES = 100;
/** The share of the window that loaded skills may take again after a summary. */
const RESTORED_SHARE = 0.15;

/** The catalogues of all of a turn's skills plugins, and the one look at the disk that its prompt and tools share. */
const shelves = new WeakMap<AbortSignal, { catalogues: Catalogue[]; look?: Promise<Map<string, Skill>> }>();

/** The skills that {@link skills} would offer from these folders. Whatever is broken is reported. */
export async function listSkills(
  dirs: string[],
  warn: (message: string) => void,
): Promise<{ name: string; description: string }[]> {
  const all = await Catalogue.load([new Catalogue(dirs.map((dir) => resolve(dir)))], warn);
  return [...all.values()].map(({ name, description }) => ({ name, description }));
}

/**
 * Lists skills by name and description, and lets the model load one when it applies.
 * Where a session has several, as from plugin folders, the first offers the skills of all.
 */
export function skills(options: SkillsOptions): Plugin {
  checkOptions(options, skillsShape, 'skills');
  const catalogue = new Catalogue(options.dirs.map((dir) => resolve(dir)));
  function shelve({ signal }: Scope) {
    const shelf = shelves.get(signal) ?? shelves.set(signal, { catalogues: [] }).get(signal)!;
    if (!shelf.catalogues.includes(catalogue)) shelf.catalogues.push(catalogue);
    return shelf;
  }
  async function look(scope: Scope): Promise<Map<string, Skill>> {
    const shelf = shelve(scope);
    return shelf.catalogues[0] === catalogue
      ? (shelf.look ??= Catalogue.load(shelf.catalogues, scope.warn))
      : new Map();
  }

  const loadSkill = (all: Map<string, Skill>) =>
    defineTool({
      description:
        "Gives a skill's instructions, and lists the files that come with it. Load a skill before you start a task that it covers. With `file`, it gives that file of the skill instead.",
      inputSchema: loadSchema,
      effect: 'read',
      keepResults: true,
      targets: ({ name }) => [name.normalize()],
      async execute({ name, file }, { state }) {
        const skill = all.get(name.normalize());
        if (!skill) throw new Error(`there is no skill "${name}". The skills are: ${[...all.keys()].join(', ')}.`);
        if (file) return readBundled(skill, file);
        state.update<string[]>('loaded', (loaded = []) => [
          skill.name,
          ...loaded.filter((other) => other !== skill.name),
        ]);
        const files = await bundledFiles(skill);
        return files.length
          ? `${skill.body}\n\nThis skill's files, in ${skill.folder}:\n${files.join('\n')}`
          : skill.body;
      },
    });

  return definePlugin({
    name: 'skills',
    // Every plugin's roles resolve before any prompt or tool does, so the shelf is full by the first look.
    roles: (scope) => (shelve(scope), {}),
    prompt: async (scope) =>
      listing([...(await look(scope)).values()], options.listTokens ?? Math.min(6000, scope.window * 0.03)),
    tools: (scope) => look(scope).then((all): Tools => (all.size ? { load_skill: loadSkill(all) } : {})),
    hooks: {
      async beforeStep(scope) {
        const { state, summaries, window } = scope;
        if (summaries <= (state.get<number>('summaries') ?? 0)) return undefined;
        state.set('summaries', summaries);
        const all = await look(scope);
        const loaded = (state.get<string[]>('loaded') ?? []).flatMap((name) => all.get(name) ?? []);
        return loaded.length ? { note: restored(loaded, window * RESTORED_SHARE) } : undefined;
      },
    },
  });
}

const loadSchema = z.object({
  name: z.string(),
  file: z.string().optional().describe("A path from the skill's list of files."),
});

/** Whole descriptions if they fit, else shorter ones, else names alone. */
function listing(all: Skill[], maxTokens: number): string | undefined {
  if (!all.length) return undefined;
  const head = 'Skills are instructions for particular tasks. When one fits your task, load it with load_skill first.';
  for (const length of [Infinity, 240, 80]) {
    const lines = all
      .map(
        ({ name, description }) =>
          `- ${name}: ${description.length > length ? `${description.slice(0, length)}…` : description}`,
      )
      .join('\n');
    if (estimateTokens(lines) <= maxTokens) return `${head}\n${lines}`;
  }
  let left = maxTokens;
  const names = all.map(({ name }) => name).filter((name) => (left -= estimateTokens(`${name}, `)) >= 0);
  const more = all.length - names.length;
  return `${head}\n${names.join(', ')}${more ? `, and ${more} more: call load_skill with an empty name for all names.` : ''}`;
}

/** The skills that were in use, latest first, as far as they fit. */
function restored(loaded: Skill[], maxTokens: number): string {
  let left = maxTokens;
  const parts = loaded.map(({ name, body }) => {
    if (left < 100) return `You had loaded the skill "${name}". Load it again if you need it.`;
    const text = clipMiddle(body, left, () => '[Part is left out. Load the skill again for all of it.]');
    left -= estimateTokens(text);
    return `The skill "${name}", which you had loaded, still applies:\n${text}`;
  });
  return parts.join('\n\n');
}

const isShareable = (path: string) =>
  path
    .split(sep)
    .every((name, index, { length }) => !name.startsWith('.') && !sensitivityOf(name, index === length - 1));

async function bundledFiles({ folder }: Skill): Promise<string[]> {
  const files: string[] = [];
  for (const queue = ['']; queue.length && files.length < MAX_LISTED_FILES;) {
    const inner = queue.shift()!;
    for (const entry of await readdir(join(folder, inner), { withFileTypes: true })) {
      const path = join(inner, entry.name);
      if (isShareable(path) && !/^skill\.md$|node_modules$/i.test(path))
        (entry.isDirectory() ? queue : files).push(path);
    }
  }
  return files.sort().slice(0, MAX_LISTED_FILES);
}

async function readBundled({ name, folder }: Skill, file: string): Promise<string> {
  const path = await realpath(resolve(folder, file)).catch(() => undefined);
  if (!path || !isShareable(relative(folder, path)))
    throw new Error(`the skill "${name}" has no file ${file}. Load the skill to see its files.`);
  return readText(path);
}
