import type pg from 'pg';
import type { Database } from './database.js';

const RECONNECT_MS = 2000;

/** Sends text to every replica that listens, this one too. Any of it may be lost. */
export function broadcast(database: Database, payloads: string[]): void {
  database
    .once('select pg_notify($1, payload) from unnest($2::text[]) as payload', [database.schema, payloads])
    .catch(() => {});
}

/** The receiving end of `broadcast`, on a connection of its own. */
export class Channel {
  readonly #onPayload: (payload: string) => void;
  #client: pg.Client | undefined;
  #hears = false;
  #connectedAt = -Infinity;

  constructor(onPayload: (payload: string) => void) {
    this.#onPayload = onPayload;
  }

  /** Whether something has come through. Behind a pooler in transaction mode, LISTEN succeeds and nothing does. */
  get hears(): boolean {
    return this.#hears;
  }

  /** Connects, unless it is connected or has just tried. */
  keepOpen(database: Database): void {
    if (this.#client || performance.now() - this.#connectedAt < RECONNECT_MS) return;
    this.#connectedAt = performance.now();
    const client = (this.#client = database.newClient());
    const drop = () => this.#drop(client);
    this.#listen(client.on('error', drop).on('end', drop), database).catch(drop);
  }

  close(): void {
    if (this.#client) this.#drop(this.#client);
    this.#connectedAt = -Infinity;
  }

  async #listen(client: pg.Client, database: Database): Promise<void> {
    await client.connect();
    (client as pg.Client & { unref(): void }).unref();
    await client.query(`listen "${database.schema}"`);
    if (this.#client !== client) return;
    client.on('notification', ({ payload }) => {
      this.#hears ||= this.#client === client;
      if (payload) this.#onPayload(payload);
    });
    broadcast(database, ['']);
  }

  #drop(client: pg.Client): void {
    if (this.#client === client) [this.#client, this.#hears] = [undefined, false];
    client.end().catch(() => {});
  }
}
