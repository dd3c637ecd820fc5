import { readFile, stat } from 'node:fs/promises';
import { decode, isBinary } from '../workspace/files/encoding.js';

const MAX_BYTES = 5 * 2 ** 20;

/** A Markdown file with its front matter. A value is text, a list or a map, and never a number or a date. */
export interface MarkdownFile {
  /** By lower-case key. */
  fields: Record<string, unknown>;
  body: string;
}

/** A text file that someone wrote, with LF line ends. Throws if it is binary, over 5 MB, or no plain file. */
export async function readText(path: string): Promise<string> {
  const info = await stat(path);
  if (!info.isFile()) throw new Error('it is not a file');
  if (info.size > MAX_BYTES) throw new Error(`it has ${info.size} bytes, and the limit is ${MAX_BYTES}`);
  const bytes = await readFile(path);
  if (isBinary(bytes)) throw new Error('it is not a text file');
  return decode(bytes).replace(/\r\n?/g, '\n');
}

/** Reads a file such as SKILL.md. Its front matter is YAML as people type it, with colons and `#` in plain values. */
export async function readMarkdown(path: string): Promise<MarkdownFile> {
  const text = (await readText(path)).trimStart();
  if (!/^---[ \t]*\n/.test(text)) return { fields: {}, body: text.trim() };
  const end = /^(?:---|\.\.\.)[ \t]*$/m.exec(text.slice(4));
  if (!end) throw new Error('its front matter has no closing ---');
  const { parse } = await import('yaml');
  const fields = text
    .slice(4, 4 + end.index)
    .split(/^(?=[\w-]+[ \t]*:)/m)
    .flatMap((entry): [string, unknown][] => {
      const [, key, rest] = /^([\w-]+)[ \t]*:([^]*)$/.exec(entry) ?? [];
      if (key === undefined || rest === undefined) return [];
      const plain = rest
        .replace(/^[ \t]*#.*$/gm, '')
        .trim()
        .replace(/\s*\n\s*/g, ' ');
      // Only these openings mean YAML's own syntax. Any other value is the words as typed.
      if (!/^[ \t]*(["'[{|>]|\n\s*(- |["']|[\w-]+:\s))/.test(rest)) return [[key.toLowerCase(), plain]];
      try {
        const yaml = `value: ${rest.replace(/^\t+/gm, (tabs, at: number) => (at ? '  '.repeat(tabs.length) : ''))}`;
        return [
          [key.toLowerCase(), (parse(yaml, { schema: 'failsafe', logLevel: 'error' }) as { value: unknown }).value],
        ];
      } catch {
        return [[key.toLowerCase(), plain]];
      }
    });
  return { fields: Object.fromEntries(fields), body: text.slice(4 + end.index + end[0].length).trim() };
}
