import pg from 'pg';
import { postgresStore } from 'turnkeep/postgres';
import { expect, onTestFinished, test } from 'vitest';
import { spy } from '../support/kit.js';
import { callsThenDone, entryTypes, eventually, heldTool, useCluster } from './kit.ts';
import { startProxy } from './proxy.ts';

const cluster = await useCluster();
const { server, replica, worker } = cluster;
const count = (types: string[], type: string) => types.filter((each) => each === type).length;

test.each(['fast', 'immediate'] as const)(
  'a restart (%s) pauses a turn and a command, and loses neither',
  async (mode) => {
    const [held, model] = [heldTool(), callsThenDone('pay')];
    const { harness } = await worker({ model, tools: { pay: held.tool } });
    const turn = harness.session('s').run('Pay.');
    await held.started;
    await server.stop(mode);
    held.finish();
    const queued = harness.session('s').run('Thanks.');
    await server.start();
    expect([(await turn).text, (await queued).text, model.requests.at(-1)!.results]).toEqual(['done', 'done', ['ok']]);
    expect(held.runs).toHaveLength(1);
  },
);

test("a restart doesn't end the process through the host's pool, or fail on a Unix socket", async () => {
  const [{ home }] = (await server.query("select current_setting('unix_socket_directories') as home")) as [never];
  const pool = new pg.Pool({ host: home, port: server.port, user: 'postgres' });
  onTestFinished(() => pool.end());
  const session = replica({ store: postgresStore(pool, { schema: cluster.schema }) }).session('s');
  await session.run('One');
  await server.stop();
  const turn = session.run('Two');
  await server.start();
  expect((await turn).text).toBe('done');
});

test('after an outage longer than a lease, a live owner keeps its turn', async () => {
  const [ownerLine, rivalLine] = [await startProxy(server), await startProxy(server)];
  const [held, model] = [heldTool(), callsThenDone('pay')];
  const options = { model, tools: { pay: held.tool } };
  const session = replica({ ...options, url: ownerLine.url }).session('s');
  const rival = replica({ ...options, url: rivalLine.url }).session('s');
  const turn = session.run('Pay.');
  await held.started;
  await rival.view();
  ownerLine.refusing = true;
  ownerLine.dropAll();
  await cluster.lapseLeases();
  // The rival is the first to get through again.
  rivalLine.losesAnswer = () => rivalLine.lostAnswers < 3;
  expect(await rival.resume()).toBeUndefined();
  ownerLine.refusing = false;
  held.finish();
  await turn;
  expect(model.requests.at(-1)!.results).toEqual(['ok']);
});

test('every commit of a turn can lose its acknowledgement, and is still written once', async () => {
  const proxy = await startProxy(server);
  const seen = new Set<string>();
  proxy.losesAnswer = (sent) => {
    const seq = /"seq":(\d+)/.exec(sent)?.[1];
    return !!seq && !seen.has(seq) && !!seen.add(seq);
  };
  const pay = spy('write');
  const options = () => ({ model: callsThenDone('pay', 'pay'), tools: { pay: pay.tool } });
  const session = replica({ ...options(), url: proxy.url }).session('s');
  const receipt = await session.submit('Pay.');
  expect([receipt.duplicate, (await receipt.result()).text]).toEqual([false, 'done']);
  expect(pay.runs).toEqual([{ step: 0 }, { step: 1 }]);
  expect(proxy.lostAnswers).toBeGreaterThan(5);

  const healthy = replica(options()).session('healthy');
  await healthy.run('Pay.');
  await eventually(async () => expect(await entryTypes(session)).toEqual(await entryTypes(healthy)));
});

test('a refused commit whose answer was lost stays refused', async () => {
  const proxy = await startProxy(server);
  const store = replica({ url: proxy.url }).store;
  const append = (data: string) =>
    store.append(
      { harness: '', tenant: '', id: 's' },
      { uid: 'u', after: 0, entries: [{ data }], child: false, sync: true },
    );
  await append('"first"');
  proxy.losesAnswer = (sent) => sent.includes('second') && !proxy.lostAnswers;
  expect([await append('"second"'), proxy.lostAnswers]).toEqual([false, 1]);
});

test.each(['works', 'loses its answer', 'has a bad member'])(
  'in a shared statement that %s, each commit has its own fate',
  async (fault) => {
    const proxy = await startProxy(server);
    const { store } = replica({ url: proxy.url });
    const keyOf = (id: string) => ({ harness: '', tenant: '', id });
    const append = (id: string, after: number, data: string[], rest = {}) =>
      store.append(keyOf(id), {
        uid: 'u',
        after,
        entries: data.map((text) => ({ data: text })),
        child: false,
        sync: true,
        ...rest,
      });
    for (const id of 'abcd') await append(id, 0, ['0'], { status: 'active', leaseMs: 60_000 });
    proxy.losesAnswer = (sent) => fault === 'loses its answer' && sent.includes('locked') && !proxy.lostAnswers;
    const results = await Promise.all([
      append('a', 1, ['1', '2']),
      append('b', 1, [], { status: 'waiting', leaseMs: 0, entries: [{ data: '3', key: 'k' }] }),
      append('c', 1, ['4'], { uid: 'other' }),
      append('d', 2, [fault === 'has a bad member' ? '\0' : '5']).catch(() => false),
      append('missing', 1, ['6']),
    ]);
    expect([results, proxy.lostAnswers]).toEqual([
      [true, true, false, false, false],
      Number(fault === 'loses its answer'),
    ]);
    const pages = await Promise.all([...'abcd'].map(async (id) => (await store.read(keyOf(id), 0, 9))!));
    expect(pages.map(({ entries, record }) => [entries.join(''), record.status, record.leaseMs > 0])).toEqual([
      ['012', 'active', true],
      ['03', 'waiting', false],
      ['0', 'active', true],
      ['0', 'active', true],
    ]);
    expect(await store.find(keyOf('b'), 'k')).toEqual({ seq: 2, data: '3' });
  },
);

