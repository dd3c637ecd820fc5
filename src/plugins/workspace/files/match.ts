import { countLines } from './document.js';

/** A stretch of text with LF line ends, and what is to stand there. */
export interface Match {
  start: number;
  end: number;
  text: string;
}

/** Every place where `oldText` stands exactly. With `overlapping`, also those that begin inside another. */
export function exactMatches(text: string, oldText: string, newText: string, overlapping: boolean): Match[] {
  const matches: Match[] = [];
  const stride = overlapping ? 1 : oldText.length;
  for (let start = text.indexOf(oldText); start >= 0; start = text.indexOf(oldText, start + stride)) {
    if (matches.push({ start, end: start + oldText.length, text: newText }) > 20 && overlapping) break;
  }
  return matches;
}

const indentOf = (line: string) => /^[ \t]*/.exec(line)![0];
const withoutIndents = (text: string) => text.replace(/^[ \t]+/gm, '');

/** The runs of whole lines that differ from `oldText` only in indentation, with `newText` indented as the file is. */
export function indentMatches(text: string, oldText: string, newText: string): Match[] {
  const endsLine = oldText.endsWith('\n');
  const wanted = endsLine ? oldText.slice(0, -1) : oldText;
  if (!wanted.trim()) return [];
  const bare = `\n${withoutIndents(text)}\n`;
  const lines = text.split('\n');
  const oldLines = wanted.split('\n');
  return exactMatches(bare, `\n${withoutIndents(wanted)}\n`, '', true).map(({ start: at }) => {
    const first = countLines(bare, 0, at);
    const found = lines.slice(first, first + oldLines.length);
    const start = lines.slice(0, first).reduce((length, line) => length + line.length + 1, 0);
    const end = Math.min(text.length, start + found.join('\n').length + Number(endsLine));
    return { start, end, text: reindent(newText, oldLines, found) };
  });
}

/** Gives each line the indentation that its own stands for in the file, extending the pattern to other depths. */
function reindent(newText: string, oldLines: string[], found: string[]): string {
  const known = new Map(
    oldLines.flatMap((line, index) => (line.trim() ? [[indentOf(line), indentOf(found[index]!)] as const] : [])),
  );
  const pairs = [...known].sort(([a], [b]) => a.length - b.length);
  const [given, actual] = pairs[0]!;
  const [deepGiven, deepActual] = pairs.at(-1)!;
  const unit = deepActual[0] ?? deepGiven[0] ?? ' ';
  const otherUnit = given !== '' && actual !== '' && given[0] !== actual[0];
  const ratio =
    pairs.length > 1
      ? (deepActual.length - actual.length) / (deepGiven.length - given.length || 1)
      : otherUnit
        ? actual.length / given.length
        : 1;
  return newText.replace(/^[ \t]*(?=[^\n \t])/gm, (indent) => {
    const own = indent[0] === unit || pairs.length > 1 || otherUnit ? ratio : unit === '\t' ? 1 / 4 : 1;
    return (
      known.get(indent) ?? unit.repeat(Math.max(0, Math.round(actual.length + (indent.length - given.length) * own)))
    );
  });
}
