import { memoryStore } from 'turnkeep';
import { crashTest, fakeModel, providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';
import { chat, claude, done, gemini, refusal, responses, wire } from './wire.js';

const look = spy('read').tool;
const never = () => new Promise(() => {});
const signed = claude.reply([claude.thinking('Hmm.', 'SIGNED'), claude.call('look')], 'tool_use');
const image = (bytes) => ({ type: 'image', image: new Uint8Array(bytes), mediaType: 'image/png' });
const run = (model, store = undefined) => open({ model, store, tools: { look } }).session('s').run('go');

test('a cancel gives each call one result, and tells unknown from not run', async () => {
  const model = fakeModel([[call('pay'), call('pay', { n: 2 })], 'done']);
  const pay = spy('write', () => (void session.cancel(), never()));
  const session = open({ model, tools: { pay: pay.tool }, permissions: { mode: 'trust' } }).session('s');
  expect((await session.run('go')).status).toBe('cancelled');
  await session.run('again');
  expect(model.requests[1].results).toEqual([expect.stringContaining('unknown'), expect.stringContaining('Not run')]);
});

test('a cancel keeps partial text and usage, and drops unfinished reasoning', async () => {
  const thinking = { type: 'reasoning-delta', id: 'r', delta: 'Unfinished' };
  const model = fakeModel([[thinking, 'Half', { delayMs: 60_000 }], 'done']);
  const session = open({ model }).session('s');
  const stop = session.on('text.delta', () => (stop(), session.cancel()));
  const turn = await session.run('go');
  expect(turn).toMatchObject({ status: 'cancelled', text: 'Half' });
  expect(turn.usage.outputTokens).toBeGreaterThan(0);
  await session.run('again');
  expect(model.requests[1].prompt[1].content).toEqual([{ type: 'text', text: 'Half' }]);
});

test('blank text beside a call is not replayed', async () => {
  const { model, bodies } = wire('anthropic', [claude.reply([claude.text('\n'), claude.call('look')]), done(claude)]);
  await run(model);
  expect(bodies[1].messages[1].content.map(({ type }) => type)).toEqual(['tool_use']);
});

test('a reused call id runs each call under an id of its own', async () => {
  const { tool, runs } = spy('read');
  const same = (n) => call('tool', { n }, 'call_0');
  const { model } = await play({ tools: { tool } }, [same(1), same(2)], same(3));
  expect(runs).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
  model.assertDone();
});

test.each([
  ['chat', chat, undefined, /^.{1,40}$/],
  ['anthropic', claude, undefined, /^[\w-]+$/],
  ['compatible', chat, 'mistral-large', /^[a-zA-Z\d]{9}$/],
])('%s gets legal, stable ids for the calls of another provider', async (provider, format, modelId, legal) => {
  const { model, bodies } = wire(provider, [done(format), done(format)], modelId);
  const session = open({ model }).session('s');
  const part = { toolCallId: `call|${'x'.repeat(450)}`, toolName: 'look' };
  await session.append([
    { role: 'user', content: 'Look.' },
    { role: 'assistant', content: [{ type: 'tool-call', ...part, input: {} }] },
    { role: 'tool', content: [{ type: 'tool-result', ...part, output: { type: 'text', value: 'ok' } }] },
  ]);
  await session.run('one');
  await session.run('two');
  const ids = [...JSON.stringify(bodies).matchAll(/"(?:id|tool_call_id|tool_use_id)":"(.*?)"/g)].map(([, id]) => id);
  expect(ids).toEqual(Array(4).fill(ids[0]));
  expect(ids[0]).toMatch(legal);
});

test.each([
  ['anthropic', claude, signed],
  ['google', gemini, gemini.reply([{ ...gemini.call('look'), thoughtSignature: 'SIGNED' }])],
  ['responses', responses, responses.reply([responses.reasoning('SIGNED'), responses.call('look')])],
])('%s: a signature survives storage, and goes to no other model', async (provider, format, reply) => {
  const store = memoryStore();
  const { model, bodies } = wire(provider, [reply, done(format), done(format)]);
  await run(model, store);
  await run(model, store);
  expect(JSON.stringify(bodies[2])).toContain('SIGNED');
  expect(JSON.stringify(bodies[2])).not.toContain('item_reference');
  const other = fakeModel(['done']);
  await run(other, store);
  expect(JSON.stringify(other.requests[0].prompt)).not.toMatch(/SIGNED|Hmm/);
});

test('rejected reasoning is stripped, and tried again once', async () => {
  const invalid = () => refusal(400, { message: 'Invalid `signature` in `thinking` block' });
  const { model, bodies } = wire('anthropic', [signed, invalid(), invalid()]);
  await expect(run(model)).rejects.toMatchObject({ code: 'model_failed' });
  expect(bodies.map((body) => JSON.stringify(body).includes('SIGNED'))).toEqual([false, true, false]);
});

test.each(['{"a":', '[1]', 'null'])('the arguments %s are replayed as {}, with an error', async (text) => {
  const { tool, runs } = spy('read');
  const { model, statuses, results } = await play({ tools: { tool } }, call('tool', text));
  expect([runs, statuses, model.requests[1].prompt[1].content[0].input]).toEqual([[], ['error'], {}]);
  expect(results[0]).toContain('JSON');
});

test.each([
  ['arguments', '{"a":"\\ud83d"}', () => 'ok'],
  ['a JSON result', {}, () => ({ a: '\ud83d' })],
  ['an error', {}, () => Promise.reject(new Error('\ud83d'))],
])('half a character in %s leaves the next request valid', async (_, input, execute) => {
  const { turn } = await play({ tools: { tool: spy('read', execute).tool } }, call('tool', input));
  expect(turn.text).toBe('done');
});

test.each([
  ['an image over 5 MB', image(6_000_000), undefined, 'too large'],
  ['an image for a text model', image(10), { inputs: [] }, "can't read"],
  ['a PDF', { type: 'file', data: 'AAAA', mediaType: 'application/pdf' }, { inputs: ['image'] }, "can't read"],
  ['a URL', { type: 'image', image: new URL('https://files.test/a.png') }, undefined, "can't fetch"],
])('%s becomes a note', async (_, part, info, note) => {
  const model = fakeModel(['done']);
  await open({ model, modelInfo: () => info })
    .session('s')
    .run([part]);
  expect(model.requests[0].inputs[0]).toContain(note);
});

test('an image reaches the provider as its bytes', async () => {
  const { model, bodies } = wire('anthropic', [done(claude)]);
  await open({ model })
    .session('s')
    .run([image(3)]);
  expect(bodies[0].messages[0].content[0].source).toEqual({ type: 'base64', media_type: 'image/png', data: 'AAAA' });
});

test('an image that the provider rejects blocks no turn', async () => {
  const model = fakeModel([providerError(400, 'Could not process image'), 'done', 'done']);
  const session = open({ model }).session('s');
  await session.run([image(10)]);
  await session.run('again');
  expect(model.requests[2].inputs[0]).toContain('left out');
});

test('a crash at any commit leaves each call one result, and repeats no write', async () => {
  const firstResults = new Set();
  const script = ({ step, results }) =>
    step ? (firstResults.add(/unknown|ok/.exec(results[0])?.[0]), 'done') : [call('pay'), call('pay', { n: 2 })];
  await crashTest({
    options: () => ({ model: fakeModel(script), tools: { pay: spy().tool }, permissions: { mode: 'trust' } }),
    run: (harness) => harness.session('s').run('go', { id: 'm' }),
  });
  expect(firstResults).toEqual(new Set(['ok', 'unknown']));
});

test('unsigned reasoning is not replayed', async () => {
  const unsigned = claude.reply([claude.thinking('Hmm.').slice(0, 2), claude.call('look')], 'tool_use');
  const { model, bodies } = wire('anthropic', [unsigned, done(claude)]);
  await run(model);
  expect(bodies[1].messages[1].content.map(({ type }) => type)).toEqual(['tool_use']);
});
