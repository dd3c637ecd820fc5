import { stripVTControlCharacters, styleText } from 'node:util';
import type { Usage } from 'turnkeep';

/** What a terminal acts on: controls but for tab and newline, line separators, and what reorders text. */
const ACTIVE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
/** Those, and whatever takes no room or passes for a plain space. */
const HIDDEN = /(?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

const spelled = (character: string) => `\\u{${character.codePointAt(0)!.toString(16)}}`;

/** Text that can't drive a terminal. That holds wherever a stream is cut, since each character is judged alone. */
export const visible = (text: string): string => text.replaceAll('\r\n', '\n').replace(ACTIVE, spelled);

/** For what a person is to approve: every character shows. */
export const exact = (text: string): string => text.replace(HIDDEN, spelled);

/** The lines of a program's output, without its colours. */
export const outputLines = (text: string): string[] =>
  stripVTControlCharacters(text).trimEnd().split(/\r?\n/).map(visible);

/** JSON that parses to the same value, and is safe to print. */
export const safeJson = (json: string): string =>
  json.replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const jsonLine = (value: unknown): string => `${safeJson(JSON.stringify(value))}\n`;

/** The columns that text takes, near enough: East Asian scripts and emoji take two. */
export const widthOf = (text: string): number =>
  text.length + (text.match(/[\u1100-\u115f\u2e80-\ud7a3\uf900-\ufaff\uff01-\uff60]/g)?.length ?? 0);

/** Any text as one safe line of at most `width` columns. */
export const brief = (text: string, width: number): string =>
  fitted(
    visible(
      text
        .trim()
        .slice(0, width * 8)
        .replace(/\s+/g, ' '),
    ),
    width,
  );

/** A safe line, cut to `width` columns. */
export function fitted(line: string, width: number): string {
  let end = Math.min(line.length, Math.max(width, 1));
  if (end === line.length && widthOf(line) <= width) return line;
  while (end > 0 && widthOf(line.slice(0, end)) >= width) end--;
  return `${line.slice(0, end).toWellFormed()}…`;
}

export type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

export const hasColour = (stream: NodeJS.WriteStream): boolean => !!stream.isTTY && stream.hasColors();

export function paintFor(stream: NodeJS.WriteStream): Paint {
  return hasColour(stream)
    ? (style, text) => text && styleText(style, text, { validateStream: false })
    : (_, text) => text;
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const tokens = (count: number): string =>
  count < 1000 ? String(count) : count < 1e6 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;

export const dollars = (usd: number | undefined): string =>
  usd === undefined ? '' : `$${usd.toFixed(usd < 1 ? 4 : 2)}`;

export const percent = (rate: number | undefined): string => (rate === undefined ? '-' : `${Math.round(rate * 100)}%`);

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const [size, unit] = ms < 6e4 ? [1e3, 's'] : ms < 36e5 ? [6e4, 'min'] : [36e5, 'h'];
  return `${(ms / size).toFixed(1)}${unit}`;
}

export const dateOf = (at: number): string => new Date(at).toLocaleString('sv').slice(0, 16);

/** Joins the parts that are there. */
export const dotted = (...parts: (string | false | undefined | 0)[]): string => parts.filter(Boolean).join(' · ');

export const usageText = ({ inputTokens, outputTokens, cachedTokens, costUsd }: Usage): string =>
  dotted(
    `${tokens(inputTokens)} in${cachedTokens ? ` (${percent(cachedTokens / inputTokens)} cached)` : ''}`,
    `${tokens(outputTokens)} out`,
    dollars(costUsd),
  );

/** Rows as aligned lines, the first as a heading. */
export function table(rows: (string | number)[][], paint: Paint): string {
  const cells = rows.map((row) => row.map((cell) => brief(String(cell), 200)));
  const widths = cells[0]!.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  const lines = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join('  ')
      .trimEnd(),
  );
  return lines.map((line, index) => (index ? line : paint('dim', line))).join('\n');
}
