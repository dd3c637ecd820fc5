import { readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { HarnessError, messageOf } from 'turnkeep';

/** The keys and indexes that lead to a value. */
export type KeyPath = readonly (string | number)[];

/** A parsed file that remembers where each value stands. */
export interface ConfigFile {
  path: string;
  dir: string;
  text: string;
  data: unknown;
  /** A number or boolean as it was typed, so that `1.10` and `007` can stay text. */
  spelling(key: KeyPath): string | undefined;
  /** An error that names the file and the key's line. */
  mistake(key: KeyPath, message: string): HarnessError;
  /** Runs `work`, and gives any failure of it the place and name of the key. */
  at<T>(key: KeyPath, work: () => T | Promise<T>): Promise<T>;
}

const MAX_BYTES = 1_000_000;

export const nameOf = (key: KeyPath): string =>
  key.map((part, index) => (typeof part === 'number' ? `[${part}]` : index ? `.${part}` : part)).join('') || 'The file';

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

async function textOf(path: string): Promise<string> {
  try {
    const info = await stat(path);
    if (!info.isFile()) throw new Error('it is not a file');
    if (info.size > MAX_BYTES) throw new Error(`it has ${info.size} bytes, and the limit is ${MAX_BYTES}`);
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)).replace(/\r\n?/g, '\n');
  } catch (cause) {
    const why = cause instanceof TypeError ? 'it is not UTF-8. Save it as UTF-8' : messageOf(cause);
    throw new HarnessError('invalid_options', `Can't read ${path}: ${why}.`, { cause });
  }
}

const QUOTE = 'Check the indentation and brackets, and quote text that holds ": " or "${", or starts with * ! @ or &.';
const PLAIN_JSON = 'Check the commas and brackets, use straight double quotes, and remove any comments.';
const ADVICE: Record<string, string> = {
  DUPLICATE_KEY: 'Keep one of the two, or join them.',
  TAB_AS_INDENT: 'Indent with spaces.',
  MULTIPLE_DOCS: 'Remove the "---" between them.',
};

/** Reads YAML or JSON. One parser serves both, since JSON is YAML, and that gives both their line numbers. */
export async function readConfigFile(given: string): Promise<ConfigFile> {
  const path = resolve(given);
  const [text, yaml] = await Promise.all([textOf(path), import('yaml')]);
  const lineCounter = new yaml.LineCounter();
  // A pretty error quotes its line, which may hold a key.
  const document = yaml.parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const place = (offset: number) => `${path}:${lineCounter.linePos(offset).line}`;
  const invalid = (offset: number, message: string) =>
    new HarnessError('invalid_options', `${place(offset)}: ${message}`);

  const isJson = /\.json$/i.test(path);
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const general = isJson ? PLAIN_JSON : QUOTE;
    const cause = problem.code === 'MULTIPLE_DOCS' ? 'The file holds several documents' : problem.message;
    const line = text.split('\n')[lineCounter.linePos(problem.pos[0]).line - 1];
    const advice = line?.includes('\u00a0') ? 'The line has a no-break space. Type a plain one.' : ADVICE[problem.code];
    throw invalid(problem.pos[0], `${cause}. ${advice ?? general}`);
  }
  // A file that was cut short must not pass for a policy with no rules.
  if (!text.trim()) throw invalid(0, 'The file is empty. If it is meant to set nothing, write {}.');
  yaml.visit(document, {
    // YAML would take a comment or curly quotes in JSON for part of a text.
    Scalar(role, { type, value, range }) {
      const isBare = type === 'PLAIN' && typeof value === 'string' && !(role === 'key' && /^\w+$/.test(value));
      if (isJson && isBare) throw invalid(range![0], `There is text outside quotes. ${PLAIN_JSON}`);
    },
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      if (target && !ancestors.includes(target)) return;
      const why = target ? 'refers to the value that holds it' : 'refers to no anchor. If it is text, quote it';
      throw invalid(alias.range![0], `*${alias.source} ${why}.`);
    },
  });

  /** Follows the key as far as the file has it. */
  function find(key: KeyPath): { node: unknown; offset: number } {
    let node: unknown = document.contents;
    let offset = 0;
    for (const part of key) {
      const pair = yaml.isMap(node) ? node.items.find((item) => String(item.key) === part) : undefined;
      node = yaml.isSeq(node) ? node.items[Number(part)] : pair?.value;
      const start = pair?.key ?? node;
      if (yaml.isNode(start)) offset = start.range![0];
      if (yaml.isAlias(node)) node = node.resolve(document);
    }
    return { node, offset };
  }

  const at: ConfigFile['at'] = async (key, work) => {
    try {
      return await work();
    } catch (cause) {
      // A mistake deeper in the section has its place already.
      if (messageOf(cause).startsWith(`${path}:`)) throw cause;
      const code = cause instanceof HarnessError ? cause.code : 'invalid_options';
      throw new HarnessError(code, `${place(find(key).offset)}: ${nameOf(key)}: ${messageOf(cause)}`, { cause });
    }
  };
  return {
    path,
    dir: dirname(path),
    text,
    data: await at([], (): unknown => document.toJS()),
    spelling(key) {
      const { node } = find(key);
      return yaml.isScalar(node) ? node.source : undefined;
    },
    mistake: (key, message) => invalid(find(key).offset, message),
    at,
  };
}
