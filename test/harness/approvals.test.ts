import { afterEach, expect, test, vi } from 'vitest';
import { call, play, spy } from '../support/kit.js';
import { desk, failure, logOf } from '../support/sessions.js';

afterEach(() => vi.useRealTimers());
const answer = async (session, { id }, said) => (await session.respond(id, said)).result();

test('typing instead of answering queues behind the approval', async () => {
  const { session, paid } = desk();
  const { pending } = await session.run('pay x');
  const typed = await session.submit('hello');
  expect(await typed.result()).toMatchObject({ status: 'waiting', pending });
  await answer(session, pending[0], { approve: true });
  expect((await typed.result()).text).toBe('re: hello');
  expect(paid).toEqual([{ to: 'x' }]);
});

test.each(['interrupt', 'steer'])('%s settles a pending call as not run', async (whenBusy) => {
  const { session, paid, model } = desk();
  const { pending } = await session.run('pay x');
  expect((await session.run('stop', { whenBusy })).text).toBe('re: stop');
  expect(model.requests.at(-1).results[0]).toContain('Not run');
  await expect(session.respond(pending[0].id, { approve: true })).rejects.toMatchObject(failure('request_settled'));
  expect(paid).toEqual([]);
});

test('of two answers at once, one wins and is on record', async () => {
  const a = desk();
  const b = desk({ store: a.store });
  const { pending } = await a.session.run('pay x');
  const outcomes = await Promise.allSettled(
    [a, b].map(({ session }, n) => answer(session, pending[0], { approve: true, actor: { id: `p${n}` } })),
  );
  expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['request_settled', undefined]);
  expect([...a.paid, ...b.paid]).toHaveLength(1);
  const [{ answer: winner }] = await logOf(a.session, 'request.answered');
  expect((await b.session.respond(pending[0].id, winner)).duplicate).toBe(true);
});

test('parallel approvals have their own ids, and take answers in any order', async () => {
  const { session, paid } = desk();
  const { pending } = await session.run('pay x y z');
  await answer(session, pending[2], { approve: true });
  await answer(session, pending[1], { approve: false });
  expect((await answer(session, pending[0], { approve: true })).status).toBe('completed');
  expect(paid).toEqual([{ to: 'x' }, { to: 'z' }]);
});

test('an unknown request or an unfit answer is refused', async () => {
  const { session } = desk();
  const { pending } = await session.run('pay x');
  await expect(session.respond('nope', { approve: true })).rejects.toMatchObject(failure('not_found'));
  await expect(session.respond(pending[0].id, { value: 'yes' })).rejects.toMatchObject(failure('invalid_input'));
});

test('remember holds for that actor, target and session', async () => {
  const { session, harness } = desk();
  const status = async (handle, input, id) => {
    const { status } = await (await handle.call('pay', { to: input }, { actor: { id } })).result();
    return handle.cancel().then(() => status);
  };
  const { pending } = await session.run('pay x', { actor: { id: 'a' } });
  await answer(session, pending[0], { approve: true, remember: true });
  expect(await status(session, 'x', 'a')).toBe('completed');
  expect(await status(session, 'y', 'a')).toBe('waiting');
  expect(await status(session, 'x', 'b')).toBe('waiting');
  expect(await status(harness.session('other'), 'x', 'a')).toBe('waiting');
});

test('an expired request counts as declined', async () => {
  const { session, paid } = desk({ requestTtlMs: 60_000 });
  const { pending } = await session.run('pay x', { id: 'm' });
  vi.setSystemTime(Date.now() + 61_000);
  await expect(session.respond(pending[0].id, { approve: true })).rejects.toMatchObject(
    failure('request_settled', 'expired'),
  );
  expect((await session.run('pay x', { id: 'm' })).status).toBe('completed');
  expect(paid).toEqual([]);
});

test('onApproval answers in place, and one that throws declines', async () => {
  const onApproval = ({ input }) => (input.to === 'x' ? { approve: true } : Promise.reject(new Error('offline')));
  const { session, paid } = desk({ onApproval });
  expect((await session.run('pay x y')).text).toContain('offline');
  expect(paid).toEqual([{ to: 'x' }]);
});

test('a guard that throws denies, and a stop hook is capped', async () => {
  const { session, paid } = desk({
    permissions: { mode: 'trust' },
    hooks: { beforeTool: () => Promise.reject(new Error('broken')), beforeStop: () => ({ continue: 'more' }) },
  });
  expect(await session.run('pay x')).toMatchObject({ status: 'limit', limit: 'loop' });
  expect(paid).toEqual([]);
});

test('ctx.wait outlives its harness', async () => {
  const ask = spy('read', async (_, { wait }) => (await wait('city', { kind: 'question', input: 'Where?' })).value);
  const { store } = desk();
  const options = { store, tools: { ask: ask.tool } };
  const { turn, harness } = await play(options, call('ask'));
  await harness.close();
  expect((await answer(desk(options).session, turn.pending[0], { value: 'Oslo' })).text).toBe('result: Oslo');
  expect(ask.runs).toHaveLength(2);
});
