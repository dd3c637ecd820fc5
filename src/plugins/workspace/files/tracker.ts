import { createHash, hash } from 'node:crypto';
import type { PluginState } from 'turnkeep';
import type { Place } from '../paths.js';
import type { Workspace } from '../workspace.js';
import type { LineChange } from './edit.js';

/** The largest file that can be changed. Larger ones can be read, and aren't tracked. */
export const MAX_FILE_BYTES = 50 * 2 ** 20;

/** How many of the most recently read files are watched for changes. */
const WATCHED = 50;

export type LineRange = [first: number, last: number];

/** What the model has seen of one version of a file. */
export interface Seen {
  hash: string;
  /** The workspace's version of the file when it was last compared. */
  version: string;
  /** Sorted and merged. */
  lines: LineRange[];
  lineCount: number;
  /** Whether a line was too long to show whole. */
  clipped?: boolean;
  /** Whether the model has been told that the file has changed since. */
  told?: boolean;
  at: number;
}

export const hashOf = (bytes: Uint8Array): string => hash('sha256', bytes);

/** Remembers, in the session's log, which parts of which files the model has seen. */
export class Tracker {
  readonly #workspace: Workspace;
  readonly #prefix: string;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#prefix = `seen ${hashOf(Buffer.from(workspace.id)).slice(0, 12)} `;
  }

  get(state: PluginState, { relative }: Place): Seen | undefined {
    return state.get<Seen>(this.#prefix + relative);
  }

  /** Adds to what was seen of the same content, or starts afresh. */
  record(state: PluginState, place: Place, seen: Omit<Seen, 'at'>): void {
    const key = this.#prefix + place.relative;
    // Reads of one file in one reply run side by side, so they are merged when each is committed.
    state.update<Seen>(key, (before) => {
      const same = before?.hash === seen.hash ? before : undefined;
      return {
        ...seen,
        lines: merged([...(same?.lines ?? []), ...seen.lines]),
        clipped: seen.clipped || same?.clipped,
        at: Date.now(),
      };
    });
  }

  /** A note on the files that have changed since they were read and, after a summary, on which ones were. */
  async news(state: PluginState, summaries: number): Promise<string> {
    const files = state
      .keys()
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => ({ key, path: key.slice(this.#prefix.length), seen: state.get<Seen>(key)! }))
      .sort((a, b) => b.seen.at - a.seen.at)
      .slice(0, WATCHED);
    const notes: string[] = [];
    if (summaries > (state.get<number>('summaries') ?? 0)) {
      state.set('summaries', summaries);
      if (files.length)
        notes.push(`Files that you have read or written, latest first: ${files.map(({ path }) => path).join(', ')}.`);
    }
    const compare = async ({ key, path, seen }: (typeof files)[number]) => {
      const absolute = `${this.#workspace.root}/${path}`;
      const info = seen.told ? undefined : await this.#workspace.stat(absolute);
      if (seen.told || info?.version === seen.version) return [];
      const same = info?.type === 'file' && info.size <= MAX_FILE_BYTES && (await this.#hash(absolute)) === seen.hash;
      state.set(key, same ? { ...seen, version: info.version } : { ...seen, told: true });
      return same ? [] : [info ? path : `${path} (deleted)`];
    };
    const changed = (await Promise.all(files.map((file) => compare(file).catch(() => [])))).flat();
    if (changed.length)
      notes.push(
        `Changed since you read them: ${changed.join(', ')}. Read a file again before you edit it or rely on it.`,
      );
    return notes.join('\n');
  }

  async #hash(path: string): Promise<string> {
    const digest = createHash('sha256');
    for await (const chunk of this.#workspace.read(path)) digest.update(chunk);
    return digest.digest('hex');
  }
}

function merged(ranges: LineRange[]): LineRange[] {
  const result: LineRange[] = [];
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const previous = result.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else result.push([first, last]);
  }
  return result;
}

export const hasSeen = ({ lines }: Seen, first: number, last: number): boolean =>
  first > last || lines.some(([from, to]) => from <= first && last <= to);

/** Where the seen lines are after changes that all lie inside them. */
export function shifted(lines: LineRange[], changes: LineChange[]): LineRange[] {
  const addedUpTo = (line: number) => changes.reduce((sum, { last, added }) => sum + (last <= line ? added : 0), 0);
  return lines
    .map(([first, last]): LineRange => [first + addedUpTo(first - 1), last + addedUpTo(last)])
    .filter(([first, last]) => first <= last);
}
