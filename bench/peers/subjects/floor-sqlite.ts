// The durable limit: the bare loop plus one committed insert before and after each tool call.
import Database from 'better-sqlite3';
import type { Runner, Setup } from '../subject.ts';
import * as floor from './floor.ts';

export async function open(setup: Setup): Promise<Runner> {
  const db = new Database(`${setup.dir}/log.db`);
  db.pragma('journal_mode = WAL');
  db.pragma('synchronous = NORMAL');
  db.exec('CREATE TABLE log (seq INTEGER PRIMARY KEY, session TEXT, data TEXT)');
  const insert = db.prepare('INSERT INTO log (session, data) VALUES (?, ?)');
  const runner = await floor.open(setup, (session, data) => insert.run(session, JSON.stringify(data)));
  return { ...runner, close: () => db.close() };
}
