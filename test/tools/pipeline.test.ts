import { jsonSchema, tool as aiTool } from 'ai';
import { createToolRegistry, defineTool } from 'turnkeep';
import { testTool } from 'turnkeep/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod3';
import { call, play, spy } from '../support/kit.js';

const echo = (rest = {}) => spy('read', (input) => input, rest);
const broken = () => Promise.reject(new Error('Broken'));
const json = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
const standard = {
  '~standard': {
    version: 1,
    vendor: 'test',
    validate: async (value) => (typeof value.n === 'number' ? { value } : { issues: [{ message: 'No', path: ['n'] }] }),
    jsonSchema: { input: () => json },
  },
};

describe('input', () => {
  test.each([
    ['Zod 4', z.object({ n: z.number() })],
    ['Zod 3', z3.object({ n: z3.number() })],
    ['JSON Schema', json],
    ['an AI SDK schema', jsonSchema(json)],
    ['a Standard Schema', standard],
  ])('is described and checked by %s', async (_, inputSchema) => {
    const { tool, runs } = echo({ inputSchema });
    const { model, results } = await play({ tools: { tool } }, call('tool', { n: 'x' }), call('tool', { n: 1 }));
    expect(model.requests[0].tools[0].inputSchema).toMatchObject(json);
    expect(results[0]).toContain('- n: ');
    expect(runs).toEqual([{ n: 1 }]);
  });

  test.each([
    ['Zod 4', z, undefined],
    ['Zod 3', z3, undefined],
    ['Zod 4 beside prepare', z, (input) => ({ input: { ...input, to: input.to.trim() } })],
  ])('is transformed once, for execute: %s', async (_, zod, prepare) => {
    const inputSchema = zod.object({ to: zod.string(), amount: zod.number().transform((dollars) => dollars * 100) });
    const { output } = await testTool(echo({ inputSchema, prepare }).tool, { to: 'a', amount: 5 });
    expect(output.amount).toBe(500);
  });

  test('stays as it was in the history when a tool changes it', async () => {
    const tools = { tool: spy('read', (input) => input.list.push(2)).tool };
    const { model } = await play({ tools }, call('tool', { list: [1] }));
    expect(model.requests[1].prompt[1].content[0].input).toEqual({ list: [1] });
  });

  test.each([z.string(), z.object({ at: z.date() })])('that no provider takes names its tool (%#)', (inputSchema) =>
    expect(play({ tools: { odd: echo({ inputSchema }).tool } })).rejects.toThrow('inputSchema of odd'),
  );
});

describe('a result', () => {
  test.each([
    ['text', () => 'a', {}, 'ok', 'a'],
    ['nothing', () => undefined, {}, 'ok', '(no output)'],
    ['rows with a type', () => [{ type: 'text', text: 'a', id: 1 }], {}, 'ok', '"id":1'],
    ['a throw', broken, {}, 'error', 'Broken'],
    ['a BigInt', () => ({ n: 1n }), {}, 'error', "can't be used"],
    ['the wrong shape', () => ({}), { outputSchema: json, effect: 'write' }, 'error', 'do not repeat'],
  ])('of %s reaches the model', async (_, execute, rest, status, text) => {
    const result = await testTool(spy('read', execute, rest).tool);
    expect(result).toMatchObject({ status, modelText: expect.stringContaining(text) });
  });

  test.each([
    ['read', 'error'],
    ['write', 'unknown'],
  ])('of a %s past its deadline is %s', async (effect, status) => {
    let signal;
    const { tool } = spy(effect, (_, context) => ((signal = context.signal), new Promise(() => {})), { timeoutMs: 10 });
    expect([(await testTool(tool)).status, signal.aborted]).toEqual([status, true]);
  });

  test('that is oversized keeps its head and tail, and the rest can be read', async () => {
    const text = `HEAD${'.'.repeat(200_000)}MIDDLE${'.'.repeat(200_000)}TAIL`;
    const recall = call('recall_history', { id: 'big', offset: 200_000 });
    const { results } = await play({ tools: { tool: spy('read', () => text).tool } }, call('tool', {}, 'big'), recall);
    expect(results[0]).toMatch(/^HEAD\.+\s*\[\d+ characters left out.*\]\s*\.+TAIL$/);
    expect(results[1]).toContain('MIDDLE');
  });
});

