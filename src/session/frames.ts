import type { Json, JsonObject } from '../common/json.js';
import type { Ending } from './entries.js';
import type { Actor, CallStatus, SessionView, Usage } from './types.js';

/** Something that a UI shows. `seq` is the log entry that made it, and `at` that entry's time. */
export type Item = { id: string; seq: number; at: number } & (
  | {
      kind: 'input';
      commandId?: string;
      text: string;
      files: { mediaType: string; filename?: string }[];
      actor?: Actor;
    }
  /** While it streams, a reply is the last item, and has the id `draft`. */
  | { kind: 'reply'; text: string; reasoning: string }
  /** A tool card. Long strings in `input`, and `output`, are cut; a pending request and the log have them whole. */
  | {
      kind: 'call';
      callId: string;
      tool: string;
      input: JsonObject;
      status: 'running' | 'waiting' | CallStatus;
      output?: string;
      /** The tool's latest report, until the call ends. Only the process that runs the turn has it. */
      progress?: Json;
      /** While it waits: its requests in `view.pending`. */
      requestIds?: string[];
    }
  | { kind: 'summary' }
  | ({ kind: 'end'; turnId: string; usage: Usage } & Ending)
);

/** A run of items, oldest first. */
export interface ItemPage {
  items: Item[];
  /** Set if there are earlier ones. Pass it to `session.items`. */
  before?: number;
}

/** All that a UI needs of a session. To-dos, the goal, children and workflow progress are in `view.plugins`. */
export interface Projection extends ItemPage {
  view: SessionView;
}

export type Change =
  /** The fields that have changed. `null` removes one. */
  | { op: 'view'; fields: { [Field in keyof SessionView]?: SessionView[Field] | null } }
  /** Adds an item, or replaces the one with its id. */
  | { op: 'put'; item: Item }
  | { op: 'append'; id: string; field: 'text' | 'reasoning'; text: string }
  | { op: 'remove'; id: string }
  /** Forgets the items that were made before this entry. */
  | { op: 'trim'; before: number };

/** Frames are numbered within an epoch. A `changes` frame takes a projection from number `from` to number `seq`. */
export type Frame = { epoch: string; seq: number; cursor: string } & (
  { type: 'snapshot'; projection: Projection } | { type: 'changes'; from: number; changes: Change[] }
);

/** A projection, with the frame that it has come to. */
export interface Watched extends Projection {
  epoch: string;
  seq: number;
  /** Pass it to `watch` as `after`, to go on from here. */
  cursor: string;
}

/**
 * Gives what follows from a frame, and changes nothing in place. A repeat gives `current` itself. Across a gap it
 * gives nothing: watch again from `current.cursor`.
 */
export function applyFrame(current: Watched | undefined, frame: Frame): Watched | undefined {
  const { epoch, seq, cursor } = frame;
  const place = placeFrame(current?.cursor, frame);
  if (place !== 'next') return place === 'repeat' ? current : undefined;
  const projection = frame.type === 'snapshot' ? frame.projection : applyChanges(current!, frame.changes);
  return { ...projection, epoch, seq, cursor };
}

/** Where a frame stands for a watcher who has come to `cursor`. */
export function placeFrame(cursor: string | undefined, frame: Frame): 'repeat' | 'next' | 'gap' {
  const [epoch, seq] = cursor?.split(':') ?? [];
  if (epoch === frame.epoch && frame.seq <= Number(seq)) return 'repeat';
  return frame.type === 'snapshot' || (epoch === frame.epoch && frame.from === Number(seq)) ? 'next' : 'gap';
}

export function applyChanges({ view, items: given, before }: Projection, changes: readonly Change[]): Projection {
  let items = given.slice();
  const indexOf = (id: string) => items.findLastIndex((item) => item.id === id);
  for (const change of changes) {
    if (change.op === 'view') {
      view = Object.fromEntries(
        Object.entries({ ...view, ...change.fields }).filter(([, value]) => value !== null),
      ) as unknown as SessionView;
    } else if (change.op === 'put') {
      const index = indexOf(change.item.id);
      items[index < 0 ? items.length : index] = change.item;
    } else if (change.op === 'append') {
      const index = indexOf(change.id);
      const item = items[index];
      if (item?.kind === 'reply') items[index] = { ...item, [change.field]: item[change.field] + change.text };
    } else if (change.op === 'remove') items = items.filter(({ id }) => id !== change.id);
    else [items, before] = [items.filter(({ seq }) => seq >= change.before), change.before];
  }
  return before === undefined ? { view, items } : { view, items, before };
}
