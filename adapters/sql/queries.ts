import { sql, type Compilable, type Kysely, type RawBuilder } from 'kysely';
import { HarnessError, type SessionQuery } from 'turnkeep';
import type { Tables } from './schema.js';

/** SQL with the names of its parameters, in order. */
export interface Query {
  sql: string;
  names: string[];
}

/** A parameter by name. Its value is given each time that the compiled query runs. */
const param = <T = never>(name: string) => sql.val(name) as RawBuilder<T>;

const compile = (query: Compilable): Query => {
  const compiled = query.compile();
  return { sql: compiled.sql, names: compiled.parameters as string[] };
};

export type Queries = ReturnType<typeof buildQueries>;

/** Every query of a SQL store, each compiled when it is first needed. `now` is the database's clock. */
export function buildQueries(db: Kysely<Tables>, now: RawBuilder<number>) {
  const key = { harness: param('harness'), tenant: param('tenant'), id: param('id') };
  const isSession = sql<boolean>`harness = ${key.harness} and tenant = ${key.tenant} and id = ${key.id}`;
  const isHead = sql<boolean>`${isSession} and uid = ${param('uid')} and head = ${param('after')}`;
  const leaseUntil = sql<number>`case when ${param('leaseMs')} > 0 then ${now} + ${param('leaseMs')} else 0 end`;
  const sessionPk = () => db.selectFrom('sessions').select('pk').where(isSession);
  const records = () => db.selectFrom('sessions').selectAll().select(now.as('now'));
  const value = sql<boolean>`${isSession} and name = ${param('name')}`;
  const advanced = { head: param('head'), updated_at: now };

  const builders = {
    create: () =>
      db
        .insertInto('sessions')
        .values({
          ...key,
          uid: param('uid'),
          head: param('head'),
          status: sql`coalesce(${param('status')}, 'idle')`,
          child: param('child'),
          owner: param('owner'),
          lease_until: leaseUntil,
          created_at: now,
          updated_at: now,
        })
        .onConflict((conflict) => conflict.doNothing())
        .returning('pk'),
    // Most commits leave the status alone, and so touch no index of this table.
    advance: () => db.updateTable('sessions').set(advanced).where(isHead).returning('pk'),
    advanceWithStatus: () =>
      db
        .updateTable('sessions')
        .set({
          ...advanced,
          status: sql`coalesce(${param('status')}, status)`,
          lease_until: sql`case when ${param('leaseMs')} < 0 then lease_until else ${leaseUntil} end`,
        })
        .where(isHead)
        .returning('pk'),
    insertEntry: () =>
      db
        .insertInto('entries')
        .values({ session: param('pk'), seq: param('seq'), key: param('key'), data: param('data') }),
    record: () => records().where(isSession),
    entries: () =>
      db
        .selectFrom('entries')
        .select('data')
        .where('session', '=', param('pk'))
        .where('seq', '>', param('after'))
        .where('seq', '<=', param('upTo'))
        .orderBy('seq'),
    find: () =>
      db
        .selectFrom('entries')
        .select(['seq', 'data'])
        .where('session', '=', sessionPk())
        .where('key', '=', param('key')),
    renew: () =>
      db
        .updateTable('sessions')
        .set({ lease_until: leaseUntil })
        .where(isSession)
        .where('lease_until', '>', sql.lit(0)),
    deleteEntries: () => db.deleteFrom('entries').where('session', '=', sessionPk()),
    deleteValues: () => db.deleteFrom('session_values').where(isSession),
    deleteSession: () => db.deleteFrom('sessions').where(isSession),
    getValue: () => db.selectFrom('session_values').select('value').where(value),
    setValue: () =>
      db
        .insertInto('session_values')
        .values({ ...key, name: param('name'), value: param('value') })
        .onConflict((conflict) =>
          conflict.columns(['harness', 'tenant', 'id', 'name']).doUpdateSet({ value: sql`excluded.value` }),
        ),
    deleteValue: () => db.deleteFrom('session_values').where(value),
    listValues: () =>
      db
        .selectFrom('session_values')
        .select('name')
        .where(isSession)
        .where(sql<boolean>`substr(name, 1, length(${param('prefix')})) = ${param('prefix')}`),
  };
  const compiled = new Map<string, Query>();

  return {
    names: Object.keys(builders) as (keyof typeof builders)[],
    get(name: keyof typeof builders): Query {
      if (!compiled.has(name)) compiled.set(name, compile(builders[name]()));
      return compiled.get(name)!;
    },
    /** Asks for one row more than the limit, which tells whether another page follows. */
    list({ harness, owner, tenant, status, child, updatedBefore, limit, cursor }: SessionQuery) {
      if (cursor !== undefined && !/^\d{1,15}$/.test(cursor))
        throw new HarnessError('invalid_options', 'The cursor is not one that a listing gave.');
      let query = records();
      if (harness !== undefined) query = query.where('harness', '=', harness);
      if (tenant !== undefined) query = query.where('tenant', '=', tenant);
      // Literals, so that the partial indexes apply.
      if (owner !== undefined) query = query.where('owner', '=', owner).where('owner', '<>', sql.lit(''));
      if (status !== undefined) query = query.where('status', '=', sql.lit(status));
      if (child !== undefined) query = query.where('child', '=', sql.lit(Number(child)));
      if (updatedBefore !== undefined) query = query.where('updated_at', '<', Math.max(0, Math.floor(updatedBefore)));
      if (cursor !== undefined) query = query.where('pk', '<', Number(cursor));
      return query
        .orderBy('pk', 'desc')
        .limit(limit + 1)
        .compile();
    },
  };
}

export type QueryName = Parameters<Queries['get']>[0];
