import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DummyDriver, Kysely, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from 'kysely';
import type pg from 'pg';
import { HarnessError, importPeer, messageOf } from 'turnkeep';
import { buildQueries, type Queries, type QueryName } from '../sql/queries.js';
import { FORMAT_VERSION, migrations, type Tables } from '../sql/schema.js';

/** A `Pool` of the `pg` package. */
export interface PostgresPool {
  connect(): Promise<unknown>;
  options: object;
}

export interface PostgresOptions {
  /** Holds Turnkeep's tables. Default: `turnkeep`. */
  schema?: string;
  /** False behind a pooler in transaction mode: the store then polls, and prepares no statements. */
  listen?: boolean;
  /** How long work pauses for a database that has gone away, before it fails. Default: five minutes. */
  outageMs?: number;
}

const NOW = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`;
/** A database that has never answered is more likely misnamed than restarting. */
const FIRST_CONTACT_MS = 5000;
const QUERY_TIMEOUT_MS = 30_000;

// Connection failures, shutdowns, too many connections, a standby after a failover, and deadlocks.
const PASSING_CODE =
  /^(08|57P0[1235]|53300|25006|40001|40P01|ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|EAI_AGAIN|ENOTFOUND)/;
const PASSING_MESSAGE =
  /connection terminated|connection error|read timeout|timeout exceeded when trying to connect|timeout expired/i;

const isPassing = (error: unknown) =>
  PASSING_CODE.test(String((error as { code?: unknown }).code)) || PASSING_MESSAGE.test(messageOf(error));

/** A pool with Turnkeep's tables in place. Every statement is tried again through an outage, so each must be safe to repeat. */
export class Database {
  readonly pool: pg.Pool;
  readonly schema: string;
  readonly listens: boolean;
  readonly queries: Queries;
  readonly #driver: typeof pg;
  readonly #builder: Kysely<Tables>;
  readonly #ownsPool: boolean;
  readonly #names = new Map<string, string>();
  readonly #closed = new AbortController();
  #outageMs = FIRST_CONTACT_MS;

  static async open(source: string | PostgresPool, options: PostgresOptions): Promise<Database> {
    const { default: driver } = await importPeer('pg', () => import('pg'));
    const database = new Database(driver, source, options);
    await database
      .persist(() => database.#migrate())
      .catch(async (error: unknown) => {
        await database.close();
        throw error;
      });
    database.#outageMs = options.outageMs ?? 300_000;
    return database;
  }

  private constructor(
    driver: typeof pg,
    source: string | PostgresPool,
    { schema = 'turnkeep', listen = true }: PostgresOptions,
  ) {
    [this.#driver, this.schema, this.listens, this.#ownsPool] = [driver, schema, listen, typeof source === 'string'];
    const settings = {
      allowExitOnIdle: true,
      keepAlive: true,
      connectionTimeoutMillis: 10_000,
      query_timeout: QUERY_TIMEOUT_MS,
    };
    // An idle connection that breaks is replaced on next use.
    this.pool =
      typeof source === 'string'
        ? new driver.Pool({ connectionString: source, ...settings }).on('error', () => {})
        : (source as pg.Pool);
    this.#builder = new Kysely<Tables>({
      dialect: {
        createAdapter: () => new PostgresAdapter(),
        createDriver: () => new DummyDriver(),
        createIntrospector: (db) => new PostgresIntrospector(db),
        createQueryCompiler: () => new PostgresQueryCompiler(),
      },
    }).withSchema(schema);
    this.queries = buildQueries(this.#builder, NOW);
  }

  /** A connection outside the pool, for listening. */
  newClient(): pg.Client {
    return new this.#driver.Client(this.pool.options);
  }

  /** The name of one of Turnkeep's tables, for SQL that only Postgres has. */
  table(name: keyof Tables): string {
    return `"${this.schema}".${name}`;
  }

  /** One of the shared queries, with its parameters in order. */
  bind(name: QueryName, params: object): [text: string, values: unknown[]] {
    const query = this.queries.get(name);
    return [query.sql, query.names.map((key) => (params as Record<string, unknown>)[key])];
  }

  run<Row>(name: QueryName, params: object): Promise<Row[]> {
    return this.query(...this.bind(name, params));
  }

  query<Row>(text: string, values: readonly unknown[]): Promise<Row[]> {
    return this.persist(() => this.once<Row>(text, values));
  }

  /** One try. */
  async once<Row>(text: string, values: readonly unknown[]): Promise<Row[]> {
    if (this.listens && !this.#names.has(text)) this.#names.set(text, `turnkeep_${hash('sha256', text).slice(0, 20)}`);
    return (await this.pool.query({ name: this.#names.get(text), text, values: values as unknown[] })).rows as Row[];
  }

  async transaction<T>(work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await this.pool.connect();
    // The statement under way gets the error too.
    const ignore = () => {};
    client.on('error', ignore);
    try {
      await client.query('begin');
      const result = await work(client);
      await client.query('commit');
      client.off('error', ignore).release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  /** Tries until it works, fails for good, or the outage has lasted too long. `work` learns whether it is a repeat. */
  async persist<T>(work: (again: boolean) => Promise<T>): Promise<T> {
    const began = Date.now();
    for (let attempt = 0; ; attempt++) {
      try {
        return await work(attempt > 0);
      } catch (error) {
        if (error instanceof HarnessError) throw error;
        if (!isPassing(error) || Date.now() - began > this.#outageMs || this.#closed.signal.aborted) {
          throw new HarnessError(
            'store_failed',
            `Postgres failed: ${messageOf(error) || String((error as { code?: unknown }).code)}`,
            { cause: error },
          );
        }
      }
      await sleep(Math.min(500, 20 * 2 ** attempt) * (0.5 + Math.random()));
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    if (this.#ownsPool) await this.pool.end();
  }

  /** Replicas that start together take turns under one lock. A current schema needs no lock, and no right to create. */
  async #migrate(): Promise<void> {
    const format = `"${this.schema}".format`;
    const versionOf = async (client: pg.Pool | pg.PoolClient): Promise<number> => {
      const exists = await client.query('select 1 from pg_tables where schemaname = $1 and tablename = $2', [
        this.schema,
        'format',
      ]);
      const version = exists.rowCount
        ? (await client.query<{ version: number }>(`select version from ${format}`)).rows[0]!.version
        : 0;
      if (version <= FORMAT_VERSION) return version;
      throw new HarnessError(
        'newer_format',
        `The schema "${this.schema}" was written by a newer Turnkeep (format ${version}; this one reads ${FORMAT_VERSION}). Upgrade turnkeep to open it.`,
      );
    };
    if ((await versionOf(this.pool)) === FORMAT_VERSION) return;
    await this.transaction(async (client) => {
      await client.query('select pg_advisory_xact_lock(hashtext($1))', [`turnkeep ${this.schema}`]);
      const { rows } = await client.query<{ encoding: string }>(
        "select current_setting('server_encoding') as encoding",
      );
      if (!/^(UTF8|SQL_ASCII)$/.test(rows[0]!.encoding))
        throw new HarnessError(
          'store_failed',
          `The database's encoding is ${rows[0]!.encoding}, which can't hold all text. Use one in UTF8.`,
        );
      const version = await versionOf(client);
      if (!(await client.query('select 1 from pg_namespace where nspname = $1', [this.schema])).rowCount)
        await client.query(`create schema "${this.schema}"`);
      if (!version) await client.query(`create table ${format} as select 0 as version`);
      for (const migration of migrations.slice(version))
        for (const step of migration(this.#builder, 'postgres')) await client.query(step.compile().sql);
      await client.query(`update ${format} set version = $1`, [FORMAT_VERSION]);
    });
  }
}
