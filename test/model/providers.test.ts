import { describe, expect, test } from 'vitest';
import { open, spy } from '../support/kit.js';
import { chat, claude, done, formats, gemini, refusal, wire } from './wire.js';

function start(provider, replies, options = {}) {
  const { model, bodies } = wire(provider, replies);
  const { tool: pay, runs } = spy('write');
  const session = open({ model, tools: { pay }, permissions: { mode: 'trust' }, ...options }).session('s');
  return { session, bodies, runs };
}

describe.each(formats)('%s', (provider, format) => {
  test('runs a call that arrives with a plain stop', async () => {
    const { session, runs } = start(provider, [format.reply([format.call('pay', '{"n":1}')]), done(format)]);
    expect(await session.run('go')).toMatchObject({ status: 'completed', text: 'done' });
    expect(runs).toEqual([{ n: 1 }]);
  });

  test('retries text that ends without a finish', async () => {
    const { session } = start(provider, [format.cut([format.text('The answer is')]), done(format)]);
    expect((await session.run('go')).text).toBe('done');
  });

  test('runs no side effect of a reply that ends without a finish', async () => {
    const { session, runs } = start(provider, [format.cut([format.call('pay')]), done(format)]);
    expect([(await session.run('go')).text, runs]).toEqual(['done', []]);
  });

  test('retries a 503, and takes a 400 as final', async () => {
    const errors = [503, 400].map((code) => refusal(code, { message: `Broken ${code}`, code, status: 'ERROR' }));
    const { session, bodies } = start(provider, errors);
    await expect(session.run('go')).rejects.toMatchObject({
      code: 'model_failed',
      message: expect.stringContaining('Broken 400'),
    });
    expect(bodies).toHaveLength(2);
  });
});

test('a call with an unknown finish reason runs, and empty arguments read as {}', async () => {
  const { session, runs } = start('compatible', [chat.reply([chat.call('pay', '')], 'eos'), done(chat)]);
  await session.run('go');
  expect(runs).toEqual([{}]);
});

test.each([
  ['anthropic', claude, claude.reply([claude.call('pay'), claude.call('pay', '{"n":', 'b')], 'max_tokens')],
  ['chat', chat, chat.reply([chat.call('pay'), chat.call('pay', '{"n":', 'b', 1)], 'length')],
])('%s: the output limit inside arguments runs no call of that reply', async (provider, format, cut) => {
  const { session, runs, bodies } = start(provider, [cut, done(format)]);
  expect([(await session.run('go')).text, runs]).toEqual(['done', []]);
  expect(JSON.stringify(bodies[1].messages)).toContain('cut off');
});

test('an overload inside a 200 stream retries, and listeners are told to drop the text', async () => {
  const overload = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
  const { session, bodies } = start('anthropic', [[...claude.cut([claude.text('half')]), overload], done(claude)]);
  const seen = [];
  session.on('text.delta', ({ text }) => seen.push(text));
  session.on('step.retried', () => seen.push('drop'));
  await session.run('go');
  expect(seen).toEqual(['half', 'drop', 'done']);
  expect(bodies[1]).toEqual(bodies[0]);
});

test.each([
  ['anthropic', claude.reply([claude.text('No')], 'refusal')],
  ['chat', chat.reply([chat.text('No')], 'content_filter')],
  ['google', gemini.reply([gemini.text('No')], 'SAFETY')],
  ['chat', refusal(429, { message: 'No credit.', type: 'insufficient_quota', code: 'insufficient_quota' })],
])('%s: a refusal or an empty account fails without a retry (%#)', async (provider, reply) => {
  const { session, bodies } = start(provider, [reply]);
  await expect(session.run('go')).rejects.toMatchObject({ code: 'model_failed' });
  expect(bodies).toHaveLength(1);
});

test.each([
  [{ 'retry-after': '0.05' }, 50],
  [{ 'retry-after-ms': '30' }, 30],
  [{ 'retry-after': 'soon' }, 1],
])('a 429 with %j pauses %i ms', async (headers, delayMs) => {
  const { session } = start('chat', [refusal(429, { message: 'Slow down.' }, headers), done(chat)]);
  const delays = [];
  session.on('step.retried', (event) => delays.push(event.delayMs));
  await session.run('go');
  expect(delays).toEqual([delayMs]);
});

test('a stream that only pings meets the idle deadline', async () => {
  const send = (stream, event) => stream.enqueue(Buffer.from(`data: ${JSON.stringify(event)}\n\n`));
  let timer;
  const pings = new ReadableStream({
    start(stream) {
      send(stream, claude.cut([])[0]);
      timer = setInterval(() => send(stream, { type: 'ping' }), 5).unref();
    },
    cancel: () => clearInterval(timer),
  });
  const { session } = start('anthropic', [new Response(pings)], { retry: { attempts: 1, idleTimeoutMs: 100 } });
  await expect(session.run('go')).rejects.toThrow('no content for 100 ms');
});

test('absent usage is estimated', async () => {
  const { usage } = await start('compatible', [done(chat)]).session.run('word '.repeat(1000));
  expect(usage.inputTokens).toBeGreaterThan(800);
  expect(usage.outputTokens).toBeGreaterThan(0);
});

test('Anthropic gets cache marks, and a known model is priced with its cache reads', async () => {
  const usage = { input_tokens: 1000, cache_read_input_tokens: 9000 };
  const { session, bodies } = start('anthropic', [claude.reply([claude.text('Hi')], 'end_turn', usage)], {
    instructions: 'Be brief.',
  });
  const turn = await session.run('go');
  const mark = { cache_control: { type: 'ephemeral' } };
  expect(bodies[0]).toMatchObject({ system: [mark], messages: [{ content: [mark] }] });
  expect(turn.usage).toMatchObject({ inputTokens: 10_000, cachedTokens: 9000, outputTokens: 5 });
  expect(turn.usage.costUsd).toBeCloseTo((1000 * 3 + 9000 * 0.3 + 5 * 15) / 1e6, 8);
});

describe('context overflow', () => {
  const fail = (status, error) =>
    start('compatible', [refusal(status, error)], { retry: { attempts: 1 } }).session.run('go');

  test.each([
    [400, { message: 'prompt is too long: 210000 tokens > 200000 maximum' }],
    [400, { message: 'input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000' }],
    [413, { message: 'Too big.', type: 'request_too_large' }],
    [400, { message: 'Input is too long for requested model.' }],
    [400, { message: 'Invalid.', code: 'context_length_exceeded' }],
    [400, { message: "This model's maximum context length is 128000 tokens." }],
    [400, { message: 'Your input exceeds the context window of this model.' }],
    [400, { message: 'The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).' }],
    [400, { message: 'Range of input length should be [1, 129024]' }],
    [500, { message: 'prompt too long; exceeded max context length by 40 tokens' }],
    [400, { message: 'the request exceeds the available context size' }],
    [400, { message: 'Invalid.', code: '1261' }],
    [400, { message: 'Invalid.', code: 1261 }],
    [400, { message: "This model's maximum prompt length is 131072" }],
    [400, { message: 'Your request exceeded model token limit: 262144' }],
  ])('is recognised in %i %j', (status, error) =>
    expect(fail(status, error)).rejects.toMatchObject({ code: 'context_overflow' }),
  );

  test.each([
    [400, 'Too many tokens, please wait before trying again.'],
    [429, 'Request too large for gpt-4o on tokens per min (TPM): Limit 30000'],
    [413, 'Request too large for this model on tokens per minute'],
  ])('is not read into %i %s', (status, message) =>
    expect(fail(status, { message })).rejects.toMatchObject({ code: 'model_failed' }),
  );
});
