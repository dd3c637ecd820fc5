import { memoryStore } from 'turnkeep';
import { expect, test, vi } from 'vitest';
import { spy } from '../support/kit.js';
import { desk, failure, logOf, until } from '../support/sessions.js';

const ids = async (harness) => (await harness.listSessions()).sessions.map(({ id }) => id);

test('tenants and harness names never see each other', async () => {
  const { harness, store } = desk();
  const heard = [];
  harness.tenant('b').on('*', (event) => heard.push(event));
  await harness.tenant('a').session('s').run('secret');
  for (const other of [harness, harness.tenant('b'), desk({ store, name: 'other' }).harness.tenant('a')]) {
    expect(await ids(other)).toEqual([]);
    expect(await other.session('s').messages()).toEqual([]);
    await other.session('s').delete();
  }
  expect(await ids(harness.tenant('a'))).toEqual(['s']);
  expect(heard).toEqual([]);
  expect(() => harness.tenant(undefined)).toThrow('tenant name');
  expect(() => harness.tenant('a').tenant('b')).toThrow('confined');
});

test('a listing comes in pages, newest first, and retention takes only idle sessions', async () => {
  const { harness } = desk();
  for (const id of ['a', 'b', 'c']) await harness.session(id).run(id === 'b' ? 'pay x' : 'hi');
  const { sessions, cursor } = await harness.listSessions({ limit: 2 });
  expect(sessions).toMatchObject([
    { id: 'c', status: 'idle' },
    { id: 'b', status: 'waiting' },
  ]);
  expect(await harness.listSessions({ cursor })).toEqual({ sessions: [expect.objectContaining({ id: 'a' })] });
  expect(await harness.deleteSessions({ idleForMs: 3_600_000 })).toBe(0);
  expect(await harness.deleteSessions({ idleForMs: 0 })).toBe(2);
  expect(await ids(harness)).toEqual(['b']);
});

test('close rejects results, and recover resumes the turn and its queue in any tenant', async () => {
  const a = desk();
  const session = a.harness.tenant('t').session('s');
  const result = (await a.hold(session)).result().catch((error) => error);
  await session.submit('queued');
  const b = desk({ store: a.store });
  b.release();
  expect(await b.harness.recover()).toEqual([]);
  await Promise.all([a.harness.close(), a.harness.close()]);
  expect(await result).toMatchObject(failure('closed'));
  await expect(session.submit('late')).rejects.toMatchObject(failure('closed'));
  const results = await Promise.all((await b.harness.recover()).map((receipt) => receipt.result()));
  expect(results.map(({ text }) => text)).toEqual(['re: hold', 're: queued']);
});

test('close with drainMs lets a side effect finish', async () => {
  const gate = Promise.withResolvers();
  const pay = spy('write', () => gate.promise);
  const a = desk({ tools: { pay: pay.tool }, permissions: { mode: 'trust' } });
  await a.session.submit('pay x', { id: 'm' });
  await until(() => pay.runs.length);
  const closed = a.harness.close({ drainMs: 20_000 });
  gate.resolve('paid in time');
  await closed;
  expect((await desk({ store: a.store }).session.run('pay x', { id: 'm' })).text).toBe('result: paid in time');
});

test('delete stops the turn, and frees the id', async () => {
  const { session, hold, model } = desk();
  const result = (await hold()).result().catch((error) => error);
  await session.delete();
  expect(await result).toMatchObject(failure('not_found'));
  expect(model.requests[0].abortSignal.aborted).toBe(true);
  await session.run('anew');
  expect(model.requests.at(-1).inputs).toEqual(['anew']);
});

test("a deleted session's owner can't write into a new session of the same id", async () => {
  const a = desk({ store: { ...memoryStore(), watch: undefined } });
  const b = desk({ store: a.store });
  await a.hold();
  await b.session.delete();
  await b.hold(b.session, { id: 'new' });
  await a.session.view();
  expect(a.model.requests[0].abortSignal.aborted).toBe(true);
  a.release();
  b.release();
  await b.session.run('next');
  expect(await logOf(b.session, 'step.replied')).toHaveLength(2);
});

test('an owner whose lease has lapsed starts no call', async () => {
  const gate = Promise.withResolvers();
  const beforeTool = vi.fn(() => gate.promise);
  const [store, permissions] = [{ ...memoryStore(), watch: undefined }, { mode: 'trust' }];
  const a = desk({ store, permissions, hooks: { beforeTool } });
  const receipt = await a.session.submit('pay x', { id: 'm' });
  await until(() => beforeTool.mock.calls.length);
  await store.renew([{ harness: '', tenant: '', id: 's' }], 0);
  const b = desk({ store, permissions });
  await b.session.run('pay x', { id: 'm' });
  gate.resolve();
  expect((await receipt.result()).status).toBe('completed');
  expect([a.paid, b.paid]).toEqual([[], [{ to: 'x' }]]);
});

test('concurrency bounds running turns, and neither waiting nor cancelling needs a place', async () => {
  const { harness, hold, release, model } = desk({ concurrency: 1 });
  await harness.session('waits').run('pay x');
  await hold();
  const [kept, dropped] = await Promise.all(['kept', 'dropped'].map((id) => harness.session(id).submit(id)));
  await harness.session('dropped').cancel();
  expect((await dropped.result()).status).toBe('cancelled');
  expect(model.requests).toHaveLength(2);
  release();
  expect((await kept.result()).text).toBe('re: kept');
});

test('a closed harness reads nothing, so it never reopens its store', async () => {
  const { harness, session } = desk();
  await session.run('hi');
  await harness.close();
  for (const read of [() => session.view(), () => harness.listSessions(), () => logOf(session, 'turn.ended')])
    await expect(read()).rejects.toMatchObject(failure('closed'));
});

test('a tool that outlasts its deleted session leaves no blob behind', async () => {
  const [gate, ended] = [Promise.withResolvers(), Promise.withResolvers()];
  const slow = spy('read', (_, { blobs }) =>
    gate.promise.then(() => blobs.put(Buffer.from('private'))).finally(ended.resolve),
  );
  const { session, store } = desk({ tools: { slow: slow.tool } });
  await session.call('slow', {});
  await until(() => slow.runs.length);
  await session.delete();
  gate.resolve();
  await ended.promise;
  expect(await store.listValues({ harness: '', tenant: '', id: 's' }, '')).toEqual([]);
});

test('a submit that comes just before close is stored', async () => {
  const { harness, session, store } = desk();
  const submitted = session.submit('hi', { id: 'm' });
  await harness.close();
  await expect((await submitted).result()).rejects.toMatchObject(failure('closed'));
  const [receipt] = await desk({ store }).harness.recover();
  expect((await receipt.result()).text).toBe('re: hi');
});
