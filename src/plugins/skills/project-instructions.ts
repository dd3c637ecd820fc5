import { existsSync, realpathSync, statSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import {
  checkOptions,
  clipMiddle,
  definePlugin,
  estimateTokens,
  HarnessError,
  messageOf,
  shapes,
  type Plugin,
  type Scope,
} from 'turnkeep';
import { gitState } from './git-state.js';
import { readText } from './markdown.js';

export interface ProjectInstructionsOptions {
  /** The project's folder. Nothing above it is read. */
  root: string;
  /** The most for the root's instructions, and again for those of subfolders. Default: 8% of the window, and 12,000 at most. */
  maxTokens?: number;
}

const MAX_FOLDERS = 200;

/**
 * Gives the model a project's AGENTS.md and CLAUDE.md: the root's in the instructions, and a subfolder's once a call
 * has a `path` under it. The platform, the date and the state of git come as notes, whenever they change.
 */
export function projectInstructions(options: ProjectInstructionsOptions): Plugin {
  checkOptions(options, shapes.object({ root: shapes.string, maxTokens: shapes.count }, 'root'), 'projectInstructions');
  if (!options.root || !statSync(options.root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new HarnessError(
      'invalid_options',
      `projectInstructions.root ${JSON.stringify(options.root)} is not a folder.`,
    );
  }
  const root = realpathSync(options.root);
  const budget = (window: number) => options.maxTokens ?? Math.min(12_000, window * 0.08);

  /** The facts that differ from those last given. */
  async function facts({ state, signal }: Scope): Promise<string[]> {
    const date = new Date().toLocaleDateString('sv');
    const current = {
      machine: `Platform: ${process.platform}. Today's date: ${date}.`,
      git: await gitState(root, signal),
    };
    return Object.entries(current).flatMap(([key, text]) =>
      !text || text === state.get(key) ? [] : (state.set(key, text), text),
    );
  }

  return definePlugin({
    name: 'project-instructions',
    prompt: ({ window, warn }) => instructionsIn(root, [''], budget(window), warn),
    hooks: {
      async onInput(scope) {
        return { note: (await facts(scope)).join('\n') };
      },
      afterTool({ input: { path }, status, state }) {
        const names = status === 'ok' && typeof path === 'string' ? relative(root, resolve(root, path)).split(sep) : [];
        const folders =
          names[0] === '..' ? [] : names.map((_, index) => names.slice(0, index + 1).join(sep)).filter(Boolean);
        const known = state.get<string[]>('given') ?? [];
        const fresh = folders.filter((folder) => !known.includes(folder) && hasInstructions(join(root, folder)));
        if (fresh.length) state.update<string[]>('due', (due = []) => [...new Set([...due, ...fresh])]);
      },
      async beforeStep(scope) {
        const { state, summaries, window, warn } = scope;
        const notes: (string | undefined)[] = [];
        const given = state.get<string[]>('given') ?? [];
        let due = state.get<string[]>('due') ?? [];
        if (due.length) {
          state.set('given', [...given, ...due].slice(-MAX_FOLDERS));
          state.delete('due');
        }
        if (summaries > (state.get<number>('summaries') ?? 0)) {
          state.set('summaries', summaries);
          for (const key of ['machine', 'git']) state.delete(key);
          notes.push(...(await facts(scope)));
          due = [...given, ...due];
        }
        if (due.length) notes.push(await instructionsIn(root, due, budget(window), warn));
        const note = notes.filter(Boolean).join('\n\n');
        return note ? { note } : undefined;
      },
    },
  });
}

const NAMES = ['AGENTS.md', 'CLAUDE.md', 'agents.md', 'Agents.md', 'claude.md', 'Claude.md', 'AGENTS.MD', 'CLAUDE.MD'];

const hasInstructions = (folder: string) => NAMES.some((name) => existsSync(join(folder, name)));

/** The instructions of these folders, outermost first. The budget goes to the last, which is the nearest, first. */
async function instructionsIn(
  root: string,
  folders: string[],
  maxTokens: number,
  warn: Scope['warn'],
): Promise<string | undefined> {
  const sections: string[] = [];
  let left = maxTokens;
  for (const folder of folders.toReversed()) {
    const seen = new Set(['', '@AGENTS.md']);
    const present = await readdir(join(root, folder)).catch((): string[] => []);
    const own: string[] = [];
    for (const path of NAMES.filter((name) => present.includes(name)).map((name) => join(folder, name))) {
      const text = await readInside(root, path).catch(
        (error: unknown) => (warn(`${join(root, path)} was not loaded: ${messageOf(error)}.`), ''),
      );
      if (seen.has(text)) continue;
      seen.add(text);
      const shown =
        left < 50
          ? '[Left out for lack of room. Read the file.]'
          : clipMiddle(
              text,
              left,
              (from, to) => `[${to - from} characters are left out for lack of room. Read ${path} for them.]`,
            );
      left -= estimateTokens(shown);
      own.push(
        `Instructions from ${path}${folder && `, for files under ${folder}, where they outrank those from above`}:\n${shown}`,
      );
    }
    sections.unshift(...own);
  }
  return sections.join('\n\n') || undefined;
}

/** A repository may hold a link to any file on the machine, which must not end up in a request. */
async function readInside(root: string, path: string): Promise<string> {
  const real = await realpath(join(root, path));
  if (!real.startsWith(root + sep) || !/\.md$/i.test(real))
    throw new Error('it is a link to something other than a Markdown file in the project');
  return (await readText(real)).trim();
}
