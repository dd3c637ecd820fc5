import { mkdirSync, openSync, closeSync, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { HarnessError } from 'turnkeep';
import type { QueryName } from '../sql/queries.js';
import { migrations, statements } from './statements.precomputed.js';

/** "TnKp" in the file's header. */
const APPLICATION_ID = 0x546e4b70;
const BUSY_TIMEOUT_MS = 10_000;
const FORMAT_VERSION = migrations.length;

type Params = object;

/** An open, migrated database. */
export class Connection {
  readonly db: Database.Database;
  readonly #prepared = new Map<QueryName, { statement: Database.Statement; names: string[] }>();
  readonly #transaction: Database.Transaction<(work: () => unknown) => unknown>;
  #synced = false;

  constructor(db: Database.Database) {
    this.db = db;
    this.#transaction = db.transaction((work: () => unknown) => work());
  }

  get<Row>(name: QueryName, params: Params): Row | undefined {
    return this.#execute('get', name, params) as Row | undefined;
  }

  all<Row>(name: QueryName, params: Params): Row[] {
    return this.#execute('all', name, params) as Row[];
  }

  run(name: QueryName, params: Params): void {
    this.#execute('run', name, params);
  }

  /** Takes the write lock at the start, so that two processes never deadlock. `sync` waits for the disk. */
  write<T>(sync: boolean, work: () => T): T {
    if (sync !== this.#synced) this.db.exec(`pragma synchronous = ${sync ? 'full' : 'normal'}`);
    this.#synced = sync;
    return this.#transaction.immediate(work) as T;
  }

  /** Reads from one snapshot of the file. */
  read<T>(work: () => T): T {
    return this.#transaction.deferred(work) as T;
  }

  #execute(method: 'get' | 'all' | 'run', name: QueryName, params: Params): unknown {
    let prepared = this.#prepared.get(name);
    if (!prepared) {
      const query = statements[name];
      this.#prepared.set(name, (prepared = { statement: this.db.prepare(query.sql), names: query.names }));
    }
    return prepared.statement[method](prepared.names.map((key) => (params as Record<string, unknown>)[key]));
  }
}

export async function connect(path: string): Promise<Connection> {
  if (path !== ':memory:' && !existsSync(path)) {
    // Conversations are private. SQLite gives its other files the mode of this one.
    mkdirSync(dirname(path), { recursive: true });
    closeSync(openSync(path, 'a', 0o600));
  }
  const db = new Database(path, { timeout: BUSY_TIMEOUT_MS });
  try {
    const version = db.transaction(versionOf).deferred(db, path);
    await enableWal(db);
    db.exec('pragma synchronous = normal; pragma fullfsync = on; pragma secure_delete = fast');
    if (version < FORMAT_VERSION) db.transaction(migrate).immediate(db, path);
    return new Connection(db);
  } catch (error) {
    db.close();
    throw error;
  }
}

/** Reads the format version, and refuses a file that isn't ours to change. */
function versionOf(db: Database.Database, path: string): number {
  const [id, version] = ['application_id', 'user_version'].map(
    (name) => db.pragma(name, { simple: true }) as number,
  ) as [number, number];
  if (id !== APPLICATION_ID && (id || version || db.prepare('select 1 from sqlite_master').get())) {
    throw new HarnessError(
      'store_failed',
      `${path} is another program's database. Give sqliteStore a file of its own.`,
    );
  }
  if (version <= FORMAT_VERSION) return version;
  throw new HarnessError(
    'newer_format',
    `${path} was written by a newer Turnkeep (format ${version}; this one reads ${FORMAT_VERSION}). Upgrade turnkeep to open it.`,
  );
}

/** The switch to WAL ignores the busy timeout, so processes that create a file together must try again. */
async function enableWal(db: Database.Database): Promise<void> {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(5 + Math.random() * 20)) {
    try {
      return void db.pragma('journal_mode = wal');
    } catch (error) {
      if (!String((error as { code?: string }).code).startsWith('SQLITE_BUSY') || Date.now() > deadline) throw error;
    }
  }
}

function migrate(db: Database.Database, path: string): void {
  for (const script of migrations.slice(versionOf(db, path))) db.exec(script);
  db.exec(`pragma application_id = ${APPLICATION_ID}; pragma user_version = ${FORMAT_VERSION}`);
}
