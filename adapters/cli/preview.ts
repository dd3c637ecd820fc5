import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { PendingRequest } from 'turnkeep';
import { diffLine } from './calls.js';
import { exact, widthOf, type Paint } from './text.js';

const MAX_DIFF_BYTES = 2 ** 21;

/** Splits text so that no line of it can start at the edge of the screen, where it could pass for the command's own. */
export function boxed(
  text: string,
  width: number,
  style: (piece: string, line: string) => string = (piece) => piece,
): string[] {
  return exact(text)
    .replaceAll('\t', '→   ')
    .split('\n')
    .flatMap((line) => {
      const size = Math.max(10, Math.floor((width - 4) / (widthOf(line) > line.length ? 2 : 1)));
      const pieces = line.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [''];
      return pieces.map((piece, index) => `${index ? '┆' : '│'} ${style(piece, line)}`);
    });
}

/** All of a call's input, with nothing cut: a change to a file as a diff, and the rest field by field. */
export async function previewOf(
  { tool, input }: PendingRequest,
  root: string,
  paint: Paint,
  width: number,
): Promise<string[]> {
  if (typeof input !== 'object' || input === null) return boxed(String(input), width);
  const fields: Record<string, unknown> = { ...input };
  const take = (name: string) => {
    const value = fields[name];
    if (typeof value !== 'string') return undefined;
    delete fields[name];
    return value;
  };
  let body: string[] = [];
  const asDiff = async (before: string, after: string) =>
    boxed(await diffOf(before, after), width, (piece, line) => diffLine(line, (style) => paint(style, piece)));
  if (tool === 'run_shell') body = boxed(`$ ${take('command')}`, width, (piece) => paint('bold', piece));
  else if (tool === 'submit_plan') body = boxed(take('plan') ?? '', width);
  else if (tool === 'edit_file') body = await asDiff(take('oldText') ?? '', take('newText') ?? '');
  else if (tool === 'write_file')
    body = await asDiff(await contentOf(resolve(root, String(fields.path))), take('content') ?? '');
  const rest = Object.entries(fields).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return [...rest.flatMap((field) => boxed(field, width)), ...body];
}

async function contentOf(path: string): Promise<string> {
  const info = await stat(path).catch(() => undefined);
  if (!info?.isFile()) return '';
  if (info.size > MAX_DIFF_BYTES) return `(all ${info.size} bytes that the file holds now)`;
  // The tool keeps a file's own line ends.
  return (await readFile(path, 'utf8').catch(() => '')).replaceAll('\r\n', '\n');
}

async function diffOf(before: string, after: string): Promise<string> {
  const { structuredPatch } = await import('diff');
  const hunks = structuredPatch('', '', before, after, '', '', { context: 3, timeout: 500 })?.hunks;
  if (!hunks) return `${before.replace(/^/gm, '-')}\n${after.replace(/^/gm, '+')}`;
  return hunks.map(({ lines }) => lines.filter((line) => line[0] !== '\\').join('\n')).join('\n…\n');
}
