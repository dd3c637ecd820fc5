import type { Kysely } from 'kysely';
import type pg from 'pg';
import { HarnessError } from 'turnkeep';
import { FORMAT_VERSION, migrations, type Tables } from '../sql/schema.js';

/** `create schema if not exists` needs the right to create schemas even when it does exist. */
export const SCHEMA_EXISTS = 'select 1 from pg_namespace where nspname = $1';

/** Within a transaction. Replicas that start together take turns under one lock. A current schema needs no right to create. */
export async function migrate(client: pg.ClientBase, schema: string, builder: Kysely<Tables>): Promise<void> {
  if ((await versionOf(client, schema)) === FORMAT_VERSION) return;
  await client.query('select pg_advisory_xact_lock(hashtext($1))', [`turnkeep ${schema}`]);
  const encoding = (await client.query<{ server_encoding: string }>('show server_encoding')).rows[0]!.server_encoding;
  if (!/^(UTF8|SQL_ASCII)$/.test(encoding))
    throw new HarnessError(
      'store_failed',
      `The database's encoding is ${encoding}, which can't hold all text. Use one in UTF8.`,
    );
  const version = await versionOf(client, schema);
  if (!(await client.query(SCHEMA_EXISTS, [schema])).rowCount) await client.query(`create schema "${schema}"`);
  if (!version) await client.query(`create table "${schema}".format (version integer primary key)`);
  for (const migration of migrations.slice(version))
    for (const step of migration(builder, 'postgres')) await client.query(step.compile().sql);
  await client.query(`insert into "${schema}".format values ($1) on conflict do nothing`, [FORMAT_VERSION]);
}

async function versionOf(client: pg.ClientBase, schema: string): Promise<number> {
  const table = await client.query("select 1 from pg_tables where schemaname = $1 and tablename = 'format'", [schema]);
  if (!table.rowCount) return 0;
  const { rows } = await client.query<{ version: number }>(`select max(version) as version from "${schema}".format`);
  const { version } = rows[0]!;
  if (version <= FORMAT_VERSION) return version;
  throw new HarnessError(
    'newer_format',
    `The schema "${schema}" was written by a newer Turnkeep (format ${version}; this one reads ${FORMAT_VERSION}). Upgrade turnkeep to open it.`,
  );
}
