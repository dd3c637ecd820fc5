import { inspect } from 'node:util';
import pg from 'pg';
import { postgresStore } from 'turnkeep/postgres';
import { fakeModel, storeConformance } from 'turnkeep/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { spy } from '../support/kit.js';
import { eventually, useCluster } from './kit.ts';
import { startProxy } from './proxy.ts';

const cluster = await useCluster();
const { server, replica, worker } = cluster;
const key = { harness: '', tenant: '', id: 's' };
const commit = (after: number, rest = {}) => ({
  ...{ uid: 'u', after, entries: [{ data: '1' }], child: false, sync: false },
  ...rest,
});

function storeOf(source: string | pg.Pool = server.url, options = {}) {
  const store = postgresStore(source, { schema: cluster.schema, ...options });
  onTestFinished(() => store.close());
  return store;
}

function poolOf(settings: pg.PoolConfig = {}) {
  const pool = new pg.Pool({ connectionString: server.url, ...settings });
  onTestFinished(() => pool.end());
  return pool;
}

describe('from a URL', () => storeConformance(() => postgresStore(server.url), test));
describe('polling', () => storeConformance(() => postgresStore(server.url, { listen: false }), test));
describe("on the host's pool", () => storeConformance(() => postgresStore(poolOf()), test));

describe('opening', () => {
  test.each([
    ['mysql://me:secret@127.0.0.1/db'],
    [{ connectionString: 'postgres://me:secret@127.0.0.1/db' }],
    [new pg.Client('postgres://me:secret@127.0.0.1/db')],
    [undefined],
  ])('wrong source %# is refused at once, without its password', (source) => {
    expect(() => postgresStore(source as never)).toThrow(/^(?![^]*secret)[^]*a postgres:\/\/ URL, or a pg Pool/);
  });

  test('a schema must be a plain name', () => {
    expect(() => postgresStore(server.url, { schema: 'a"b' })).toThrow('lower-case letters');
  });

  test('a missing database fails without its password, and works once it is there', async () => {
    const store = storeOf(`postgres://postgres:secret@127.0.0.1:${server.port}/later`);
    const error = await store.read(key, 0, 1).catch((thrown: unknown) => thrown);
    expect(error).toMatchObject({ code: 'store_failed', message: expect.stringContaining('"later" does not exist') });
    expect(inspect(error, { depth: 9 })).not.toContain('secret');
    await server.query('create database later');
    expect(await store.append(key, commit(0))).toBe(true);
  });

  test.each([
    ['postgres:secret/#1', 'Percent-encode'],
    ['guest:secret', "must own the store's schemas"],
  ])('signing in as %s fails with advice, and without the password', async (user, advice) => {
    await server.query('drop role if exists guest; create role guest login');
    const store = storeOf(server.url.replace('postgres@', `${user}@`));
    const error = await store.read(key, 0, 1).catch((thrown: unknown) => thrown);
    expect(error).toMatchObject({ code: 'store_failed', message: expect.stringContaining(advice) });
    expect(inspect(error, { depth: 9 })).not.toContain('secret');
  });

  test('the tables stay in their own schema, apart from those of the host and of another store', async () => {
    await server.query('create table public.sessions as select 1 as mine');
    await storeOf().append(key, commit(0));
    expect(await storeOf(server.url, { schema: 'order' }).read(key, 0, 1)).toBeUndefined();
    expect(await server.query("select tablename from pg_tables where schemaname = 'public'")).toHaveLength(1);
    expect(await server.query('select * from public.sessions')).toEqual([{ mine: 1 }]);
  });

  test.each(['read\\ committed', 'serializable'])('replicas migrate together, under %s', async (level) => {
    const url = `${server.url}?options=${encodeURIComponent(`-c default_transaction_isolation=${level}`)}`;
    const workers = await Promise.all(Array.from({ length: 5 }, () => worker({ url })));
    const receipts = await Promise.all(workers.map(({ harness }) => harness.session('s').submit('Hi', { id: 'm' })));
    expect(receipts.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
    for (const receipt of receipts) expect((await receipt.result()).text).toBe('done');
  });

  test('a role needs no more than its two schemas', async () => {
    const { schema } = cluster;
    await server.query(`create role bot login; create schema ${schema} authorization bot;
      create schema ${schema}_jobs authorization bot`);
    const { harness } = await worker({ url: server.url.replace('postgres@', 'bot@') });
    expect((await harness.session('s').run('Hi')).text).toBe('done');
  });

  test('a newer format and a narrow encoding are refused', async () => {
    await storeOf().read(key, 0, 1);
    await server.query(`insert into ${cluster.schema}.format values (99)`);
    await expect(storeOf().read(key, 0, 1)).rejects.toMatchObject({ code: 'newer_format' });
    await server.query("create database narrow encoding 'LATIN1' template template0");
    await expect(storeOf(server.url.replace(/postgres$/, 'narrow')).read(key, 0, 1)).rejects.toThrow('UTF8');
  });
});

describe('connections', () => {
  test("none is held across a model call, and the host's pool stays open", async () => {
    const pool = poolOf({ max: 1 });
    const allAsking = Promise.withResolvers<void>();
    const model = fakeModel(async ({ index }) => {
      if (index === 19) await pool.query('select 1').then(() => allAsking.resolve());
      return allAsking.promise.then(() => 'done');
    });
    const harness = replica({ model, store: storeOf(pool) });
    const turns = await Promise.all(Array.from({ length: 20 }, (_, n) => harness.session(`s${n}`).run('Hi')));
    expect(turns.map(({ text }) => text)).toEqual(Array(20).fill('done'));
    await harness.close();
    expect((await pool.query('select 1 as open')).rows).toEqual([{ open: 1 }]);
  });

  test('closing frees them all', async () => {
    const { harness } = await worker({ url: `${server.url}?application_name=closing` });
    const open = () => server.query("select query from pg_stat_activity where application_name = 'closing'");
    await eventually(async () => expect(JSON.stringify(await open())).toContain('listen'));
    await harness.close();
    await eventually(async () => expect(await open()).toEqual([]));
  });

  test('statements that wait for a connection survive the closing of a shared store', async () => {
    const store = storeOf();
    await store.read(key, 0, 1);
    const appended = Promise.all(Array.from({ length: 50 }, (_, n) => store.append({ ...key, id: `${n}` }, commit(0))));
    await store.close();
    expect(await appended).toEqual(Array(50).fill(true));
  });

  test('a connection that loses its prepared statements, as behind a pooler, goes on without', async () => {
    const pool = poolOf({ max: 1 });
    const store = storeOf(pool);
    await store.setValue(key, 'v', '1');
    await pool.query('deallocate all');
    await store.setValue(key, 'v', '2');
    expect(await store.getValue(key, 'v')).toBe('2');
  });
});

test("leases go by the database's clock", async () => {
  const store = storeOf();
  const now = vi.spyOn(Date, 'now').mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  await store.append(key, commit(0, { status: 'active', leaseMs: 600_000 }));
  await store.renew([key], 600_000);
  now.mockReturnValue(4e12);
  const { leaseMs } = (await store.read(key, 0, 0))!.record;
  expect(leaseMs).toBeGreaterThan(500_000);
  expect(leaseMs).toBeLessThanOrEqual(600_000);
});

test('a conflict between transactions is tried again, and is no outage that would prolong a lapsed lease', async () => {
  const [store, { schema }] = [storeOf(), cluster];
  await store.append(key, commit(0, { status: 'active', leaseMs: 600_000 }));
  await cluster.lapseLeases();
  await server.query(`create sequence ${schema}.tries;
    create function ${schema}.conflict() returns trigger language plpgsql as $$ begin
      if nextval('${schema}.tries') = 1 then raise serialization_failure; end if; return new; end $$;
    create trigger conflict before insert on ${schema}.session_values for each row execute function ${schema}.conflict()`);
  await store.setValue(key, 'v', '1');
  expect([await store.getValue(key, 'v'), (await store.read(key, 0, 0))!.record.leaseMs]).toEqual(['1', 0]);
});

test("a commit reads no other session's row, even before Postgres has statistics", async () => {
  const pool = poolOf({ max: 1 });
  const store = storeOf(pool);
  for (let n = 0; n < 100; n++) await store.append({ ...key, id: `${n}` }, commit(0, { owner: 'ann' }));
  // These counters cover one transaction.
  const rowsRead = async () =>
    Number(
      (
        await pool.query(
          `select pg_stat_get_xact_tuples_returned(oid) as n from pg_class where relnamespace = $1::regnamespace and relname like 'sessions%'`,
          [cluster.schema],
        )
      ).rows.reduce((sum, { n }) => sum + Number(n), 0),
    );
  await pool.query('begin');
  const before = await rowsRead();
  await store.append({ ...key, id: '50' }, commit(1));
  await store.read({ ...key, id: '50' }, 0, 9);
  expect((await rowsRead()) - before).toBeLessThan(10);
  await pool.query('commit');
});

describe('watching', () => {
  const listeners = () =>
    server.query('select pid from pg_stat_activity where query = $1', [`listen "${cluster.schema}"`]);

  test.each([true, false])('a commit of a replica with listen: %s arrives by NOTIFY alone', async (listen) => {
    const proxy = await startProxy(server);
    const heads: unknown[] = [];
    onTestFinished(storeOf(proxy.url).watch!(key, (head) => heads.push(head)));
    await eventually(async () => expect(await listeners()).toHaveLength(1));
    // No poll gets an answer.
    proxy.losesAnswer = (sent) => !sent.includes('listen');
    await storeOf(server.url, { listen }).append(key, commit(0));
    await eventually(() => expect(heads).toContain(1));
  });

  test('without LISTEN, commits and deletions arrive by polling', async () => {
    const [writer, heads] = [storeOf(), [] as unknown[]];
    onTestFinished(storeOf(server.url, { listen: false }).watch!(key, (head) => heads.push(head)));
    await writer.append(key, commit(0));
    await eventually(() => expect(heads.at(-1)).toBe(1));
    await writer.delete(key);
    await eventually(() => expect(heads.at(-1)).toBeUndefined());
    expect(await listeners()).toEqual([]);
  });

  test('where LISTEN succeeds but nothing arrives, as behind a pooler, polling keeps its pace', async () => {
    const proxy = await startProxy(server);
    proxy.deaf = true;
    // The occasional poll that backs up LISTEN never falls due.
    const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
    onTestFinished(() => clock.mockRestore());
    const [writer, heads] = [storeOf(), [] as unknown[]];
    onTestFinished(storeOf(proxy.url).watch!(key, (head) => heads.push(head)));
    await eventually(async () => expect(await listeners()).toHaveLength(1));
    for (const head of [1, 2, 3]) {
      await writer.append(key, commit(head - 1));
      await eventually(() => expect(heads).toContain(head));
    }
  });

  test('a session that is deleted and made again between two polls is seen afresh', async () => {
    const proxy = await startProxy(server);
    const session = replica().session('s');
    for (const input of ['One', 'Two']) await session.run(input);
    const frames: string[] = [];
    void (async () => {
      for await (const frame of replica({ url: proxy.url, listen: false }).session('s').watch())
        frames.push(JSON.stringify(frame));
    })().catch(() => {});
    await eventually(() => expect(frames.join()).toContain('Two'));
    proxy.refusing = true;
    proxy.dropAll();
    await session.delete();
    await session.run('Afresh');
    proxy.refusing = false;
    await eventually(() => expect(frames.join()).toContain('Afresh'));
  });

  test('a lost listener misses nothing, and listens again', async () => {
    const heads: unknown[] = [];
    onTestFinished(storeOf().watch!(key, (head) => heads.push(head)));
    await eventually(async () => expect(await listeners()).toHaveLength(1));
    await server.query('select pg_terminate_backend($1, 5000)', [(await listeners())[0]!.pid]);
    await storeOf().append(key, commit(0));
    await eventually(async () => expect([heads.at(-1), (await listeners()).length]).toEqual([1, 1]));
  });
});

describe('awkward text', () => {
  const AWKWARD = 'nul \0, halves \ud83d \ude00, break \n\r\u2028, {"a",NULL} \\x00 \' 😀';

  test('makes the round trip, with halves of characters replaced as in any store', async () => {
    const tools = { echo: spy('read', () => AWKWARD).tool };
    const model = fakeModel([{ call: 'echo', input: { text: AWKWARD } }, AWKWARD]);
    const first = replica({ model, tools });
    const actor = { id: 'ann', name: AWKWARD };
    await first.session('s', { context: AWKWARD }).run(AWKWARD, { id: '{"NULL", \\}', actor });
    await first.values('p').set('k', AWKWARD);
    const second = replica();
    expect(await second.session('s').messages()).toEqual(await first.session('s').messages());
    const again = await second.session('s').submit(AWKWARD, { id: '{"NULL", \\}', actor });
    expect(again.duplicate).toBe(true);
    expect((await again.result()).text).toContain('nul \0');
    expect([await second.values('p').get('k'), await second.values('p').keys('\0')]).toEqual([
      AWKWARD.toWellFormed(),
      [],
    ]);
  });

  test.each(['a\0', 'a\ud83d'])('is refused in the name %j, which Postgres would change', async (name) => {
    const harness = replica();
    expect(() => harness.session(name)).toThrow('session id');
    for (const options of [{ id: name }, { actor: { id: name } }])
      await expect(harness.session('s').submit('Hi', options)).rejects.toMatchObject({ code: 'invalid_options' });
  });

  test("a provider's call id can be anything", async () => {
    const model = fakeModel([{ call: 'pay', id: AWKWARD }, 'done']);
    const session = replica({ model, tools: { pay: spy('write').tool }, permissions: {} }).session('s');
    const { pending } = await session.run('Pay.');
    expect((await (await session.respond(pending[0]!.id, { approve: true })).result()).text).toBe('done');
  });

  test('long names fit, and those too long for an index are refused whole', async () => {
    // Three bytes each, in an order that doesn't compress.
    const name = (seed: number, length = 256) =>
      String.fromCharCode(...Array.from({ length }, (_, n) => 0x4e00 + (((n + seed) * 7919) ** 2 % 20_011)));
    const harness = replica({ name: name(0) }).tenant(name(1000));
    const turn = await harness.session(name(2000)).run('Hi', { id: name(3000, 512), actor: { id: name(4000) } });
    await harness.values('p').set(name(5000), 1);
    expect([turn.text, await harness.values('p').keys()]).toEqual(['done', [name(5000)]]);
    await expect(harness.session(name(6000, 512)).run('Hi')).rejects.toMatchObject({ code: 'store_failed' });
    expect((await harness.listSessions()).sessions).toHaveLength(1);
  });
});