describe('hooks', () => {
  const withHooks = async (...hooks) => {
    const { tool, runs } = echo({ inputSchema: json, targets: ({ n }) => [String(n)] });
    const plugins = hooks.map((one, index) => ({ name: `p${index}`, hooks: one }));
    const options = { tools: { tool }, plugins, permissions: { deny: ['tool(13)'] } };
    return { runs, ...(await play(options, call('tool', { n: 1 }))) };
  };
  const rewrite = (n) => () => ({ input: { n } });

  test.each([
    ['a rewrite runs', [rewrite(2)], 'ok', [{ n: 2 }]],
    ['a rewrite meets the schema', [rewrite('x')], 'error', []],
    ['a rewrite meets the rules', [rewrite(13)], 'denied', []],
    ['a rewrite meets earlier hooks', [({ input }) => input.n > 1 && { deny: 'No' }, rewrite(2)], 'denied', []],
    ['a throw denies', [broken], 'denied', []],
    ['a denial beats a question', [() => ({ ask: 'Sure?' }), () => ({ deny: 'No' })], 'denied', []],
  ])('beforeTool: %s', async (_, guards, status, ran) => {
    const { statuses, runs } = await withHooks(...guards.map((beforeTool) => ({ beforeTool })));
    expect([statuses, runs]).toEqual([[status], ran]);
  });

  test('what a hook asks about is what runs', async () => {
    const { turn, session, runs } = await withHooks(
      { beforeTool: rewrite(2) },
      { beforeTool: () => ({ ask: 'Sure?' }) },
    );
    expect(turn.pending).toMatchObject([{ input: { n: 2 }, reason: 'Sure?' }]);
    await (await session.respond(turn.pending[0].id, { approve: true })).result();
    expect(runs).toEqual([{ n: 2 }]);
  });

  test.each([
    [() => ({ output: 'redacted' }), /^redacted$/],
    [() => ({ note: 'Careful' }), /"n":1.*Careful/s],
    [broken, /^[^{]*withheld[^{]*$/],
  ])('afterTool changes what the model reads (%#)', async (afterTool, text) => {
    expect((await withHooks({ afterTool })).results[0]).toMatch(text);
  });
});

describe('an AI SDK tool', () => {
  test('asks, streams, and shapes its output', async () => {
    const tool = aiTool({
      inputSchema: z.object({}),
      async *execute(_, { abortSignal }) {
        yield 'working';
        yield `aborted: ${abortSignal.aborted}`;
      },
      toModelOutput: ({ output }) => ({ type: 'text', value: output.toUpperCase() }),
    });
    expect(await testTool(tool)).toMatchObject({ modelText: 'ABORTED: FALSE', asked: [{ kind: 'approval' }] });
  });

  test('keeps needsApproval in trust mode', async () => {
    const tool = aiTool({ inputSchema: jsonSchema(json), needsApproval: ({ n }) => n > 9, execute: () => 'ok' });
    const asked = async (n) => (await testTool(tool, { n }, { permissions: { mode: 'trust' } })).asked.length;
    expect([await asked(1), await asked(10)]).toEqual([0, 1]);
  });

  test('without execute is answered by the host', async () => {
    const result = await testTool(aiTool({ inputSchema: z.object({}) }), {}, { answers: [{ value: 'blue' }] });
    expect(result.output).toBe('blue');
  });
});

test('a registry changes at the next step, and an unknown tool gets a suggestion', async () => {
  const swap = () => (tools.remove('swap'), tools.add('search', echo().tool));
  const tools = createToolRegistry({ swap: spy('read', swap).tool });
  const { model, results } = await play({ tools }, call('swap'), call('serach'));
  expect(model.requests.map(({ toolNames }) => toolNames.join())).toEqual(['swap', 'search', 'search']);
  expect(results[1]).toContain('Did you mean search?');
});

test('bad declarations name their cause', () => {
  expect(() => defineTool({ ...echo().tool, efect: 'read' })).toThrow('efect');
  expect(() => createToolRegistry({ 'a.b': echo().tool })).toThrow('a.b');
  expect(() => createToolRegistry({ plain: () => {} })).toThrow('tools.plain');
});
