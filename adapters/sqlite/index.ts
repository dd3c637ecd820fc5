/**
 * Sessions in one SQLite file, which several processes on one machine can share.
 * @packageDocumentation
 */

import { resolve } from 'node:path';
import { checkOptions, HarnessError, messageOf, type Commit, type SessionKey, type SessionStore } from 'turnkeep';
import { headUpdate, pageOf, recordOf, type SessionRow } from '../sql/rows.js';
import type { Connection } from './connection.js';

const POLL_MS = 25;

const ADVICE: Record<string, string> = {
  SQLITE_NOTADB: 'It is not a SQLite database, and has been left as it is.',
  SQLITE_FULL: 'The disk is full. Nothing stored is lost: free some space, and the turn goes on from where it was.',
  SQLITE_BUSY: 'Another process has held its write lock for too long.',
};

interface Append {
  session: SessionKey;
  commit: Commit;
  done: PromiseWithResolvers<boolean>;
}

/** A store in the file at `path`, which is created on first use. */
export function sqliteStore(path: string): SessionStore {
  checkOptions(
    path,
    { accepts: (value) => typeof value === 'string' && value.trim() !== '', title: "a file's path" },
    'The argument of sqliteStore',
  );
  const file = path === ':memory:' ? path : resolve(path);
  let connection: Connection | undefined;
  let connecting: Promise<Connection> | undefined;
  let appends: Append[] = [];
  const watchers = new Set<() => void>();
  let poller: NodeJS.Timeout | undefined;
  let dataVersion: unknown;

  async function open(): Promise<Connection> {
    // The native module crashes older versions outright.
    if (Number.parseInt(process.versions.node) < 22)
      throw new HarnessError('store_failed', `sqliteStore needs Node 22.12 or later, but this is ${process.version}.`);
    return (connection = await (await import('./connection.js')).connect(file));
  }

  async function use<T>(work: (sqlite: Connection) => T): Promise<T> {
    try {
      return work(connection ?? (await (connecting ??= open().finally(() => (connecting = undefined)))));
    } catch (error) {
      if (error instanceof HarnessError) throw error;
      const advice = ADVICE[String((error as { code?: string }).code)] ?? '';
      throw new HarnessError('store_failed', `The store at ${file} failed: ${messageOf(error)}. ${advice}`.trim(), {
        cause: error,
      });
    }
  }

  /** Writes all waiting commits in one transaction, so that sessions share each sync to disk. */
  function flush(): Promise<void> {
    const batch = appends;
    appends = [];
    const sync = batch.some(({ commit }) => commit.sync);
    return use((sqlite) => sqlite.write(sync, () => batch.map((append) => insert(sqlite, append)))).then(
      (stored) => batch.forEach(({ done }, index) => done.resolve(stored[index]!)),
      (error: unknown) => batch.forEach(({ done }) => done.reject(error)),
    );
  }

  /** `data_version` changes when another connection commits. A failure here shows in the watchers' own reads. */
  function poll(): void {
    const seen = dataVersion;
    try {
      dataVersion = connection?.db.pragma('data_version', { simple: true });
    } catch {
      dataVersion = undefined;
    }
    if (dataVersion !== seen) for (const onChange of watchers) onChange();
  }

  return {
    paths: ['', '-wal', '-shm', '-journal'].map((suffix) => file + suffix),
    append(session, commit) {
      const done = Promise.withResolvers<boolean>();
      if (appends.push({ session, commit, done }) === 1) process.nextTick(flush);
      return done.promise;
    },
    read: (session, after, limit) =>
      use((sqlite) =>
        sqlite.read(() => {
          const row = sqlite.get<SessionRow>('record', session);
          if (!row) return undefined;
          const rows =
            Number(row.head) > after
              ? sqlite.all<{ data: string }>('entries', { pk: row.pk, after, upTo: after + limit })
              : [];
          return { record: recordOf(row), entries: rows.map(({ data }) => data) };
        }),
      ),
    find: (session, key) => use((sqlite) => sqlite.get('find', { ...session, key })),
    renew: (sessions, leaseMs) =>
      use((sqlite) =>
        sqlite.write(false, () => sessions.forEach((session) => sqlite.run('renew', { ...session, leaseMs }))),
      ),
    async list(query) {
      const { sql, parameters } = (await import('./dialect.js')).queries.list(query);
      return use((sqlite) => pageOf(sqlite.db.prepare(sql).all(parameters) as SessionRow[], query.limit));
    },
    delete: (session) =>
      use((sqlite) =>
        sqlite.write(true, () =>
          (['deleteEntries', 'deleteValues', 'deleteSession'] as const).forEach((name) => sqlite.run(name, session)),
        ),
      ),
    getValue: (owner, name) => use((sqlite) => sqlite.get<{ value: string }>('getValue', { ...owner, name })?.value),
    setValue: (owner, name, value) =>
      use((sqlite) =>
        sqlite.write(false, () =>
          sqlite.run(value === undefined ? 'deleteValue' : 'setValue', { ...owner, name, value }),
        ),
      ),
    listValues: (owner, prefix) =>
      use((sqlite) => sqlite.all<{ name: string }>('listValues', { ...owner, prefix }).map(({ name }) => name)),
    watch(_, onChange) {
      const watcher = () => onChange();
      watchers.add(watcher);
      poller ??= setInterval(poll, POLL_MS).unref();
      return () => {
        watchers.delete(watcher);
        if (!watchers.size) poller = void clearInterval(poller);
      };
    },
    async close() {
      await connecting?.catch(() => {});
      if (appends.length) await flush();
      connection?.db.close();
      connection = undefined;
    },
  };
}

function insert(sqlite: Connection, { session, commit }: Append): boolean {
  const row = sqlite.get<{ pk: number }>(...headUpdate(session, commit));
  if (!row) return false;
  let seq = commit.after;
  for (const { key = null, data } of commit.entries) sqlite.run('insertEntry', { pk: row.pk, seq: ++seq, key, data });
  return true;
}
