import { HarnessError, messageOf } from '../common/harness-error.js';
import type { Awaitable, Json } from '../common/json.js';
import {
  ENTRY_VERSION,
  entryKey,
  keyOf,
  needsSync,
  parseEntry,
  type Entry,
  type Fact,
  type KeyedType,
} from './entries.js';
import { fold } from './fold.js';
import { replay } from './replay.js';
import { round } from './round.js';
import { loadSnapshot, saveSnapshot } from './snapshot.js';
import { emptyState, type SessionState, type Epoch } from './state.js';
import type { Commit, SessionKey, SessionStore } from './store.js';

/** How long a lease holds without being renewed. */
export const LEASE_MS = 12_000;

const PAGE = 2000;
/** A log of up to this many entries is folded without looking for a snapshot. */
const SHORT_LOG = 64;
const SNAPSHOT_EVERY = 200;

const isRewind = (entry: Entry) => entry.type === 'session.rewound';

/** Chooses what to write from the latest state. It runs again if another process writes first. */
export type Decide = (state: SessionState) => Awaitable<Fact[]>;

interface Job {
  write: Fact[] | Decide;
  /** The lease that the writer must still hold. Without one, the job reads the store before it decides. */
  epoch?: Epoch;
  done: PromiseWithResolvers<void>;
}

/** One session's log and its fold. Reads and writes happen one at a time, and a fact is folded only once stored. */
export class SessionLog {
  state = emptyState();
  /** When the lease lapses by this machine's clock, as of the last read. */
  leaseUntil = 0;
  /** Whether the store listed the session as active, as of the last read. Only an owner clears that mark. */
  markedActive = false;
  readonly key: SessionKey;
  readonly store: SessionStore;
  /** Called after the state has changed, with the entries that this process wrote. */
  readonly listeners = new Set<(written: readonly Entry[]) => void>();
  /** Called with each entry as it is folded. A snapshot or a rewind moves the state on without them. */
  readonly entryListeners = new Set<(entry: Entry) => void>();
  readonly #jobs: Job[] = [];
  /** The head that the write under way will leave. */
  #expectedHead = 0;
  #current: Job | undefined;
  #snapshotSeq = 0;
  #refreshing: Promise<void> | undefined;
  #writing: Promise<void> | undefined;

  constructor(store: SessionStore, key: SessionKey) {
    this.store = store;
    this.key = key;
  }

  /** Writes as the owner of the lease `epoch`. Facts given in the same turn of the event loop share a commit. */
  commit(epoch: Epoch, write: Fact[] | Decide): Promise<void> {
    const last = this.#jobs.at(-1);
    if (!Array.isArray(write)) return this.#enqueue(write, epoch);
    if (last?.epoch !== epoch || !Array.isArray(last.write)) return this.#enqueue([...write], epoch);
    last.write.push(...write);
    return last.done.promise;
  }

  /** Writes without a lease, as commands do. */
  transact(decide: Decide): Promise<void> {
    return this.#enqueue(decide);
  }

  /** A plugin's value as it will be once the owner's commits under way are stored. */
  latestValue(plugin: string, key: string): Json | undefined {
    for (const job of this.#current || this.#jobs.length ? [this.#current, ...this.#jobs].reverse() : []) {
      const facts = Array.isArray(job?.write) ? job.write : [];
      const set = facts.findLast((fact) => fact.type === 'state.set' && fact.plugin === plugin && fact.key === key);
      if (set?.type === 'state.set') return set.value;
    }
    return this.state.plugins.get(plugin)?.get(key);
  }

