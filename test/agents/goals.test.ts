import { join } from 'node:path';
import { goalOf, goals, subagents } from 'turnkeep/agents';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, folder, open, spy } from '../support/kit.ts';
import { background, cast, costing, gate, until, untilPending, untilReported } from './cast.ts';

function start(model, options, rest = {}) {
  const harness = open({ model, plugins: [goals(options), subagents()], ...rest });
  const session = harness.session('s');
  return { harness, session, goal: goalOf(session) };
}
const pursue = async ({ goal }, budget) => (await goal.set({ objective: 'go', budget }), goal.result());
const counting = () => cast({ go: ({ step }) => costing(100, `try ${step}`) });
const verdict = (result) => call('submit_result', { result });

test('a goal starts turns until it is met, and passes on the feedback', async () => {
  const model = counting();
  const verify = ({ text }) => ({ met: text === 'try 2', feedback: `saw ${text}` });
  expect(await pursue(start(model, { verify }))).toMatchObject({ status: 'met', spent: { turns: 3, tokens: 303 } });
  expect(model.requests[2].inputs.at(-1)).toContain('saw try 1');
});

test.each([
  [{ turns: 2 }, 2],
  [{ tokens: 250 }, 3],
  [undefined, 20],
])('a budget of %o ends it after %i turns, and a larger one resumes it', async (budget, turns) => {
  const model = counting();
  const run = start(model, { verify: () => false });
  expect((await pursue(run, budget)).status).toBe('out_of_budget');
  expect((await run.goal.resume()).status).toBe('out_of_budget');
  expect(model.requests).toHaveLength(turns);
  await run.goal.resume({ turns: turns + 1, tokens: 1e6 });
  expect((await run.goal.result()).spent.turns).toBe(turns + 1);
});

test("a large budget doesn't lift the harness's limit on a turn", async () => {
  const model = cast({ go: ({ step }) => costing(400, call('see', { step })) });
  const run = start(model, { verify: () => false }, { tools: { see: spy('read').tool }, limits: { tokens: 1000 } });
  await pursue(run, { turns: 1, tokens: 10_000 });
  expect(model.requests).toHaveLength(3);
});

test('a cost budget on a model with no price leaves no active goal behind', async () => {
  const run = start(counting(), { verify: () => false });
  await run.goal.set({ objective: 'go', budget: { costUsd: 1 } }).catch(() => {});
  expect(await run.goal.result()).toMatchObject({ status: 'blocked', reason: expect.stringContaining('price') });
});

test.each([
  ['throws', () => ({ verify: () => Promise.reject(new Error('no disk')) }), 'no disk'],
  ['returns nonsense', () => ({ verify: () => 'yes' }), 'must return'],
  ['hangs', () => ({ verify: () => new Promise(() => {}), verifyTimeoutMs: 20 }), '20 ms'],
  ['is no command', () => ({ verify: { command: 'no-such-command', root: folder() } }), 'could not be run'],
  [
    'is a command that hangs',
    () => ({ verify: { command: 'sleep 60', root: folder() }, verifyTimeoutMs: 50 }),
    '50 ms',
  ],
  ['is a model that fails', () => ({ verify: { model: fakeModel([providerError(400, 'gone')]) } }), 'gone'],
  ['is a model with no verdict', () => ({ verify: { model: fakeModel(() => 'Looks met!') } }), 'broke'],
])('a verifier that %s ends the goal as unverified', async (_, options, reason) => {
  const model = counting();
  expect(await pursue(start(model, options()))).toMatchObject({
    status: 'unverified',
    reason: expect.stringContaining(reason),
  });
  expect(model.requests).toHaveLength(1);
});

test("a command's output goes to the model until it exits with 0", async () => {
  const model = counting();
  const verify = { command: 'test -f seen || { touch seen; echo 1 failing; exit 1; }', root: folder() };
  expect((await pursue(start(model, { verify }))).status).toBe('met');
  expect(model.requests[1].inputs[1]).toContain('exited with 1.\n1 failing');
});

test("a model verifier can't write, needs no second slot, and counts against the budget", async () => {
  const pay = spy('write');
  const judge = fakeModel(
    [call('pay'), verdict({ met: false, feedback: 'no docs' }), verdict({ met: true })].map((reply) =>
      costing(1, reply),
    ),
  );
  const rest = { tools: { pay: pay.tool }, permissions: { mode: 'trust' }, concurrency: 1 };
  expect(await pursue(start(counting(), { verify: { model: judge } }, rest))).toMatchObject({
    status: 'met',
    spent: { turns: 2, tokens: 208 },
  });
  expect(pay.runs).toEqual([]);
});

test('the model can report that it is blocked, and that turn counts', async () => {
  const model = cast({ go: [call('report_blocked', { reason: 'No key.' })] });
  const run = start(model, { verify: () => true });
  expect(await pursue(run)).toMatchObject({ status: 'blocked', reason: 'No key.' });
  await until(async () => expect(await run.goal.get()).toMatchObject({ status: 'blocked', spent: { turns: 1 } }));
});

test('a failed turn blocks the goal', async () => {
  const run = start(cast({ go: providerError(401, 'bad key') }), { verify: () => true });
  expect(await pursue(run)).toMatchObject({ status: 'blocked', reason: expect.stringContaining('bad key') });
});

