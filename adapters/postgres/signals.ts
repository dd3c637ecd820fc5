import { hash, randomUUID } from 'node:crypto';
import type { SessionKey } from 'turnkeep';
import { broadcast, Channel } from './channel.js';
import type { Database } from './database.js';

/** Notices gather for this long, so that a busy replica sends few. */
const GATHER_MS = 5;
/** A payload holds 8,000 bytes. */
const HEADS_PER_NOTICE = 200;
const POLL_MS = { listening: 2000, alone: 200 };

interface Notice {
  from: string;
  /** By the hash of a session's key. 0 stands for a deletion. */
  heads: Record<string, number>;
  /** Whether one of these sessions has work and no owner. */
  work: boolean;
}

interface Watched {
  key: SessionKey;
  listeners: Set<(head?: number) => void>;
  /** As of the last poll. Null if there was no such session. */
  uid?: string | null;
}

const idOf = ({ harness, tenant, id }: SessionKey) =>
  hash('sha256', JSON.stringify([harness, tenant, id]), 'base64url').slice(0, 16);

/**
 * Tells replicas of each other's commits. A notice is only a hint, and is sent after its commit, since NOTIFY would make
 * commits wait for each other. One query for all watched sessions makes up for any that is lost.
 */
export class Signals {
  readonly #open: () => Promise<Database>;
  readonly #id = randomUUID();
  readonly #watched = new Map<string, Watched>();
  readonly #onWork = new Set<() => void>();
  readonly #channel = new Channel((payload) => this.#receive(payload));
  #outbox: (Omit<Notice, 'from'> & { database: Database }) | undefined;
  #poller: NodeJS.Timeout | undefined;
  /** Until then, notices can be relied on, for as long as the channel hears. */
  #quietUntil = 0;
  #polling = false;

  constructor(open: () => Promise<Database>) {
    this.#open = open;
  }

  watch(key: SessionKey, listener: (head?: number) => void): () => void {
    const id = idOf(key);
    const watched = this.#watched.get(id) ?? this.#watched.set(id, { key, listeners: new Set() }).get(id)!;
    watched.listeners.add(listener);
    this.#start();
    return () => void (watched.listeners.delete(listener) && !watched.listeners.size && this.#watched.delete(id));
  }

  /** Calls back when some session may need a worker. */
  onWork(listener: () => void): () => void {
    this.#onWork.add(listener);
    this.#start();
    return () => void this.#onWork.delete(listener);
  }

  announce(database: Database, key: SessionKey, head: number, work: boolean): void {
    const id = idOf(key);
    this.#deliver({ heads: { [id]: head }, work });
    if (!this.#outbox) setTimeout(() => this.#send(), GATHER_MS);
    (this.#outbox ??= { heads: {}, work, database }).heads[id] = head;
    this.#outbox.work ||= work;
  }

  /** Sends what has gathered, which may be the hand-over of this replica's sessions. */
  close(): void {
    this.#send();
    // Another harness may share the store.
    if (this.#wanted) return;
    this.#poller = void clearInterval(this.#poller);
    this.#channel.close();
  }

  get #wanted(): boolean {
    return this.#watched.size + this.#onWork.size > 0;
  }

  #send(): void {
    if (!this.#outbox) return;
    const { heads, work, database } = this.#outbox;
    this.#outbox = undefined;
    const payloads: string[] = [];
    for (const entries = Object.entries(heads); entries.length;) {
      payloads.push(
        JSON.stringify({
          from: this.#id,
          heads: Object.fromEntries(entries.splice(0, HEADS_PER_NOTICE)),
          work,
        } satisfies Notice),
      );
    }
    broadcast(database, payloads);
  }

  #receive(payload: string): void {
    try {
      const notice = JSON.parse(payload) as Notice;
      if (notice.from !== this.#id) this.#deliver(notice);
    } catch {
      // Another program uses a channel of the same name.
    }
  }

  #deliver({ heads, work }: Omit<Notice, 'from'>): void {
    for (const id in heads)
      for (const listener of this.#watched.get(id)?.listeners ?? []) listener(heads[id] || undefined);
    if (work) for (const listener of this.#onWork) listener();
  }

  #start(): void {
    this.#poller ??= setInterval(() => {
      if (this.#polling || !this.#wanted) return;
      if (this.#channel.hears && performance.now() < this.#quietUntil) return;
      this.#polling = true;
      // Whoever reads or writes learns of an outage. Here it only means another try.
      void this.#poll()
        .catch(() => {})
        .finally(() => (this.#polling = false));
    }, POLL_MS.alone).unref();
  }

  async #poll(): Promise<void> {
    const database = await this.#open();
    if (!this.#poller) return;
    this.#quietUntil = this.#channel.hears ? performance.now() + POLL_MS.listening : 0;
    if (database.listens) this.#channel.keepOpen(database);
    const watched = [...this.#watched.values()];
    if (!watched.length) return;
    const rows = await database.once<{ head: string | null; uid: string | null }>(
      `select head, uid from unnest($1::text[], $2::text[], $3::text[]) with ordinality as watched (harness, tenant, id, n)
       left join ${database.table('sessions')} using (harness, tenant, id) order by n`,
      (['harness', 'tenant', 'id'] as const).map((field) => watched.map(({ key }) => key[field])),
    );
    for (const [index, { head, uid }] of rows.entries()) {
      const entry = watched[index]!;
      // The head of a session that was deleted and made again says nothing to those who knew the old one.
      const isSame = uid === entry.uid;
      entry.uid = uid;
      if (uid !== null || !isSame) for (const listener of entry.listeners) listener(isSame ? Number(head) : undefined);
    }
  }
}
