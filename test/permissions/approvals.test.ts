import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';

const answer = async (session, { pending }, given) => (await session.respond(pending[0].id, given)).result();

test('the model reads the reason of a refusal, and the log says who gave it', async () => {
  const { tool: pay, runs } = spy();
  const { turn, session, model } = await play({ tools: { pay } }, call('pay'));
  await answer(session, turn, { approve: false, reason: 'Too much.', actor: { id: 'lead' } });
  expect([runs, model.requests[1].results]).toEqual([[], [expect.stringContaining('Too much.')]]);
  const entries = await Array.fromAsync(session.entries());
  expect(entries.find(({ type }) => type === 'request.answered').answer.actor).toEqual({ id: 'lead' });
});

test.each([
  ['the same actor and target', 's', 'a', 'eu', 'completed'],
  ['another target', 's', 'a', 'us', 'waiting'],
  ['another actor', 's', 'b', 'eu', 'waiting'],
  ['another session', 't', 'a', 'eu', 'waiting'],
])('a remembered approval, for %s', async (_, sessionId, id, to, status) => {
  const model = fakeModel([call('pay', { to: 'eu' }), 'done', call('pay', { to }), 'done']);
  const harness = open({ model, tools: { pay: spy('write', undefined, { targets: (input) => [input.to] }).tool } });
  const first = harness.session('s');
  await answer(first, await first.run('go', { actor: { id: 'a' } }), { approve: true, remember: true });
  expect((await harness.session(sessionId).run('again', { actor: { id } })).status).toBe(status);
});

test.each([
  ['moves', 'b', 'waiting'],
  ['moves under a deny rule', 'secret', 'completed'],
])('an approved call does not run when its target %s', async (_, moved, status) => {
  let target = 'a';
  const { tool: pay, runs } = spy('write', undefined, { prepare: () => ({ targets: [target] }) });
  const { turn, session } = await play({ tools: { pay }, permissions: { deny: ['pay(secret)'] } }, call('pay'));
  target = moved;
  expect([(await answer(session, turn, { approve: true })).status, runs]).toEqual([status, []]);
});

test('a call is judged again after an earlier call moves its target', async () => {
  let target = 'a';
  const tools = {
    move: spy('write', () => (target = 'secret')).tool,
    look: spy('read', undefined, { prepare: () => ({ targets: [target] }) }).tool,
  };
  const permissions = { mode: 'trust', deny: ['look(secret)'] };
  expect((await play({ tools, permissions }, [call('move'), call('look')])).statuses).toEqual(['ok', 'denied']);
});

test('a beforeTool hook judges the input that runs, after an earlier call changes its normal form', async () => {
  let real = 'link';
  const look = spy('read', undefined, { prepare: () => ({ input: { path: real } }) });
  const tools = { move: spy('write', () => (real = 'secret')).tool, look: look.tool };
  const hooks = { beforeTool: ({ input }) => (input.path === 'secret' ? { deny: 'Private.' } : undefined) };
  await play({ tools, hooks, permissions: { mode: 'trust' } }, [call('move'), call('look', { path: 'link' })]);
  expect(look.runs).toEqual([]);
});

test('an approved call whose tool has gone ends as not run', async () => {
  let tools = { pay: spy().tool };
  const { turn, session, model } = await play({ tools: () => tools }, call('pay'));
  tools = {};
  await answer(session, turn, { approve: true });
  expect(model.requests[1].results[0]).toMatch(/^Not run/);
});

test.each([
  ['onApproval approves', { onApproval: () => ({ approve: true }) }, 'ok'],
  ['onApproval throws', { onApproval: () => Promise.reject(new Error('Down')) }, 'denied'],
  ['onApproval gives no answer', { onApproval: () => undefined }, 'denied'],
  ['onApproval approves with a string', { onApproval: () => ({ approve: 'no' }) }, 'denied'],
  ['the request expires', { onApproval: () => new Promise(() => {}), requestTtlMs: 20 }, 'denied'],
  ['an onRequest hook approves', { hooks: { onRequest: () => ({ approve: true }) } }, 'ok'],
])('the turn goes on when %s', async (_, options, status) => {
  const { turn, statuses } = await play({ tools: { pay: spy().tool }, ...options }, call('pay'));
  expect([turn.status, statuses]).toEqual(['completed', [status]]);
});

test('a call whose targets never settle is not asked about without end', async () => {
  let [version, asked] = [0, 0];
  const pay = spy('write', undefined, { prepare: () => ({ targets: [`v${version++}`] }) }).tool;
  await play({ tools: { pay }, onApproval: () => ({ approve: ++asked < 100 }) }, call('pay'));
  expect(asked).toBeLessThan(100);
});
