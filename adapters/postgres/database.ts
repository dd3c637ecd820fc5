import { hash } from 'node:crypto';
import { DummyDriver, Kysely, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from 'kysely';
import type pg from 'pg';
import { importPeer } from 'turnkeep';
import { buildQueries, type Queries, type QueryName } from '../sql/queries.js';
import type { Tables } from '../sql/schema.js';
import { migrate, SCHEMA_EXISTS } from './migrate.js';
import type { PostgresOptions, PostgresPool } from './options.js';
import { codeOf, Outages } from './outage.js';

/** A database that has never answered is more likely misnamed than restarting. */
const FIRST_CONTACT_MS = 5000;
const POOL_SETTINGS = {
  allowExitOnIdle: true,
  keepAlive: true,
  connectionTimeoutMillis: 10_000,
  query_timeout: 30_000,
};
/** The server ends a frozen replica's transaction before its locks can cost another replica its leases. */
const BEGIN = 'begin isolation level read committed; set local idle_in_transaction_session_timeout = 4000';
/** A prepared statement is missing, or is there twice: a pooler has swapped the server's end of the connection. */
const SWAPPED = /^(26000|42P05)$/;

/** Without a listener, a broken connection ends the process. The statement under way gets the error too. */
const ignore = () => {};

/** A pool with Turnkeep's tables in place. Every statement is tried again through an outage, so each must be safe to repeat. */
export class Database {
  /** The database's clock, as SQL. */
  readonly now = '(extract(epoch from clock_timestamp()) * 1000)::bigint';
  readonly schema: string;
  readonly listens: boolean;
  readonly queries: Queries;
  readonly outages = new Outages(FIRST_CONTACT_MS);
  readonly #driver: typeof pg;
  readonly #source: string | PostgresPool;
  readonly #builder: Kysely<Tables>;
  readonly #underWay = new Set<Promise<unknown>>();
  /** The names of prepared statements, for as long as the connections keep them. */
  #names: Map<string, string> | undefined;
  #pool: pg.Pool | undefined;

  static async open(source: string | PostgresPool, options: PostgresOptions): Promise<Database> {
    const { default: driver } = await importPeer('pg', () => import('pg'));
    const database = new Database(driver, source, options);
    try {
      await database.transaction((client) => migrate(client, database.schema, database.#builder));
    } catch (error) {
      await database.close();
      throw error;
    }
    database.outages.tolerate(options.outageMs ?? 300_000);
    return database;
  }

  private constructor(
    driver: typeof pg,
    source: string | PostgresPool,
    { schema = 'turnkeep', listen = true }: PostgresOptions,
  ) {
    [this.#driver, this.#source, this.schema, this.listens] = [driver, source, schema, listen];
    if (listen) this.#names = new Map();
    this.#builder = new Kysely<Tables>({
      dialect: {
        createAdapter: () => new PostgresAdapter(),
        createDriver: () => new DummyDriver(),
        createIntrospector: (db) => new PostgresIntrospector(db),
        createQueryCompiler: () => new PostgresQueryCompiler(),
      },
    }).withSchema(schema);
    this.queries = buildQueries(this.#builder, sql.raw(this.now));
  }

  /** A connection outside the pool, for listening. */
  newClient(): pg.Client {
    return new this.#driver.Client(this.#openPool().options);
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

  async hasSchema(name: string): Promise<boolean> {
    return (await this.query(SCHEMA_EXISTS, [name])).length > 0;
  }

  run<Row>(name: QueryName, params: object): Promise<Row[]> {
    return this.query(...this.bind(name, params));
  }

  query<Row>(text: string, values: readonly unknown[]): Promise<Row[]> {
    return this.outages.persist(() => this.once<Row>(text, values));
  }

  /** One try. */
  async once<Row>(text: string, values: readonly unknown[]): Promise<Row[]> {
    if (this.#names?.has(text) === false) this.#names.set(text, `turnkeep_${hash('sha256', text).slice(0, 20)}`);
    const name = this.#names?.get(text);
    try {
      return (await this.use((pool) => pool.query({ name, text, values: values as unknown[] }))).rows as Row[];
    } catch (error) {
      if (!name || !SWAPPED.test(codeOf(error))) throw error;
      this.#names = undefined;
      return this.once(text, values);
    }
  }

  transaction(work: (client: pg.PoolClient) => Promise<void>): Promise<void> {
    return this.outages.persist(() =>
      this.use(async (pool) => {
        const client = (await pool.connect()).on('error', ignore);
        try {
          await client.query(BEGIN);
          await work(client);
          await client.query('commit');
        } catch (error) {
          client.release(true);
          throw error;
        }
        client.off('error', ignore).release();
      }),
    );
  }

  /** One try of anything that needs the pool. */
  async use<T>(work: (pool: pg.Pool) => Promise<T>): Promise<T> {
    const attempt = work(this.#openPool());
    this.#underWay.add(attempt);
    try {
      const result = await attempt;
      this.outages.noteAnswer();
      return result;
    } catch (error) {
      this.outages.noteFailure(error);
      throw error;
    } finally {
      this.#underWay.delete(attempt);
    }
  }

  /** Frees the connections. Another harness that shares the store goes on with new ones. */
  async close(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    this.outages.giveUp();
    // A pool that has ended never answers those who were waiting for a connection.
    await Promise.allSettled(this.#underWay);
    if (pool === this.#source) pool.off('error', ignore);
    else await pool?.end();
  }

  #openPool(): pg.Pool {
    const source = this.#source;
    return (this.#pool ??= (
      typeof source === 'string'
        ? new this.#driver.Pool({ connectionString: source, ...POOL_SETTINGS })
        : (source as pg.Pool)
    ).on('error', ignore));
  }
}
