import { isDeepStrictEqual } from 'node:util';
import type { Commit, SessionKey, SessionStore } from 'turnkeep';
import { pageOf, recordOf, type SessionRow } from '../sql/rows.js';
import { CommitGroups, insertOne } from './commits.js';
import type { Database } from './database.js';
import { checkStoreArguments, type PostgresOptions, type PostgresPool } from './options.js';
import { Signals } from './signals.js';

/** What a worker needs from the store of its harness. */
export const backends = new WeakMap<SessionStore, { open(): Promise<Database>; signals: Signals }>();

/** A store in a schema of its own, which is created on first use. A pool that the host gives stays open. */
export function postgresStore(source: string | PostgresPool, options: PostgresOptions = {}): SessionStore {
  checkStoreArguments(source, options);
  let opening: Promise<Database> | undefined;
  const open = (): Promise<Database> =>
    (opening ??= import('./database.js')
      .then(({ Database }) => Database.open(source, options))
      .catch((error: unknown) => {
        opening = undefined;
        throw error;
      }));
  const signals = new Signals(open);
  const groups = new CommitGroups();

  const store: SessionStore = {
    async append(session, commit) {
      const database = await open();
      const alone = (tried: boolean) =>
        database.outages.persist(
          async (again) =>
            (await insertOne(database, session, commit)) || ((tried || again) && isStored(database, session, commit)),
        );
      const stored = await (commit.after
        ? groups.insert(database, session, commit).catch(() => alone(true))
        : alone(false));
      if (stored)
        signals.announce(
          database,
          session,
          commit.after + commit.entries.length,
          commit.status === 'active' && !commit.leaseMs,
        );
      return stored;
    },
    read: async (session, after, limit) => read(await open(), session, after, limit),
    async find(session, key) {
      const [row] = await (await open()).run<{ seq: string; data: string }>('find', { ...session, key });
      return row && { seq: Number(row.seq), data: row.data };
    },
    async renew(sessions, leaseMs) {
      const database = await open();
      // Rows are locked in one order, so that two replicas that both claim a session cannot deadlock.
      await database.query(
        `update ${database.table('sessions')} set lease_until = ${database.now} + $4 where pk in (
           select pk from ${database.table('sessions')} join unnest($1::text[], $2::text[], $3::text[]) as owned (harness, tenant, id) using (harness, tenant, id)
           where lease_until > 0 order by pk for update of sessions)`,
        [...(['harness', 'tenant', 'id'] as const).map((field) => sessions.map((session) => session[field])), leaseMs],
      );
    },
    async list(query) {
      const database = await open();
      const { sql, parameters } = database.queries.list(query);
      return pageOf(await database.query<SessionRow>(sql, parameters), query.limit);
    },
    async delete(session) {
      const database = await open();
      const [record, values] = database.bind('record', session);
      await database.transaction(async (client) => {
        // The lock keeps a commit from adding entries between these statements.
        await client.query(`${record} for update`, values);
        for (const name of ['deleteEntries', 'deleteValues', 'deleteSession'] as const)
          await client.query(...database.bind(name, session));
      });
      signals.announce(database, session, 0, false);
    },
    getValue: async (owner, name) =>
      (await (await open()).run<{ value: string }>('getValue', { ...owner, name }))[0]?.value,
    setValue: async (owner, name, value) =>
      void (await (await open()).run(value === undefined ? 'deleteValue' : 'setValue', { ...owner, name, value })),
    async listValues(owner, prefix) {
      // Postgres refuses NUL, which no name holds.
      if (prefix.includes('\0')) return [];
      return (await (await open()).run<{ name: string }>('listValues', { ...owner, prefix })).map(({ name }) => name);
    },
    watch: (session, onChange) => signals.watch(session, onChange),
    async close() {
      const database = await opening?.catch(() => undefined);
      signals.close();
      await database?.close();
    },
  };
  backends.set(store, { open, signals });
  return store;
}

/** After a lost acknowledgement, a refusal may be the echo of the commit itself. */
async function isStored(database: Database, session: SessionKey, { uid, after, entries }: Commit): Promise<boolean> {
  const page = await read(database, session, after, entries.length);
  return (
    page?.record.uid === uid &&
    isDeepStrictEqual(
      page.entries,
      entries.map(({ data }) => data),
    )
  );
}

async function read(
  database: Database,
  session: SessionKey,
  after: number,
  limit: number,
): ReturnType<SessionStore['read']> {
  const [row] = await database.run<SessionRow>('record', session);
  if (!row) return undefined;
  const record = recordOf(row);
  if (Number(row.lease_until)) record.leaseMs = Math.max(record.leaseMs, database.outages.graceMs);
  // Entries never change, so those up to the record's head belong with it.
  const upTo = Math.min(record.head, after + limit);
  const rows = upTo > after ? await database.run<{ data: string }>('entries', { pk: row.pk, after, upTo }) : [];
  return rows.length < upTo - after ? undefined : { record, entries: rows.map(({ data }) => data) };
}