  /** Catches up with other processes. */
  refresh(): Promise<void> {
    return (this.#refreshing ??= this.#enqueue([]));
  }

  /** Resolves when no read or write is under way. */
  async drained(): Promise<void> {
    await this.#writing;
  }

  /** Whether a store's notice of this head could be news. */
  isBehind(head = Infinity): boolean {
    return head > Math.max(this.state.seq, this.#expectedHead);
  }

  async find<Type extends KeyedType>(type: Type, id: string): Promise<Extract<Entry, { type: Type }> | undefined> {
    const found = await this.store.find(this.key, entryKey(type, id)).catch(storeFailed);
    return found && (parseEntry(found.data) as Extract<Entry, { type: Type }>);
  }

  /** Every entry that follows number `after`, from the store. */
  async *entries(after = 0): AsyncGenerator<Entry> {
    for (;;) {
      const page = await this.store.read(this.key, after, PAGE).catch(storeFailed);
      yield* page?.entries.map(parseEntry) ?? [];
      if (!page || (after += page.entries.length) >= page.record.head) return;
    }
  }

  async readAll(): Promise<Entry[]> {
    const entries: Entry[] = [];
    for await (const entry of this.entries()) entries.push(entry);
    return entries;
  }

  #enqueue(write: Job['write'], epoch?: Epoch): Promise<void> {
    const done = Promise.withResolvers<void>();
    this.#jobs.push({ write, epoch, done });
    this.#writing ??= this.#drain();
    return done.promise;
  }

  async #drain(): Promise<void> {
    while (this.#jobs.length) {
      await round(this.#jobs[0]!.epoch === undefined ? 'command' : 'owner');
      const job = (this.#current = this.#jobs.shift()!);
      if (job.done.promise === this.#refreshing) this.#refreshing = undefined;
      await this.#run(job).then(job.done.resolve, job.done.reject);
      this.#current = undefined;
    }
    this.#writing = undefined;
  }

  async #run({ write, epoch }: Job): Promise<void> {
    if (epoch === undefined) await this.#pull();
    // A state that starts over means that the store has lost entries, which the owner's facts may rest on.
    for (const known = this.state; ;) {
      if (epoch !== undefined && (epoch !== this.state.lease?.epoch || known !== this.state)) {
        throw new HarnessError('lease_lost', `Another process has taken over session "${this.key.id}".`);
      }
      const facts = Array.isArray(write) ? write : await write(this.state);
      if (!facts.length) return;
      const { seq, uid } = this.state;
      const at = Date.now();
      const entries = facts.map((fact, index): Entry => ({ v: ENTRY_VERSION, seq: seq + index + 1, at, ...fact }));
      this.#expectedHead = seq + entries.length;
      const stored = await this.store.append(this.key, commitOf(this.state, entries)).catch(storeFailed);
      this.#expectedHead = 0;
      if (stored) {
        if (entries.some(isRewind)) await this.#replay(seq + entries.length);
        else this.#fold(entries);
        if (epoch !== undefined && this.#snapshotIsDue(entries)) await this.#saveSnapshot();
        return this.#changed(entries);
      }
      await this.#pull();
      if (this.state.seq === seq && this.state.uid === uid)
        storeFailed(new Error('it refused a commit on its own head'));
    }
  }

  async #pull(): Promise<void> {
    const { seq, uid } = this.state;
    let limit = seq ? PAGE : SHORT_LOG;
    for (; ; limit = PAGE) {
      const page = await this.store.read(this.key, this.state.seq, limit).catch(storeFailed);
      if (this.state.seq && (page?.record.uid !== this.state.uid || page.record.head < this.state.seq)) {
        this.state = emptyState();
        this.markedActive = false;
        continue;
      }
      if (!page) break;
      const { record } = page;
      this.leaseUntil = Date.now() + record.leaseMs;
      this.markedActive = record.status === 'active';
      const snapshot =
        !this.state.seq && record.head > SHORT_LOG
          ? await loadSnapshot(this.store, this.key).catch(storeFailed)
          : undefined;
      const entries = page.entries.map(parseEntry);
      if (snapshot?.uid === record.uid && snapshot.seq <= record.head) this.#snapshotSeq = (this.state = snapshot).seq;
      else if (entries.some(isRewind)) await this.#replay(record.head);
      else this.#fold(entries);
      if (this.state.seq >= record.head) break;
    }
    if (this.state.seq !== seq || this.state.uid !== uid) this.#changed([]);
  }

  #fold(entries: Entry[]): void {
    for (const entry of entries) {
      fold(this.state, entry);
      for (const listener of this.entryListeners) listener(entry);
    }
  }

  async #replay(head: number): Promise<void> {
    this.state = replay((await this.readAll()).slice(0, head));
  }

  /** A snapshot pays once the log since the last is much larger than the state, which is only so after an edit. */
  #snapshotIsDue(written: Entry[]): boolean {
    const { seq, abridged, history } = this.state;
    if (written.some(isRewind)) return true;
    return abridged && seq - this.#snapshotSeq >= Math.max(SNAPSHOT_EVERY, history.items.length * 2);
  }

  async #saveSnapshot(): Promise<void> {
    this.#snapshotSeq = this.state.seq;
    // The entries are stored, so nothing is lost without it.
    await saveSnapshot(this.store, this.key, this.state).catch(() => {});
  }

  #changed(written: readonly Entry[]): void {
    for (const listener of this.listeners) listener(written);
  }
}

/** The commit that adds `entries` to a session in this state. */
export function commitOf(state: SessionState, entries: Entry[]): Commit {
  const commit: Commit = { uid: state.uid, after: state.seq, entries: [], child: false, sync: false };
  for (const entry of entries) {
    commit.entries.push({ data: JSON.stringify(entry), key: keyOf(entry) });
    commit.sync ||= needsSync(entry);
    if (entry.type === 'session.created')
      Object.assign(commit, { uid: entry.uid, child: !!entry.lineage, owner: entry.owner });
    else if (entry.type === 'lease.taken') Object.assign(commit, { status: 'active', leaseMs: LEASE_MS });
    else if (entry.type === 'lease.released') Object.assign(commit, { status: entry.status, leaseMs: 0 });
    else if (wakes(state, entry)) commit.status = 'active';
  }
  return commit;
}

/** Whether this command may give the session something to do. */
export function wakes({ turn }: SessionState, fact: Fact): boolean {
  if (fact.type === 'input.accepted') return !turn?.paused || fact.whenBusy !== undefined;
  return fact.type === 'request.answered' || fact.type === 'cancel.requested';
}

/** Rethrows a store's error as a `HarnessError`. */
export function storeFailed(error: unknown): never {
  if (error instanceof HarnessError) throw error;
  throw new HarnessError('store_failed', `The session store failed: ${messageOf(error)}`, { cause: error });
}
