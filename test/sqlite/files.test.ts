import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { sqliteStore } from 'turnkeep/sqlite';
import { expect, test, vi } from 'vitest';
import { folder } from '../support/kit.js';
import { desk, failure, until } from '../support/sessions.js';

const at = (path) => desk({ store: sqliteStore(path) });
const execute = (path, sql) => new Database(path).exec(sql).close();
async function newer(path) {
  const { session, harness } = at(path);
  await session.run('hi');
  await harness.close();
  execute(path, 'pragma user_version = 999');
}

test.each([
  ['newer_format', 'Upgrade turnkeep', newer],
  ['store_failed', 'not a SQLite database', (path) => writeFileSync(path, 'My notes.\n'.repeat(100))],
  ['store_failed', "another program's", (path) => execute(path, 'create table orders (id)')],
])('an unfit file gives %s (%s), and stays as it is', async (code, message, create) => {
  const path = join(folder(), 'agent.db');
  await create(path);
  const before = readFileSync(path);
  await expect(at(path).session.run('hi')).rejects.toMatchObject(failure(code, message));
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('a new file is private, and holds a waiting turn for the next harness', async () => {
  const path = join(folder(), 'new/agent.db');
  const first = at(path);
  const { pending } = await first.session.run('pay x');
  await first.harness.close();
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await (await at(path).session.respond(pending[0].id, { approve: true })).result()).text).toBe('result: paid');
});

test('a full disk gives a clear error, and the turn goes on once there is room', async () => {
  const pragma = vi.spyOn(Database.prototype, 'pragma');
  const { session, model, release } = at(join(folder(), 'agent.db'));
  const receipt = await session.submit(`hold ${'x'.repeat(50_000)}`);
  const db = pragma.mock.contexts[0];
  pragma.mockRestore();
  await until(() => model.requests.length);
  db.pragma('max_page_count = 1');
  const result = receipt.result();
  release();
  await expect(result).rejects.toMatchObject(failure('store_failed', 'disk is full'));
  db.pragma('max_page_count = 1000000');
  expect((await receipt.result()).status).toBe('completed');
  expect(db.pragma('integrity_check', { simple: true })).toBe('ok');
});