test('replicas that race with shared statements store each head once', async () => {
  const stores = [replica().store, replica().store, replica().store];
  const keys = Array.from({ length: 20 }, (_, n) => ({ harness: '', tenant: '', id: `${n}` }));
  const winners = keys.map(() => [] as string[]);
  for (let after = 0; after < 15; after++) {
    const attempts = stores.flatMap((store, n) =>
      (n % 2 ? keys.toReversed() : keys).map(async (key) => {
        const commit = { uid: 'u', after, entries: [{ data: `${n}` }], child: false, sync: true };
        if (await store.append(key, commit)) winners[Number(key.id)]!.push(`${n}`);
      }),
    );
    await Promise.all(attempts);
  }
  expect(await Promise.all(keys.map(async (key) => (await stores[0]!.read(key, 0, 99))!.entries))).toEqual(winners);
  expect(winners.flat()).toHaveLength(300);
});

test('turns go on while their connections keep dropping', async () => {
  const proxy = await startProxy(server);
  const pay = spy('write', () => (pay.runs.length % 4 || setImmediate(proxy.dropAll), 'ok'));
  const harness = replica({ url: proxy.url, model: callsThenDone('pay', 'pay', 'pay'), tools: { pay: pay.tool } });
  const sessions = Array.from({ length: 10 }, (_, n) => harness.session(`s${n}`));
  await Promise.all(sessions.map((session) => session.run('Pay.')));
  expect(pay.runs).toHaveLength(30);
  for (const session of sessions) expect(count(await entryTypes(session), 'input.accepted')).toBe(1);
});

test.each([true, false])('a replica that lost its lease aborts its tool (listen: %s)', async (listen) => {
  const [held, next, model] = [heldTool(), spy('write'), callsThenDone('pay', 'next')];
  const options = { model, tools: { pay: held.tool, next: next.tool }, listen };
  const turn = replica(options).session('s').run('Pay.');
  const signal = await held.started;
  await worker(options);
  // The owner may renew before the worker looks.
  await eventually(async () => (await cluster.lapseLeases(), expect(signal.aborted).toBe(true)));
  held.finish();
  expect((await turn).text).toBe('done');
  expect([held.runs.length, next.runs.length]).toEqual([1, 1]);
  expect(model.requests.at(-1)!.results[0]).toContain('unknown');
});

test('past outageMs a turn fails, and a worker finishes it when the database is back', async () => {
  const held = heldTool();
  const { harness } = await worker({ model: callsThenDone('pay'), tools: { pay: held.tool }, outageMs: 100 });
  const turn = harness.session('s').run('Pay.');
  await held.started;
  await server.stop();
  held.finish();
  await expect(turn).rejects.toMatchObject({ code: 'store_failed' });
  await server.start();
  await cluster.lapseLeases();
  await eventually(async () => expect(await cluster.statusOf('s')).toBe('idle'));
  expect(held.runs).toHaveLength(1);
});

test.each([0, 200])("closing with drainMs %d doesn't wait out an outage", async (drainMs) => {
  const held = heldTool();
  const { harness } = await worker({ model: callsThenDone('pay'), tools: { pay: held.tool } });
  const turn = harness.session('s').run('Pay.');
  await held.started;
  await server.stop();
  held.finish();
  const outcomes = Promise.allSettled([turn, harness.session('other').submit('Hi')]);
  await harness.close({ drainMs });
  expect((await outcomes).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
});

test('a replica that freezes while it deletes a session holds up no other for long', async () => {
  const pool = new pg.Pool({ connectionString: server.url });
  onTestFinished(() => pool.end());
  const [frozen, thaw] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  pool.on('connect', (client) => {
    const query = client.query.bind(client) as (...args: unknown[]) => unknown;
    client.query = ((...args: unknown[]) =>
      String(args[0]).startsWith('delete')
        ? (frozen.resolve(), thaw.promise.then(() => query(...args)))
        : query(...args)) as never;
  });
  const session = replica().session('s');
  await session.run('One');
  const deleted = replica({ store: postgresStore(pool, { schema: cluster.schema }) })
    .session('s')
    .delete();
  await frozen.promise;
  expect((await session.run('Two')).text).toBe('done');
  thaw.resolve();
  await deleted;
  expect(await cluster.statusOf('s')).toBeUndefined();
});
