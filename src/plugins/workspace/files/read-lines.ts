import { createHash } from 'node:crypto';
import { estimateTokens } from 'turnkeep';
import { LINE_END } from './document.js';
import { isBinary, markOf } from './encoding.js';

export const MAX_LINE_LENGTH = 2000;

/** Some lines of a text file. */
export interface Excerpt {
  /** Each with its number. */
  lines: string[];
  clipped: boolean;
  /** Set if the file was read to its end. */
  whole?: { hash: string; lineCount: number };
}

interface Wanted {
  first: number;
  count: number;
  maxTokens: number;
  /** Whether to read on after the last wanted line, for the hash and the count. */
  toEnd: boolean;
  signal: AbortSignal;
}

/** Reads lines in constant memory, however long the file and its lines are. Nothing for a binary file. */
export async function readLines(
  chunks: AsyncIterable<Uint8Array>,
  { first, count, maxTokens, toEnd, signal }: Wanted,
): Promise<Excerpt | undefined> {
  const excerpt: Excerpt = { lines: [], clipped: false };
  const digest = createHash('sha256');
  const maxLength = Math.max(20, Math.min(MAX_LINE_LENGTH, Math.floor(maxTokens / 2)));
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let [number, line, length, tokens, full, afterReturn] = [1, '', 0, 0, false, false];

  function endLine(): void {
    if (number >= first && !full) {
      const numbered = `${number}\t${line}${length > maxLength ? ` [${length - maxLength} more characters in this line]` : ''}`;
      tokens += estimateTokens(numbered) + 1;
      if (tokens <= maxTokens || !excerpt.lines.length) {
        excerpt.lines.push(numbered);
        excerpt.clipped ||= length > maxLength;
      }
      full = tokens > maxTokens || excerpt.lines.length >= count;
    }
    [number, line, length] = [number + 1, '', 0];
  }

  function take(text: string): void {
    // A CRLF may lie across two chunks.
    const pieces = (afterReturn && text.startsWith('\n') ? text.slice(1) : text).split(LINE_END);
    afterReturn = text.endsWith('\r');
    for (let index = 0; index < pieces.length; index++) {
      if (index) endLine();
      if (number >= first && !full && length < maxLength) line += pieces[index]!.slice(0, maxLength - length);
      length += pieces[index]!.length;
    }
  }

  for await (const chunk of chunks) {
    signal.throwIfAborted();
    if (!decoder && isBinary(chunk)) return undefined;
    if (toEnd) digest.update(chunk);
    take((decoder ??= new TextDecoder(markOf(chunk).encoding)).decode(chunk, { stream: true }));
    if (full && !toEnd) return excerpt;
  }
  take(decoder?.decode() ?? '');
  if (length) endLine();
  return { ...excerpt, whole: { hash: digest.digest('hex'), lineCount: number - 1 } };
}
