import { hash, randomUUID } from 'node:crypto';
import type pg from 'pg';
import type { SessionKey } from 'turnkeep';
import type { Database } from './database.js';

/** Notices gather for this long, so that a busy replica sends few. */
const GATHER_MS = 5;
/** A payload holds 8,000 bytes. */
const HEADS_PER_NOTICE = 200;
const POLL_MS = { listening: 2000, alone: 200 };
const LISTEN_AGAIN_MS = 2000;

interface Notice {
  from: string;
  /** By the hash of a session's key. 0 stands for a deletion. */
  heads: Record<string, number>;
  /** Whether one of these sessions has work and no owner. */
  work: boolean;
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
  readonly #watched = new Map<string, { key: SessionKey; listeners: Set<(head?: number) => void>; exists?: boolean }>();
  readonly #onWork = new Set<() => void>();
  #outbox: (Omit<Notice, 'from'> & { database: Database }) | undefined;
  #client: pg.Client | undefined;
  #listening = false;
  #poller: NodeJS.Timeout | undefined;
  #polledAt = -Infinity;
  #listenedAt = -Infinity;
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
    void this.#client?.end().catch(() => {});
    [this.#client, this.#listening, this.#listenedAt] = [undefined, false, -Infinity];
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
    database
      .once('select pg_notify($1, payload) from unnest($2::text[]) as payload', [database.schema, payloads])
      .catch(() => {});
  }

  #deliver({ heads, work }: Omit<Notice, 'from'>): void {
    for (const id in heads)
      for (const listener of this.#watched.get(id)?.listeners ?? []) listener(heads[id] || undefined);
    if (work) for (const listener of this.#onWork) listener();
  }

  #start(): void {
    this.#poller ??= setInterval(() => {
      if (this.#polling || !this.#wanted) return;
      if (this.#listening && performance.now() - this.#polledAt < POLL_MS.listening) return;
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
    this.#polledAt = performance.now();
    if (database.listens && !this.#client && this.#polledAt - this.#listenedAt > LISTEN_AGAIN_MS) {
      this.#listenedAt = this.#polledAt;
      this.#listen(database).catch(() => {});
    }
    const watched = [...this.#watched.values()];
    if (!watched.length) return;
    const rows = await database.once<{ head: string | null }>(
      `select head from unnest($1::text[], $2::text[], $3::text[]) with ordinality as watched (harness, tenant, id, n)
       left join ${database.table('sessions')} using (harness, tenant, id) order by n`,
      (['harness', 'tenant', 'id'] as const).map((field) => watched.map(({ key }) => key[field])),
    );
    for (const [index, { head }] of rows.entries()) {
      const entry = watched[index]!;
      if (head !== null || entry.exists !== false)
        for (const listener of entry.listeners) listener(head === null ? undefined : Number(head));
      entry.exists = head !== null;
    }
  }

  async #listen(database: Database): Promise<void> {
    const client = (this.#client = database.newClient());
    const drop = () => {
      if (this.#client === client) [this.#client, this.#listening] = [undefined, false];
      void client.end().catch(() => {});
    };
    client.on('error', drop).on('end', drop);
    client.on('notification', ({ payload = '' }) => {
      try {
        const notice = JSON.parse(payload) as Notice;
        if (notice.from !== this.#id) this.#deliver(notice);
      } catch {
        // Another program uses a channel of the same name.
      }
    });
    try {
      await client.connect();
      (client as pg.Client & { unref(): void }).unref();
      await client.query(`listen "${database.schema}"`);
      // One more poll finds what was committed before now.
      if (this.#client === client) [this.#listening, this.#polledAt] = [true, -Infinity];
    } catch {
      drop();
    }
  }
}
