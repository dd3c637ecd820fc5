import { checkOptions, shapes } from 'turnkeep';

const FENCE = '```';
const FENCE_BYTES = 2 * (FENCE.length + 1);
/** An entity, a short `<…>` such as a link, or one code point. */
const ATOM = /&\w{2,6};|<[^<>\s][^<>]{0,600}>|[^]/gu;

const sizeOf = (text: string) => Buffer.byteLength(text);

/**
 * Splits text that is escaped already into pages of at most `maxBytes` of UTF-8. A code block moves to the next page
 * whole if it fits one, and is otherwise closed and opened again. Entities and `<…>` links aren't cut.
 */
export function splitMessage(text: string, maxBytes: number): string[] {
  checkOptions(maxBytes, { ...shapes.count, minimum: 32, title: 'a whole number, 32 or more' }, 'maxBytes');
  const pieces = blocksOf(text).flatMap((lines) => {
    const whole = lines.join('\n');
    if (sizeOf(whole) <= maxBytes) return [whole];
    if (lines.length === 1) return cutLine(whole, maxBytes);
    const room = maxBytes - FENCE_BYTES;
    const code = lines.slice(1, -1).flatMap((line) => cutLine(line, room));
    return pack(code, room, '\n').map((part) => `${FENCE}\n${part}\n${FENCE}`);
  });
  return pack(pieces, maxBytes, '\n')
    .map((page) => page.replace(/^\n+/, '').trimEnd())
    .filter(Boolean);
}

/** Single lines, and code blocks with both of their fences. */
function blocksOf(text: string): string[][] {
  const blocks: string[][] = [];
  let code: string[] | undefined;
  for (const line of text.split('\n')) {
    if (code) {
      code.push(line);
      if (line.trimEnd() === FENCE) code = undefined;
    } else blocks.push(/^```[^`]*$/.test(line) ? (code = [line]) : [line]);
  }
  code?.push(FENCE);
  return blocks;
}

/** Cuts between words where it can. */
function cutLine(line: string, maxBytes: number): string[] {
  if (sizeOf(line) <= maxBytes) return [line];
  const words: string[][] = [[]];
  for (const [atom] of line.matchAll(ATOM)) {
    words.at(-1)!.push(...(atom.length > 2 && sizeOf(atom) > maxBytes ? atom : [atom]));
    if (atom === ' ') words.push([]);
  }
  const pieces = words.flatMap((atoms) => (sizeOf(atoms.join('')) <= maxBytes ? [atoms.join('')] : atoms));
  return pack(pieces, maxBytes, '');
}

function pack(pieces: string[], maxBytes: number, separator: string): string[] {
  const pages: string[] = [];
  let used = Infinity;
  for (const piece of pieces) {
    used += separator.length + sizeOf(piece);
    if (used <= maxBytes) pages[pages.length - 1] += separator + piece;
    else {
      pages.push(piece);
      used = sizeOf(piece);
    }
  }
  return pages;
}
