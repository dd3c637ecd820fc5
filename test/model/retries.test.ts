import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';

const run = (options) => open(options).session('s').run('go');

test('attempts include the first try, and pauses double with jitter', async () => {
  const model = fakeModel(() => providerError(500, 'Down'));
  const session = open({ model, retry: { attempts: 4, baseDelayMs: 8 } }).session('s');
  const delays = [];
  session.on('step.retried', ({ delayMs }) => delays.push(delayMs));
  await expect(session.run('go')).rejects.toThrow('failed 4 times: 500 Down');
  expect(delays.map((delay, index) => delay >= 4 << index && delay <= 8 << index)).toEqual([true, true, true]);
});

test.each([
  [providerError(529, 'Overloaded'), 2],
  [new TypeError('fetch failed'), 2],
  [providerError(400, 'Too many tokens, please wait'), 2],
  [providerError(429, 'Later', { 'Retry-After': '86400' }), 1],
  [providerError(401, 'Bad key'), 1],
  [providerError(404, 'No such model'), 1],
  [providerError(400, 'Your credit balance is too low'), 1],
])('%s falls back after %i tries', async (error, tries) => {
  const model = fakeModel(() => error);
  const fallbackModels = [fakeModel(['spare'], { modelId: 'spare' })];
  const { text } = await run({ model, fallbackModels, retry: { attempts: 2, baseDelayMs: 1 } });
  expect([text, model.requests.length]).toEqual(['spare', tries]);
});

test('a bad request does not fall back', async () => {
  const options = { model: fakeModel([providerError(400, 'Bad')]), fallbackModels: [fakeModel(['spare'])] };
  await expect(run(options)).rejects.toMatchObject({ code: 'model_failed' });
});

test('a cancel ends the pause before a retry', async () => {
  const session = open({ model: fakeModel([providerError(429, 'Wait', { 'retry-after': '100' })]) }).session('s');
  session.on('step.retried', () => session.cancel());
  expect((await session.run('go')).status).toBe('cancelled');
});

test('a request that never answers is aborted and tried again', async () => {
  const { turn, model } = await play({ retry: { idleTimeoutMs: 200, baseDelayMs: 1 } }, () => new Promise(() => {}));
  expect([turn.text, model.requests[0].abortSignal.aborted]).toEqual(['done', true]);
});

test('a slow tool and a slow approval do not trip the idle deadline', async () => {
  const slowly = (value) => () => new Promise((resolve) => setTimeout(resolve, 400, value));
  const tools = { slow: spy('write', slowly('ok')).tool };
  const options = { tools, onApproval: slowly({ approve: true }), retry: { attempts: 1, idleTimeoutMs: 250 } };
  expect((await play(options, call('slow'))).results).toEqual(['ok']);
});

test.each([0, -5, NaN, 1e12])('a reported usage of %d gives way to an estimate', async (count) => {
  const { turn } = await play({}, ['Hi', { finish: 'stop', inputTokens: count, outputTokens: count }]);
  for (const tokens of [turn.usage.inputTokens, turn.usage.outputTokens]) expect(tokens > 0 && tokens < 100).toBe(true);
});

test('settings reach the model, within its known output limit', async () => {
  const modelSettings = { temperature: 0.2, maxOutputTokens: 9000 };
  const { model } = await play({ modelSettings, modelInfo: () => ({ maxOutput: 500 }) });
  expect(model.requests[0]).toMatchObject({ temperature: 0.2, maxOutputTokens: 500 });
});

test.each([
  [{ tools: false }, "can't call tools"],
  [{ window: 'big' }, 'window'],
])('modelInfo of %j fails before any request', async (info, cause) => {
  const model = fakeModel([]);
  await expect(run({ model, modelInfo: () => info, tools: { look: spy('read').tool } })).rejects.toThrow(cause);
  expect(model.requests).toEqual([]);
});

test('an overflow is compacted, and the step tried again', async () => {
  const model = fakeModel(['word '.repeat(5000), providerError(400, 'prompt is too long'), 'done']);
  const summaryModel = fakeModel(() => 'We spoke of words.', { modelId: 'summary' });
  const session = open({ model, contextStrategy: { summaryModel } }).session('s');
  await session.run('first');
  expect((await session.run('second')).text).toBe('done');
  expect(model.requests[2].inputs.join()).toContain('We spoke of words.');
});

test('a count far from the estimate starts no compaction', async () => {
  const model = fakeModel(() => ['Hi', { finish: 'stop', inputTokens: 5_000_000 }]);
  const session = open({ model, modelInfo: () => ({ window: 100_000 }) }).session('s');
  await session.run('word '.repeat(1000));
  await session.run('again');
  expect(model.requests).toHaveLength(2);
});