test.each(['turn', 'check'])("user input that comes during a %s goes before the goal's next turn", async (moment) => {
  let sent;
  const send = async (now) => now === moment && (await (sent ??= run.session.submit('a question')));
  const model = cast({ go: async ({ step }) => (await send('turn'), `try ${step}`) });
  const run = start(model, { verify: async ({ text }) => (await send('check'), text === 'try 2') });
  expect(await pursue(run)).toMatchObject({ status: 'met', spent: { turns: 2 } });
  expect(model.requests.at(-1).inputs).toEqual(['go', 'a question', expect.stringContaining('not met yet')]);
});

test.each([
  ['pause', ({ goal }) => goal.pause()],
  ['cancel', ({ session }) => session.cancel()],
])('%s pauses the goal until it is resumed', async (_, stop) => {
  const { tool, entered, open } = gate();
  const run = start(cast({ go: [call('tool')] }), { verify: () => true }, { tools: { tool } });
  await run.goal.set({ objective: 'go' });
  await entered;
  await stop(run);
  open();
  await until(async () => expect(await run.goal.get()).toMatchObject({ status: 'paused', spent: { turns: 1 } }));
  await run.goal.resume();
  expect(await run.goal.result()).toMatchObject({ status: 'met', spent: { turns: 2 } });
});

test('a goal waits for an approval across a restart, with the authority of whoever set it', async () => {
  const [path, actors] = [join(folder(), 'db'), []];
  const pay = spy('write', (_, { actor }) => actors.push(actor.id));
  const boot = () =>
    start(
      cast({ go: ['first', call('pay')] }),
      { verify: () => actors.length > 0 },
      { tools: { pay: pay.tool }, store: sqliteStore(path) },
    );
  const first = boot();
  await first.goal.set({ objective: 'go' }, { actor: { id: 'ann' } });
  expect((await first.goal.result()).status).toBe('active');
  await first.harness.close();
  const { session, goal } = boot();
  await session.respond((await session.view()).pending[0].id, { approve: true });
  expect([(await goal.result()).status, actors]).toEqual(['met', ['ann']]);
});

test("a goal waits for a background child's report instead of using up its turns", async () => {
  const pay = spy('write');
  const model = cast({ go: [background('a')], a: [call('pay')] });
  const { goal, session } = start(model, { verify: () => pay.runs.length > 0 }, { tools: { pay: pay.tool } });
  await goal.set({ objective: 'go', budget: { turns: 1 } });
  const [request] = await untilPending(session);
  await until(async () => expect((await goal.get()).spent.turns).toBe(1));
  expect((await goal.result()).status).toBe('active');
  await session.respond(request.id, { approve: true });
  await until(async () => expect((await session.view()).pending).toEqual([]));
  expect(await goal.result()).toMatchObject({ status: 'met', spent: { turns: 1 } });
});

test('the same id sets a goal once, also after it was cleared', async () => {
  const model = counting();
  const { goal } = start(model, { verify: () => true });
  const set = async (objective) => (await goal.set({ id: 'g', objective }), goal.result());
  await set('go');
  expect((await set('go')).status).toBe('met');
  await expect(set('other')).rejects.toMatchObject({ code: 'command_conflict' });
  await goal.clear();
  await expect(set('go')).rejects.toMatchObject({ code: 'command_conflict' });
  expect([await goal.get(), model.requests.length]).toEqual([undefined, 1]);
});

test("a background child's usage between turns counts against the budget", async () => {
  const { tool, open } = gate();
  const model = cast({ go: [background('a')], a: [call('tool'), costing(50_000, 'ok')] });
  const { goal } = start(model, { verify: () => false }, { tools: { tool } });
  await goal.set({ objective: 'go', budget: { tokens: 40_000 } });
  await until(async () => expect((await goal.get()).spent.turns).toBe(1));
  open();
  expect(await goal.result()).toMatchObject({ status: 'out_of_budget', spent: { turns: 1 } });
});

test('a goal goes on after a rewind', async () => {
  const run = start(counting(), { verify: ({ text }) => text === 'try 2' });
  const turns = [];
  run.session.on('turn.started', ({ turnId }) => turns.push(turnId));
  await pursue(run);
  await run.session.rewind({ beforeTurn: turns[1] });
  await run.goal.pause();
  await run.goal.resume();
  expect((await run.goal.result()).status).toBe('met');
  expect(turns).toHaveLength(5);
});

test.each([
  ['fork', (session, [first]) => session.fork({ afterTurn: first })],
  ['rewind', async (session, [, second]) => (await session.rewind({ beforeTurn: second }), session)],
])("after a %s, a goal doesn't wait for a report that will never come", async (_, goBack) => {
  const { tool, open } = gate();
  const { session } = start(
    cast({ go: [background('a')], a: [call('tool')] }),
    { verify: () => true },
    { tools: { tool } },
  );
  const turns = [];
  session.on('turn.started', ({ turnId }) => turns.push(turnId));
  await session.run('go');
  open();
  await untilReported(session);
  // A rewind needs the session to be at rest.
  const goal = goalOf(await until(() => goBack(session, turns)));
  expect((await pursue({ goal })).status).toBe('met');
});

test('bad input is named', async () => {
  const { goal } = start(counting(), {});
  await expect(goal.set({ objective: ' ' })).rejects.toThrow('empty');
  await expect(goal.set({ objective: 'go', budget: { turn: 1 } })).rejects.toThrow('turn');
  await expect(goal.pause()).rejects.toMatchObject({ code: 'not_found' });
  expect(() => goals({ verify: { command: 'npm test' } })).toThrow('root');
});
