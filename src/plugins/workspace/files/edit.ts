import { countLines, isAscii, LINE_END, openDocument, withLf, type Document } from './document.js';
import { exactMatches, indentMatches, type Match } from './match.js';

/** Lines `first` to `last` of the old file were changed, and the file grew by `added` lines there. */
export interface LineChange {
  first: number;
  last: number;
  added: number;
}

export interface EditRequest {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

/** Replaces text in a file's bytes, and keeps every byte that isn't part of the change. Throws errors for the model. */
export function editBytes(bytes: Buffer, request: EditRequest): { bytes: Buffer; changes: LineChange[] } {
  const document = openDocument(bytes);
  const { units } = document;
  const text = withLf(units);
  const matches = findMatches(document, text, request);

  // Offsets in `text` become offsets in `units`, in one pass from left to right.
  let [shortened, nextPair] = [0, units.indexOf('\r\n')];
  const original = (offset: number) => {
    for (; nextPair >= 0 && nextPair - shortened < offset; nextPair = units.indexOf('\r\n', nextPair + 2)) shortened++;
    return offset + shortened;
  };
  const lineEnd = new RegExp(LINE_END);
  const endNear = (offset: number) => (
    (lineEnd.lastIndex = offset),
    lineEnd.exec(units)?.[0] ?? /\r\n|\n|\r/.exec(units)?.[0] ?? '\n'
  );

  const pieces: string[] = [];
  const changes: LineChange[] = [];
  let [copied, counted, line] = [0, 0, 1];
  for (const match of matches) {
    line += countLines(text.slice(counted, (counted = match.start)));
    const old = text.slice(match.start, match.end);
    changes.push({
      first: line,
      last: line + countLines(old.slice(0, -1)),
      added: countLines(match.text) - countLines(old),
    });
    const { start, end, text: replacement } = narrowed(text, match);
    const [matched, from, to] = [original(match.start), original(start), original(end)];
    const ends = units.slice(from, to).match(LINE_END) ?? [];
    let next = 0;
    pieces.push(
      units.slice(copied, from),
      replacement.replaceAll('\n', () => (ends[next++] ??= ends.at(-1) ?? endNear(matched))),
    );
    copied = to;
  }
  return { bytes: document.toBytes(pieces.join('') + units.slice(copied)), changes };
}

function findMatches(
  { unicode, toUnits }: Document,
  text: string,
  { oldText, newText, replaceAll = false }: EditRequest,
): Match[] {
  if (withLf(oldText) === withLf(newText))
    throw new Error('oldText and newText are the same. Give the changed text as newText.');
  if (!unicode && !isAscii(oldText + newText)) {
    throw new Error(
      'the file is not UTF-8, and its encoding is not known, so only ASCII text can be matched or written. Choose an oldText and a newText without other characters.',
    );
  }
  const [old, replacement] = [toUnits(withLf(oldText)), toUnits(withLf(newText))];
  let matches = exactMatches(text, old, replacement, !replaceAll);
  // The file may spell its accents in the other Unicode form.
  for (const form of isAscii(oldText) ? [] : ['NFC', 'NFD']) {
    if (!matches.length)
      matches = exactMatches(
        text,
        toUnits(withLf(oldText).normalize(form)),
        toUnits(withLf(newText).normalize(form)),
        !replaceAll,
      );
  }
  const exact = matches.length > 0;
  if (!exact) matches = indentMatches(text, old, replacement);
  if (!matches.length)
    throw new Error(
      'oldText is not in the file. Read that part again, and copy the text exactly, without the line numbers.',
    );
  if (matches.length > 1 && !(exact && replaceAll)) {
    const lines = matches.slice(0, 10).map(({ start }) => countLines(text, 0, start) + 1);
    throw new Error(
      `oldText matches more than once, at lines ${lines.join(', ')}. Include more of the text around it${exact ? ', or set replaceAll' : ''}.`,
    );
  }
  // In GBK, Big5 and Shift JIS, the second byte of a character can look like ASCII.
  if (!unicode && matches.some(({ start }) => text.charCodeAt(start - 1) >= 0x80 && text.charCodeAt(start) >= 0x40)) {
    throw new Error(
      'the file is not UTF-8, and oldText starts where it may be the second half of a character. Start it at a space, a digit or a line.',
    );
  }
  return matches;
}

/** Leaves out what the old and the new text have in common at both ends, so that those line ends stay as they are. */
function narrowed(whole: string, { start, end, text }: Match): Match {
  let [from, to] = [0, text.length];
  for (; start < end && from < to && whole[start] === text[from]; from++) start++;
  for (; start < end && from < to && whole[end - 1] === text[to - 1]; to--) end--;
  return { start, end, text: text.slice(from, to) };
}
