import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { SearchHit, SearchQuery } from './workspace.js';

export const MAX_HIT_LENGTH = 500;

// The user's own settings don't change what is found.
const WALK = ['--no-config', '--no-ignore-global', '--no-messages', '--hidden', '--glob=!.git', '--null'];
const MATCH = [
  '--line-number',
  '--with-filename',
  '--crlf',
  `--max-columns=${MAX_HIT_LENGTH}`,
  '--max-columns-preview',
];

/** Told that git isn't required, ripgrep also obeys `.gitignore` files above a repository, which git never does. */
const walk = (root: string) => (existsSync(`${root}/.git`) ? WALK : [...WALK, '--no-require-git']);

export async function* listFiles(root: string, path: string, signal: AbortSignal): AsyncGenerator<string> {
  for await (const records of ripgrep([...walk(root), '--files', '--', path], /([^\0]*)\0/gy, signal))
    for (const [, file] of records) yield file!;
}

export async function* searchFiles(
  root: string,
  { pattern, path, names, signal }: SearchQuery,
): AsyncGenerator<SearchHit> {
  // A path may hold line breaks, but a notice about a binary file never reaches a NUL before its own.
  const hit =
    /(?:[^\0\n]*(?:binary file matches|stopped searching binary file)[^\0\n]*\n)*([^\0]*)\0(\d+):([^\n]*)\n/gy;
  // A type, because --glob would overrule .gitignore.
  const only = names ? [`--type-add=wanted:${names}`, '--type=wanted'] : [];
  for await (const records of ripgrep(
    [...walk(root), ...MATCH, ...only, '--regexp', pattern, '--', path],
    hit,
    signal,
  )) {
    for (const [, file, line, text] of records)
      yield { path: file!, line: Number(line), text: text!.replace(/\r$/, '') };
  }
}

/** Runs ripgrep, and gives its output as batches of records. Leaving the loop ends the process. */
async function* ripgrep(args: string[], record: RegExp, signal: AbortSignal): AsyncGenerator<RegExpExecArray[]> {
  const { rgPath } = await import('@vscode/ripgrep');
  const child = spawn(rgPath, args, { stdio: ['ignore', 'pipe', 'pipe'], env: {}, signal });
  const closed = once(child, 'close');
  closed.catch(() => {});
  let [rest, complaint] = ['', ''];
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint = (complaint + text).slice(0, 2000)));
  try {
    for await (const text of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
      const records = [...(rest += text).matchAll(record)];
      const last = records.at(-1);
      if (last) rest = rest.slice(last.index + last[0].length);
      yield records;
    }
    const [code] = (await closed) as [number];
    if (code === 2 && complaint) throw new Error(complaint.replace(/^rg: /, '').trim());
  } finally {
    child.kill();
  }
}
