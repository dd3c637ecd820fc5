import type { Compilable, CreateTableBuilder, Generated, Kysely } from 'kysely';
import { sql } from 'kysely';

/** The tables, the same in every SQL database. Times are milliseconds since 1970. */
export interface Tables {
  sessions: {
    pk: Generated<number>;
    harness: string;
    tenant: string;
    id: string;
    uid: string;
    head: number;
    status: string;
    child: number;
    /** Empty if there is none. */
    owner: string;
    /** 0 when there is no lease. */
    lease_until: number;
    created_at: number;
    updated_at: number;
  };
  entries: { session: number; seq: number; key: string | null; data: string };
  session_values: { harness: string; tenant: string; id: string; name: string; value: string };
}

export type Dialect = 'sqlite' | 'postgres';

const required = (type: 'text' | 'bigint', names: string[]) => (table: CreateTableBuilder<string, string>) =>
  names.reduce((built, name) => built.addColumn(name, type, (column) => column.notNull()), table);

/** Migration `n` takes a database from format version `n` to `n + 1`. Released ones never change. */
export const migrations: ((db: Kysely<Tables>, dialect: Dialect) => Compilable[])[] = [
  ({ schema }, dialect) => [
    schema
      .createTable('sessions')
      .addColumn('pk', dialect === 'sqlite' ? 'integer' : 'bigserial', (column) => column.primaryKey())
      .$call(required('text', ['harness', 'tenant', 'id', 'uid', 'status', 'owner']))
      .$call(required('bigint', ['head', 'child', 'lease_until', 'created_at', 'updated_at']))
      .addUniqueConstraint('sessions_key', ['harness', 'tenant', 'id']),
    // The indexes for listing are partial. Without statistics, Postgres would use a full one to look up a session's key.
    schema
      .createIndex('sessions_by_tenant')
      .on('sessions')
      .columns(['harness', 'tenant', 'pk'])
      .where(sql.ref('child'), '=', 0),
    schema
      .createIndex('sessions_by_owner')
      .on('sessions')
      .columns(['harness', 'tenant', 'owner', 'pk'])
      .where('owner', '<>', ''),
    schema
      .createIndex('sessions_active')
      .on('sessions')
      .columns(['harness', 'pk'])
      .where(sql.ref('status'), '=', 'active'),
    schema
      .createTable('entries')
      .addColumn('session', 'bigint', (column) => column.notNull())
      .addColumn('seq', 'bigint', (column) => column.notNull())
      .addColumn('key', 'text')
      .addColumn('data', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('entries_position', ['session', 'seq']),
    schema.createIndex('entries_by_key').on('entries').columns(['session', 'key']).where('key', 'is not', null),
    schema
      .createTable('session_values')
      .$call(required('text', ['harness', 'tenant', 'id', 'name', 'value']))
      .addPrimaryKeyConstraint('session_values_key', ['harness', 'tenant', 'id', 'name']),
  ],
];

export const FORMAT_VERSION = migrations.length;
