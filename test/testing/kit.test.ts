import { definePlugin, defineTool, memoryStore } from 'turnkeep';
import { crashTest, fakeModel, storeConformance, testTool } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod3';
import { call, open, spy } from '../support/kit.js';

const user = { role: 'user', content: [{ type: 'text', text: 'hi' }] };
const asks = { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'c', toolName: 't', input: {} }] };
const output = { type: 'text', value: 'ok' };
const result = { role: 'tool', content: [{ type: 'tool-result', toolCallId: 'c', toolName: 't', output }] };

test.each([
  ['has no result', [user, asks, user]],
  ['has no call', [user, result]],
  ['used twice', [user, asks, result, asks, result]],
  ['must end on', [user, asks]],
  ['is empty', [{ role: 'user', content: [] }]],
  ['half of a character', [{ role: 'user', content: [{ type: 'text', text: '\ud83d' }] }]],
])('fakeModel rejects a prompt: %s', async (problem, prompt) => {
  const model = fakeModel(['never']);
  await expect(model.doStream({ prompt })).rejects.toThrow(problem);
  expect(() => model.assertDone()).toThrow(problem);
});

test('fakeModel says when its script is not used up, or ran out', async () => {
  const model = fakeModel([[{ reasoning: 'hm' }, { delayMs: 1 }, 'one', { finish: 'stop', inputTokens: 7 }]]);
  const session = open({ model }).session('s');
  expect(() => model.assertDone()).toThrow('not used');
  expect(await session.run('a')).toMatchObject({ text: 'one', usage: { inputTokens: 7 } });
  model.assertDone();
  await expect(session.run('b')).rejects.toThrow('ran out');
  expect(model.requests[1]).toMatchObject({ index: 1, step: 1, inputs: ['a', 'b'] });
});

test.each([
  ['Zod 4', z.object({ n: z.number() })],
  ['Zod 3', z3.object({ n: z3.number() })],
  ['Standard Schema', { '~standard': z.object({ n: z.number() })['~standard'] }],
  ['JSON Schema', { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }],
])('testTool validates with %s', async (_, inputSchema) => {
  const tool = defineTool({ description: 'Doubles.', inputSchema, execute: ({ n }) => ({ twice: n * 2 }) });
  expect(await testTool(tool, { n: 2 })).toMatchObject({
    status: 'ok',
    output: { twice: 4 },
    asked: [{ kind: 'approval' }],
  });
  expect(await testTool(tool, { n: 'two' })).toMatchObject({ status: 'error', output: undefined, asked: [] });
});

test('testTool takes rules, answers, an actor, a context and plugins', async () => {
  const { tool } = spy('write', (_, { actor, session }) => `${actor.id} ${session.context}`);
  const plugin = definePlugin({ name: 'p', tools: { a: tool, b: tool } });
  expect((await testTool(plugin, {}, { tool: 'a', actor: { id: 'u' }, context: 'c' })).modelText).toBe('u c');
  expect((await testTool(tool, {}, { permissions: { deny: ['tool'] } })).status).toBe('denied');
  expect((await testTool(tool, {}, { answers: [{ approve: false }] })).status).toBe('denied');
  await expect(testTool(plugin)).rejects.toThrow('a, b');
});

const charging = (effect, id) => ({
  options: (sideEffect) => ({
    model: fakeModel(({ prompt }) => (prompt.at(-1).role === 'tool' ? 'done' : call('charge'))),
    tools: { charge: spy(effect, () => sideEffect('the charge')).tool },
    permissions: { mode: 'trust' },
  }),
  run: (harness) => harness.session('s').run('go', { id }),
});

test('crashTest passes a sound scenario', async () => {
  const { commits, crashes } = await crashTest(charging('write', 'm'));
  expect(commits).toBeGreaterThan(3);
  expect(crashes).toBe(commits * 2);
});

test.each([
  ['a side effect declared as a read', charging('read', 'm')],
  ['input sent again without an id', charging('write', undefined)],
])('crashTest catches %s', (_, scenario) => expect(crashTest(scenario)).rejects.toThrow('the charge happened 2 times'));

test('storeConformance catches a store that accepts every commit', async () => {
  const careless = (store = memoryStore()) => ({
    ...store,
    append: (...args) => store.append(...args).then(() => true),
  });
  await expect(storeConformance(careless)).rejects.toThrow("It doesn't hold");
});
