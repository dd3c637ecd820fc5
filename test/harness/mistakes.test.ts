import { createAnthropic } from '@ai-sdk/anthropic';
import { createHarness, definePlugin } from 'turnkeep';
import { crashTest, fakeModel, testTool } from 'turnkeep/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { call, open, play, spy } from '../support/kit.js';

describe.each([false, 'no', new Error('no'), ['no'], { block: 'no' }])('a guard that returns %j', (said) => {
  test('before a tool denies the call', async () => {
    const look = spy('read');
    const { statuses, results } = await play(
      { tools: { look: look.tool }, hooks: { beforeTool: () => said } },
      call('look'),
    );
    expect([statuses, look.runs]).toEqual([['denied'], []]);
    expect(results[0]).toContain('The beforeTool hook of host must return nothing, or an object with any of: input,');
  });

  test('after a tool withholds the output', async () => {
    const tools = { look: spy('read', () => 'hunter2').tool };
    const { results } = await play({ tools, hooks: { afterTool: () => said } }, call('look'));
    expect(results[0]).toContain('withheld');
    expect(results[0]).not.toContain('hunter2');
  });

  test('on input fails the turn', async () => {
    const model = fakeModel(['Hello.']);
    const session = open({ model, hooks: { onInput: () => said } }).session('s');
    await expect(session.run('hunter2')).rejects.toMatchObject({ code: 'hook_failed' });
    expect(model.requests).toEqual([]);
  });
});

test('a guard that only takes notes may return what push does', async () => {
  const seen = [];
  const note = () => seen.push(1);
  const hooks = { onInput: note, beforeTool: note, afterTool: note };
  expect((await play({ tools: { look: spy('read').tool }, hooks }, call('look'))).results).toEqual(['ok']);
  expect(seen).toHaveLength(3);
});

test.each([
  ['a provider', { model: createAnthropic({ apiKey: 'none' }) }, 'but is a provider'],
  ['a promise', Promise.resolve({ model: 'none' }), 'lacks an `await`'],
])('%s in the wrong place is named', (_, options, message) => {
  expect(() => createHarness(options)).toThrow(message);
});

test('a plain object of schemas is named', async () => {
  const tools = { look: spy('read', undefined, { inputSchema: { id: z.string() } }).tool };
  await expect(play({ tools })).rejects.toThrow('Wrap it, as in z.object');
});

test.each([
  ['a map', { stock: new Map([['a', new Set([1])]]), rest: {} }, 'ok', '{"stock":{"a":[1]},"rest":{}}'],
  ['an error', new RangeError('too far'), 'ok', '{"name":"RangeError","message":"too far"}'],
  ['a response', new Response('hi'), 'error', 'await response.json()'],
  ['a promise', { rows: Promise.resolve([]) }, 'error', 'lacks an `await`'],
])('%s in a result is not read as {}', async (_, value, status, text) => {
  expect(await testTool(spy('read', () => value).tool)).toMatchObject({
    status,
    modelText: expect.stringContaining(text),
  });
});

test('an onApproval that gives no answer declines, with a warning', async () => {
  const pay = spy('write');
  const harness = open({ model: fakeModel([call('pay'), 'No.']), tools: { pay: pay.tool }, onApproval: () => true });
  const warnings = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  await harness.session('s').run('go');
  expect([pay.runs, warnings]).toEqual([[], [expect.stringContaining('onApproval failed')]]);
});

test("a rule with an MCP server's name alone covers its tools, and no other server's", async () => {
  const tools = { mcp__assets__wipe: spy('write').tool, mcp__assets2__wipe: spy('write').tool };
  const permissions = { mode: 'trust', deny: ['mcp__assets'] };
  const { statuses } = await play({ tools, permissions }, call('mcp__assets__wipe'), call('mcp__assets2__wipe'));
  expect(statuses).toEqual(['denied', 'ok']);
});

test.each([
  [{ answer: [{ approve: false }] }, 'Did you mean "answers"'],
  [{ answers: [false] }, 'testTool.answers[0] must be an object'],
  [{ tool: 'nope' }, 'has no tool named nope. It has: pay.'],
])('testTool refuses %j', async (options, message) => {
  const pay = spy('write');
  await expect(testTool(definePlugin({ name: 'bank', tools: { pay: pay.tool } }), {}, options)).rejects.toThrow(
    message,
  );
  expect(pay.runs).toEqual([]);
});

test('crashTest refuses a run that only waits for an approval', async () => {
  const scenario = {
    options: () => ({ model: fakeModel(() => call('pay')), tools: { pay: spy('write').tool } }),
    run: (harness) => harness.session('s').run('go', { id: 'm' }),
  };
  await expect(crashTest(scenario)).rejects.toThrow('nothing to check');
});
