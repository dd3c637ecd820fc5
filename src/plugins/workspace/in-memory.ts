import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { runInNewContext } from 'node:vm';
import ignore from 'ignore';
import { decode, isBinary } from './files/encoding.js';
import { MAX_HIT_LENGTH } from './ripgrep.js';
import type { DirectoryEntry, Workspace } from './workspace.js';

const ROOT = '/workspace';
const MAX_MATCH_MS = 2000;

/** A tree of files in memory, under `/workspace`, for tests and for hosts with no disk. It runs no commands. */
export function memoryWorkspace(initial: Record<string, string | Uint8Array> = {}): Workspace {
  const files = new Map<string, { content: Buffer; version: string }>();
  const put = (path: string, content: string | Uint8Array) =>
    void files.set(path, { content: Buffer.from(content), version: randomUUID() });
  const under = (folder: string) => [...files.keys()].filter((path) => path.startsWith(`${folder}/`));
  for (const [path, content] of Object.entries(initial)) put(posix.join(ROOT, path), content);

  /** The files at or under a path that no `.gitignore` names. A nearer one overrules those above it. */
  function visible(start: string): string[] {
    if (files.has(start)) return [start];
    const rules = [...files]
      .filter(([path]) => posix.basename(path) === '.gitignore')
      .sort(([a], [b]) => b.length - a.length)
      .map(([path, { content }]) => ({
        folder: `${posix.dirname(path)}/`,
        list: ignore({ ignorecase: false }).add(decode(content)),
      }));
    return under(start).filter((path) => {
      const verdicts = rules
        .filter(({ folder }) => path.startsWith(folder))
        .map(({ folder, list }) => list.test(path.slice(folder.length)));
      return (
        !path.slice(start.length).split('/').includes('.git') &&
        !verdicts.find(({ ignored, unignored }) => ignored || unignored)?.ignored
      );
    });
  }

  return {
    id: `memory:${randomUUID()}`,
    root: ROOT,
    realPath: async (path) => posix.resolve(ROOT, path),
    async stat(path) {
      const file = files.get(path);
      if (file) return { type: 'file', size: file.content.length, version: file.version };
      return path === ROOT || under(path).length ? { type: 'directory', size: 0, version: '' } : undefined;
    },
    async *read(path) {
      if (!files.has(path)) throw new Error(`There is no file ${path}.`);
      yield files.get(path)!.content;
    },
    async write(path, content) {
      if (under(path).length) throw new Error(`${path} is a folder.`);
      for (let folder = posix.dirname(path); folder !== '/'; folder = posix.dirname(folder))
        if (files.has(folder)) throw new Error(`${folder} is a file.`);
      put(path, content);
    },
    remove: async (path) => void files.delete(path),
    async entries(folder) {
      const names = under(folder).map((path) => path.slice(folder.length + 1).split('/'));
      return [
        ...new Map(
          names.map(([name, more]): [string, DirectoryEntry] => [
            name!,
            { name: name!, type: more ? 'directory' : 'file' },
          ]),
        ).values(),
      ];
    },
    async *files(path) {
      yield* visible(path);
    },
    async *search({ pattern, path: start }) {
      const regexp = new RegExp(pattern.replace(/^\(\?i\)/, ''), pattern.startsWith('(?i)') ? 'i' : '');
      const paths = visible(start).filter((path) => !isBinary(files.get(path)!.content));
      const texts = paths.map((path) =>
        decode(files.get(path)!.content)
          .replace(/\r?\n$/, '')
          .split(/\r?\n/),
      );
      const match = () => texts.map((lines) => lines.flatMap((text, index) => (regexp.test(text) ? index : [])));
      // A pattern that backtracks without end would otherwise stop the whole process.
      const found = runInNewContext('match()', { match }, { timeout: MAX_MATCH_MS }) as number[][];
      for (const [file, lines] of found.entries()) {
        for (const index of lines)
          yield { path: paths[file]!, line: index + 1, text: texts[file]![index]!.slice(0, MAX_HIT_LENGTH) };
      }
    },
  };
}
