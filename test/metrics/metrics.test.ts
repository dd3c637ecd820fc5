import { subagents } from 'turnkeep/agents';
import { exportJsonLines, metricsOf, timelineOf } from 'turnkeep/metrics';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, test, vi, onTestFinished } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';

const used = (finish, inputTokens, cachedTokens = 0) => ({ finish, inputTokens, outputTokens: 10, cachedTokens });
const broken = () => spy('read', () => Promise.reject(new Error('No luck.'))).tool;

test('metrics count steps, tool outcomes, failed requests, cache hits and cost', async () => {
  const { session, turn } = await play(
    {
      tools: { look: spy('read').tool, broken: broken(), pay: spy('write').tool },
      permissions: { deny: ['pay'] },
      modelInfo: () => ({ prices: { input: 1, output: 2 } }),
    },
    providerError(529, 'Overloaded'),
    [call('look'), call('look', { n: 2 }), call('broken'), call('pay'), used('tool-calls', 100)],
    ['Done.', used('stop', 300, 100)],
  );
  const metrics = await metricsOf(session);
  expect(metrics).toMatchObject({
    ...{ sessions: 1, turns: 1, steps: 2, failedRequests: 1, cacheHitRate: 0.25, usage: turn.usage },
    turnsByStatus: { completed: 1, failed: 0 },
    stepsPerTurn: { mean: 2, median: 2, p95: 2, max: 2 },
    tools: [
      { tool: 'look', calls: 2, ok: 2, successRate: 1 },
      { tool: 'broken', error: 1, successRate: 0 },
      { tool: 'pay', denied: 1 },
    ],
    series: [{ sessionId: 's', turnId: turn.turnId, steps: 2, calls: 4, failedCalls: 1 }],
  });
  expect(metrics.usage.costUsd).toBeGreaterThan(0);
  expect(metrics.tools[2]).not.toHaveProperty('successRate');
  expect(JSON.parse(JSON.stringify(metrics))).toStrictEqual(metrics);
});

test("a child's tokens count once, however the sessions are given", async () => {
  const { harness, session, turn } = await play(
    { plugins: [subagents()], tools: { look: spy('read').tool } },
    call('run_agent', { role: 'general', task: 'Look.' }),
    call('look'),
    'Seen.',
  );
  const child = harness.session((await timelineOf(session)).children[0]);
  for (const given of [session, [child, session], harness]) {
    expect(await metricsOf(given)).toMatchObject({ sessions: 1, turns: 1, steps: 4, usage: turn.usage });
  }
  expect((await metricsOf(harness)).tools.map(({ tool }) => tool)).toEqual(['run_agent', 'look']);
  expect(await metricsOf(child)).toMatchObject({ steps: 2, usage: (await child.view()).usage });
  expect((await metricsOf(session)).series).toMatchObject([{ steps: 2, childSteps: 2 }]);
});

test('a rewound turn leaves the timeline but stays spent, and a fork spends nothing on what it inherits', async () => {
  const harness = open({ model: fakeModel(() => ['Yes.', used('stop', 50)]) });
  const session = harness.session('s');
  for (const id of ['a', 'b', 'c']) await session.run(id, { id });
  await session.rewind({ beforeTurn: 'b' });
  await session.run('d', { id: 'd' });
  const fork = await session.fork();
  await fork.run('e', { id: 'e' });
  const ids = async (...given) => (await timelineOf(...given)).turns.map(({ turnId }) => turnId).join('');
  expect([await ids(session), await ids(session, { rewound: true }), await ids(fork)]).toEqual(['ad', 'abcd', 'ade']);
  expect(await metricsOf(harness)).toMatchObject({ sessions: 2, turns: 5, usage: { inputTokens: 250 } });
});

test('a summary between turns is counted, with its tokens', async () => {
  const harness = open({ model: fakeModel(() => 'A long answer. '.repeat(200)) });
  const session = harness.session('s');
  for (const text of ['one', 'two']) await session.run(text);
  await session.compact();
  const { usage } = await session.view();
  expect(await metricsOf(session)).toMatchObject({ steps: 2, compactions: { summaries: 1 }, usage });
});

test('a timeline has each decision, who answered and how long that took, and leads to each request', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const { session, turn } = await play(
    { tools: { pay: spy('write', () => 'Paid.').tool }, permissions: { ask: ['pay'] } },
    [{ reasoning: 'Hm.' }, 'Paying.', call('pay', { sum: 5 })],
  );
  expect((await timelineOf(session)).turns).toMatchObject([
    { status: 'waiting', steps: [{ calls: [{ status: 'waiting' }] }] },
  ]);
  vi.setSystemTime(Date.now() + 60_000);
  const answer = { approve: true, actor: { id: 'u1' } };
  await (await session.respond(turn.pending[0].id, answer)).result();
  const [ended] = (await timelineOf(session)).turns;
  expect(ended).toMatchObject({ status: 'completed', text: 'done', inputs: [{ text: 'go' }], waitMs: 60_000 });
  expect(ended.steps[0]).toMatchObject({
    text: 'Paying.',
    reasoning: 'Hm.',
    calls: [{ input: { sum: 5 }, status: 'ok', output: 'Paid.', requests: [{ answer }] }],
  });
  expect(ended.steps[0].calls[0].decision.rule).toBeTruthy();
  expect((await session.requestAt(ended.steps[1].seq)).messages).toHaveLength(3);
});

test('a direct call is a step with no model, and a failed turn has its error', async () => {
  const session = open({
    model: fakeModel([providerError(401, 'Bad key')]),
    tools: { look: spy('read').tool },
  }).session('s');
  await (await session.call('look', {})).result();
  await session.run('go').catch(() => {});
  expect((await timelineOf(session)).turns).toMatchObject([
    { steps: [{ calls: [{ tool: 'look', status: 'ok' }] }] },
    { status: 'failed', error: { code: 'model_failed' }, steps: [{ finish: 'failed' }] },
  ]);
  expect(await metricsOf(session)).toMatchObject({ steps: 0, failedRequests: 1 });
});

test('the export has one line for each entry', async () => {
  const { session } = await play({}, 'Two\nlines.');
  const lines = await Array.fromAsync(exportJsonLines(session));
  expect(lines.every((line) => line.indexOf('\n') === line.length - 1)).toBe(true);
  const entries = await Array.fromAsync(session.entries());
  expect(lines.map((line) => JSON.parse(line))).toEqual(entries.map((entry) => ({ sessionId: 's', ...entry })));
});

test('an unknown session counts as nothing, and what is no session is refused', async () => {
  const session = open({ model: fakeModel([]) }).session('none');
  expect(await metricsOf([session])).toMatchObject({ sessions: 0, stepsPerTurn: { mean: 0, max: 0 } });
  await expect(metricsOf('s')).rejects.toMatchObject({ code: 'invalid_options' });
});
