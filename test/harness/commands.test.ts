import { expect, test } from 'vitest';
import { desk, failure, logOf } from '../support/sessions.js';

test('one id gives one turn, from any harness, however many turns later', async () => {
  const a = desk();
  const b = desk({ store: a.store });
  const receipts = await Promise.all([a, b, a, b].map(({ session }) => session.submit('hi', { id: 'm' })));
  expect(receipts.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
  await a.session.run('later');
  expect(await b.session.run('hi', { id: 'm' })).toMatchObject({ turnId: 'm', text: 're: hi' });
  expect(a.model.requests.length + b.model.requests.length).toBe(2);
  await expect(b.session.submit('other', { id: 'm' })).rejects.toMatchObject(failure('command_conflict'));
});

test('queued input runs in order, and an interrupt goes first', async () => {
  const { session, hold, model } = desk();
  const held = await hold();
  const queued = await Promise.all(['a', 'b'].map((text) => session.submit(text)));
  expect((await session.view()).queue.map(({ text }) => text)).toEqual(['a', 'b']);
  await expect(session.submit('no', { whenBusy: 'reject' })).rejects.toMatchObject(failure('session_busy'));
  await session.submit('now', { whenBusy: 'interrupt' });
  await queued[1].result();
  expect((await held.result()).status).toBe('cancelled');
  expect(model.requests.at(-1).inputs.join(' ')).toBe('hold now a b');
});

test("steering joins the same actor's turn, and another actor's gets its own", async () => {
  const { session, hold, release, model } = desk();
  await hold(session, { id: 'first', actor: { id: 'a' } });
  const other = await session.submit('theirs', { id: 'other', whenBusy: 'steer', actor: { id: 'b' } });
  const own = await session.submit('mine', { whenBusy: 'steer', actor: { id: 'a' } });
  release();
  expect(await own.result()).toMatchObject({ turnId: 'first', text: 're: mine' });
  expect((await other.result()).turnId).toBe('other');
  expect(model.requests.at(-1).inputs.at(-1)).toContain('from {"id":"b"}');
});

test('ifRevision refuses a stale command, but not a duplicate', async () => {
  const { session } = desk();
  await session.run('one');
  const { revision: ifRevision } = await session.view();
  await session.run('two', { id: 'two', ifRevision });
  await expect(session.submit('three', { ifRevision })).rejects.toMatchObject(failure('stale_revision'));
  expect((await session.submit('two', { id: 'two', ifRevision })).duplicate).toBe(true);
});

test('the queue is bounded, and a cancelled input frees its place', async () => {
  const { session } = desk({ maxQueue: 1 });
  await session.run('pay x');
  await session.submit('a', { id: 'a' });
  await expect(session.submit('b')).rejects.toMatchObject(failure('queue_full'));
  await session.cancel({ turnId: 'a' });
  expect((await session.view()).queue).toEqual([]);
  expect((await session.submit('b')).duplicate).toBe(false);
});

test('a cancelled queued input never reaches the model, and the rest goes on', async () => {
  const { session, hold, model } = desk();
  await hold();
  const [dropped, kept] = [await session.submit('dropped'), await session.submit('kept')];
  await session.cancel({ turnId: dropped.commandId });
  await session.cancel();
  expect([(await dropped.result()).status, (await kept.result()).status]).toEqual(['cancelled', 'completed']);
  expect(model.requests.at(-1).inputs.join()).not.toContain('dropped');
});

test.each([['  '], [42], [[{ type: 'file', data: 'aGk=' }]]])('the input %j is refused unstored', async (input) => {
  const { session, harness } = desk();
  await expect(session.submit(input)).rejects.toMatchObject(failure('invalid_input'));
  expect((await harness.listSessions()).sessions).toEqual([]);
});

test('context is stored, so that another harness builds the same agent', async () => {
  const a = desk();
  await a.harness.session('s', { context: { team: 'red' } }).run('one');
  const b = desk({ store: a.store, instructions: ({ context }) => context.team });
  await b.session.run('two');
  await b.harness.session('s', { context: { team: 'blue' } }).run('three');
  expect(b.model.requests.map(({ instructions }) => instructions)).toEqual(['red', 'blue']);
});

test.each([
  ['admin', 'guest'],
  ['guest', 'guest'],
])('input queued as %s and an interrupt as %s each run with their own context', async (queuedAs, interruptAs) => {
  const { harness, hold, model } = desk({ instructions: ({ context }) => context });
  const as = (context) => harness.session('s', { context });
  await hold(as('admin'));
  const queued = await as(queuedAs).submit('queued');
  await as(interruptAs).submit('urgent', { whenBusy: 'interrupt' });
  await queued.result();
  expect(model.requests.map(({ instructions }) => instructions)).toEqual(['admin', interruptAs, queuedAs]);
});

test('with runTurns off, a harness only accepts and watches', async () => {
  const front = desk({ runTurns: false });
  const result = (await front.session.submit('hi')).result();
  expect(await logOf(front.session, 'lease.taken')).toEqual([]);
  await desk({ store: front.store }).harness.recover();
  expect((await result).text).toBe('re: hi');
  expect(front.model.requests).toEqual([]);
});

test('the result of a cancelled input behind a waiting turn is cancelled', async () => {
  const { session } = desk();
  await session.run('pay x');
  const queued = await session.submit('a');
  await session.cancel({ turnId: queued.commandId });
  expect((await queued.result()).status).toBe('cancelled');
});

test('an interrupt of input whose turn has not started is kept', async () => {
  const front = desk({ runTurns: false });
  const first = await front.session.submit('first');
  const urgent = await front.session.submit('urgent', { whenBusy: 'interrupt' });
  await desk({ store: front.store }).harness.recover();
  expect((await first.result()).status).toBe('cancelled');
  expect((await urgent.result()).text).toBe('re: urgent');
});
