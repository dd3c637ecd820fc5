import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../common/harness-error.js';
import type { Entry, Fact } from '../session/entries.js';
import type { Emit } from '../session/events.js';
import type { SessionLog } from '../session/log.js';
import { pendingOf, type SessionState } from '../session/state.js';
import type { Usage } from '../session/types.js';
import type { Root } from '../turn/host.js';

/** Whether a child's entry changes what its root should know. */
const isNews = (entry: Entry): boolean =>
  entry.type === 'turn.ended' ||
  entry.type.startsWith('request.') ||
  (entry.type === 'call.ended' && entry.status === 'unknown');

/** A running child's tie to its root. */
export class RootLink implements Root {
  readonly #child: SessionLog;
  readonly #root: SessionLog;
  readonly #emit: Emit;
  #reported: Promise<void> = Promise.resolve();

  constructor(child: SessionLog, root: SessionLog, emit: Emit) {
    [this.#child, this.#root, this.#emit] = [child, root, emit];
    child.listeners.add(this.#onChange);
    this.#report();
  }

  get state(): SessionState {
    return this.#root.state;
  }

  charge(usage: Usage, steps: number): Promise<void> {
    return this.#root.transact(({ uid, turn }) =>
      uid ? [{ type: 'usage.added', usage, steps, turnId: turn?.id }] : [],
    );
  }

  informed(): Promise<void> {
    return this.#reported;
  }

  close(): Promise<void> {
    this.#child.listeners.delete(this.#onChange);
    return this.#reported;
  }

  readonly #onChange = (written: readonly Entry[]): void => {
    if (written.some(isNews)) this.#report();
  };

  #report(): void {
    this.#reported = this.#reported
      .then(() => reportToRoot(this.#child, this.#root))
      .catch((error: unknown) =>
        this.#emit('warning', { message: `A child session could not report to its root: ${messageOf(error)}` }),
      );
  }
}

/** Tells the root what it doesn't know yet of a child. It compares states, so a report lost in a crash is made later. */
export async function reportToRoot(child: SessionLog, root: SessionLog): Promise<void> {
  const report = (): Fact[] => {
    const { id } = child.key;
    const { uid, relayed, unknown, grants } = root.state;
    const pending = child.state.lineage?.background ? pendingOf(child.state) : [];
    const news = {
      pending: isDeepStrictEqual(pending, relayed.get(id) ?? []) ? undefined : pending,
      unknown: [...child.state.unknown].filter((key) => !unknown.has(key)),
      grants: [...child.state.grants].filter(([key]) => !grants.has(key)),
    };
    return uid && (news.pending || news.unknown.length || news.grants.length)
      ? [{ type: 'child.reported', id, ...news }]
      : [];
  };
  if (report().length) await root.transact(report);
}

/** The background child that a request belongs to, if any. */
export async function relayOf(log: SessionLog, requestId: string): Promise<string | undefined> {
  await log.refresh();
  const { relayed, children } = log.state;
  for (const [id, pending] of relayed) if (pending.some((request) => request.id === requestId)) return id;
  if (!children.size || (await log.find('request.opened', requestId))) return undefined;
  // An answer that comes twice or too late gets its verdict from the child, like any other.
  for await (const entry of log.entries())
    if (entry.type === 'child.reported' && entry.pending?.some(({ id }) => id === requestId)) return entry.id;
  return undefined;
}
