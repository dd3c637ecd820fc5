import { DummyDriver, Kysely, sql, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import { buildQueries } from '../sql/queries.js';
import type { Tables } from '../sql/schema.js';

/** Kysely only compiles the SQL. Statements are prepared once, and run directly. */
export const builder = new Kysely<Tables>({
  dialect: {
    createAdapter: () => new SqliteAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  },
});

export const queries = buildQueries(builder, sql<number>`cast(unixepoch('subsec') * 1000 as integer)`);
