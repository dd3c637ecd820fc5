import { readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { HarnessError, messageOf } from 'turnkeep';
import type { Pair } from 'yaml';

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
const MAX_VALUES = 20_000;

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
  TAB_AS_INDENT: 'Indent with spaces.',
  MULTIPLE_DOCS: 'Remove the "---" between them.',
};

/** Reads YAML or JSON. One parser serves both, since JSON is YAML, and that gives both their line numbers. */
export async function readConfigFile(given: string): Promise<ConfigFile> {
  const path = resolve(given);
  const [text, yaml] = await Promise.all([textOf(path), import('yaml')]);
  const lineCounter = new yaml.LineCounter();
  // A pretty error quotes its line, which may hold a key. The parser's own check of keys takes quadratic time.
  const document = yaml.parseDocument(text, { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false });
  const place = (offset: number) => `${path}:${lineCounter.linePos(offset).line}`;
  const invalid = (offset: number, message: string) =>
    new HarnessError('invalid_options', `${place(offset)}: ${message}`);

  const isJson = /\.json$/i.test(path);
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const general = isJson ? PLAIN_JSON : QUOTE;
    const inYaml = problem.code === 'MULTIPLE_DOCS' ? 'The file holds several documents' : problem.message;
    const cause = isJson ? 'This is not valid JSON' : inYaml;
    const line = text.split('\n')[lineCounter.linePos(problem.pos[0]).line - 1];
    const advice = line?.includes('\u00a0') ? 'The line has a no-break space. Type a plain one.' : ADVICE[problem.code];
    throw invalid(problem.pos[0], `${cause}. ${advice ?? general}`);
  }
  // A file that was cut short must not pass for a policy with no rules.
  if (!text.trim()) throw invalid(0, 'The file is empty. If it is meant to set nothing, write {}.');
  const anchors = new Map<string, unknown>();
  const pairsOf = new Map<unknown, Map<string, Pair>>();
  let count = 0;
  yaml.visit(document, {
    Node(role, node, ancestors) {
      const refuse = (message: string) => invalid(node.range![0], message);
      if (++count > MAX_VALUES) throw refuse(`The file has more than ${MAX_VALUES} keys and values.`);
      if (node.anchor) anchors.set(node.anchor, node);
      if (yaml.isAlias(node)) {
        const target = anchors.get(node.source);
        if (!target) throw refuse(`*${node.source} refers to no anchor. If it is text, quote it.`);
        if (ancestors.some((outer) => outer === target))
          throw refuse(`*${node.source} refers to the value that holds it.`);
      } else if (yaml.isMap(node)) {
        const pairs = new Map<string, Pair>();
        pairsOf.set(node, pairs);
        for (const pair of node.items) {
          if (!yaml.isScalar(pair.key)) continue;
          const name = pair.key.source!;
          if (pairs.has(name))
            throw invalid(pair.key.range![0], `The key "${name}" is there twice. Keep one, or join them.`);
          pairs.set(name, pair);
        }
      } else if (isJson && yaml.isScalar(node) && node.type === 'PLAIN' && typeof node.value === 'string') {
        // YAML would take a comment or curly quotes for part of a text.
        if (role !== 'key' || /\W/.test(node.value)) throw refuse(`There is text outside quotes. ${PLAIN_JSON}`);
      }
    },
  });

  /** Follows the key as far as the file has it. */
  function find(key: KeyPath): { node: unknown; offset: number } {
    let node: unknown = document.contents;
    let offset = 0;
    for (const part of key) {
      const pair = pairsOf.get(node)?.get(String(part));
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
