import { posix } from 'node:path';
import { WRITE_TOOLS, type Files } from './files.js';
import { hasOption, isOption } from './programs.js';
import type { Argument } from './words.js';

/** A program that changes the files that it names. */
interface Writer {
  /** Its options that take the next word. */
  valued?: RegExp;
  /** Its last operand, or the folder after `-t`, receives the others. It changes those too only if it moves them. */
  transfers?: 'copies' | 'moves';
  /** Picks what it changes. Default: every operand. */
  changes?: (operands: string[], options: string[]) => string[];
}

const TARGET_FOLDER = /^(?:-[a-zA-RT-Z]*?t|--target-directory=?)(.*)$/s;
const TRANSFER_VALUED = /^(-[a-zA-Z]*[St]|-[mog]|--(suffix|target-directory|mode|owner|group))$/;

const WRITERS = new Map<string, Writer>([
  ...['rm', 'rmdir', 'unlink', 'tee', 'chmod', 'chown'].map((name): [string, Writer] => [name, {}]),
  ...['cp', 'ln', 'install'].map((name): [string, Writer] => [name, { valued: TRANSFER_VALUED, transfers: 'copies' }]),
  ['mv', { valued: TRANSFER_VALUED, transfers: 'moves' }],
  ['touch', { valued: /^(-[acm]*[drt]|--(date|reference))$/ }],
  ['truncate', { valued: /^(-c?[rs]|--(size|reference))$/ }],
  ['mkdir', { valued: /^(-p?m|--mode)$/ }],
  ['dd', { changes: (operands) => operands.flatMap((word) => (word.startsWith('of=') ? [word.slice(3)] : [])) }],
  [
    'sed',
    {
      valued: /^(-[nErsuz]*[ef]|--(expression|file))$/,
      changes(operands, options) {
        if (!hasOption(options, 'iI', 'in-place')) return [];
        // Unless an option gives the script, the first operand does.
        return operands.slice(options.some((word) => /^(-[nErsuz]*[ef]|--(exp|file))/.test(word)) ? 0 : 1);
      },
    },
  ],
]);

function split(words: string[], valued?: RegExp) {
  const [operands, options] = [[] as string[], [] as string[]];
  for (let index = 0; index < words.length; index++) {
    const word = words[index]!;
    if (word === '--') return { operands: [...operands, ...words.slice(index + 1)], options };
    if (!isOption(word)) operands.push(word);
    else options.push(valued?.test(word) ? word + (words[++index] ?? '') : word);
  }
  return { operands, options };
}

/** Records the paths that a well-known program would change, for the rules of the tools that write. */
export async function recordWrites(program: string, args: Argument[], folders: string[], files: Files): Promise<void> {
  const writer = WRITERS.get(program);
  if (!writer) return;
  const words = args.map(({ text }) => text);
  const { operands, options } = split(words, writer.valued);
  let changed = writer.changes?.(operands, options) ?? operands;
  let sources: string[] = [];
  if (writer.transfers) {
    const folder = options.map((word) => TARGET_FOLDER.exec(word)?.[1]).find(Boolean);
    const destination = folder ?? (operands.length > 1 ? operands.at(-1)! : '.');
    sources = folder || operands.length < 2 ? operands : operands.slice(0, -1);
    changed = [destination, ...(writer.transfers === 'moves' ? sources : [])];
    for (const from of folders) {
      if (!(await files.isFolder(destination, from))) continue;
      changed.push(...sources.map((source) => `${destination}/${posix.basename(source)}`));
    }
  }

  const isKnown = (path: string) => !args.some(({ text, unknown }) => unknown && path.includes(text));
  for (const path of changed) {
    if (!isKnown(path) || path.startsWith('~')) files.unknown(path, WRITE_TOOLS);
    else for (const folder of folders) await files.name(path, folder, false, WRITE_TOOLS);
  }
  // Under a new name, a folder's files would be out of their rules' reach.
  const tools = ['read_file', ...(writer.transfers === 'moves' ? WRITE_TOOLS : [])];
  for (const source of program === 'ln' ? [] : sources.filter(isKnown)) {
    for (const folder of folders) {
      const place = await files.name(source, folder, false);
      if (place) await files.descend(place, false, tools);
    }
  }
}
