import { createWorkflowRunner } from 'turnkeep';
import { subagents } from 'turnkeep/agents';
import { defineWorkflow } from 'turnkeep/workflow';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { call, spy } from '../support/kit.js';
import { echo, flow, never, setup, submit } from './workflow-kit.js';
import { until } from '../support/sessions.js';

const many = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

test('a defined workflow has typed arguments, typed asks and steps', async () => {
  const { run } = setup([submit({ score: 3 })]);
  const workflow = flow(
    async ({ args, agent, step }) => {
      const rating = await agent('judge').ask('Rate', z.object({ score: z.number(), tag: z.string().default('none') }));
      return { ...rating, scaled: await step('scale', () => rating.score * args.factor) };
    },
    { args: z.object({ factor: z.number().default(2) }) },
  );
  await expect(run(workflow, { args: { factor: 'x' } })).rejects.toThrow(/factor/);
  expect(await run(workflow, { args: {} })).toMatchObject({
    status: 'completed',
    value: { score: 3, tag: 'none', scaled: 6 },
  });
});

test('bad options and bad calls are named', async () => {
  const { harness, run } = setup();
  expect(() => defineWorkflow({ name: 'a b', run: never })).toThrow(/name/);
  expect(() => createWorkflowRunner(harness, { concurrency: 0 })).toThrow(/concurrency/);
  await expect(run(never, { arg: 1 })).rejects.toThrow(/arg/);
  const cases = [
    [({ agent }) => agent().ask('x'), /name of an agent/],
    [({ agent }) => agent('a').ask(), /prompt/],
    [({ agent }) => agent('a', { tool: [] }).ask('x'), /"?tool"?/],
    [({ agent }) => agent('a', { role: 'nobody' }).ask('x'), /nobody/],
    [({ agent }) => [agent('a'), agent('a', { instructions: 'x' })], /other options/],
    [({ step }) => step(() => 1), /name of a step/],
    [({ step }) => step('s', () => 1, { effect: 'wirte' }), /effect/],
    [({ step, agent }) => step('s', () => agent('a').ask('x')), /inside the step "s"/],
    [({ tool }) => tool('missing'), /missing/],
  ];
  for (const [id, [body, message]] of cases.entries())
    await expect(run(body, { id: `${id}` })).rejects.toThrow(message);
});

test('a workflow that throws fails, and a failed node can be caught', async () => {
  const { run } = setup();
  const fail = ({ step }) => step('s', () => Promise.reject(new Error('no disk')));
  await expect(run(fail)).rejects.toMatchObject({
    code: 'workflow_failed',
    message: expect.stringContaining('no disk'),
  });
  expect((await run((api) => fail(api).catch(({ message }) => message), { id: 'b' })).value).toBe('no disk');
});

test('the same id gives the same result, and refuses other arguments', async () => {
  const { run, model } = setup();
  const body = ({ agent }) => agent('a').ask('x');
  expect(await run(body)).toEqual(await run(body));
  expect(model.requests).toHaveLength(1);
  await expect(run(body, { args: 1 })).rejects.toMatchObject({ code: 'command_conflict' });
});

test('asks to one agent keep their order and share a conversation', async () => {
  const { run, model } = setup((request) => [{ delayMs: request.index ? 0 : 20 }, echo(request)]);
  const { value } = await run(({ agent }) => many(3, (index) => agent('a').ask(`${index}`)));
  expect(value).toEqual(['re: 0', 're: 1', 're: 2']);
  expect(model.requests.at(-1).inputs).toEqual(['0', '1', '2']);
});

test('different agents run in parallel, up to the cap', async () => {
  const full = Promise.withResolvers();
  let [active, most] = [0, 0];
  const reply = async () => {
    most = Math.max(most, ++active);
    if (active === 3) setTimeout(full.resolve, 30);
    await full.promise;
    return (active--, 'ok');
  };
  const { run } = setup(reply, {}, { concurrency: 3 });
  await run(({ agent }) => many(8, (index) => agent(`a${index}`).ask('x')));
  expect(most).toBe(3);
});

test("a run holds none of the harness's slots while its agents work", async () => {
  const { run } = setup(echo, { concurrency: 1 });
  expect((await run(({ agent }) => many(2, (index) => agent(`a${index}`).ask('x')))).value).toHaveLength(2);
});

test('an agent takes a role, instructions and a list of tools', async () => {
  const tools = { look: spy('read').tool, other: spy('read').tool };
  const { run, model } = setup(echo, { tools, plugins: [subagents()] });
  await run(({ agent }) => agent('a', { role: 'explore', instructions: 'Be terse.', tools: ['look'] }).ask('x'));
  expect(model.requests[0]).toMatchObject({ toolNames: ['look'], instructions: expect.stringContaining('Be terse.') });
});

test('a result of the wrong shape gets its problems back, three times at most', async () => {
  const body = ({ agent }) => agent('a').ask('x', z.object({ count: z.number() }));
  const mended = setup([submit({ count: 'two' }), submit({ count: 2 })]);
  expect((await mended.run(body)).value).toEqual({ count: 2 });
  expect(mended.model.requests[1].results[0]).toMatch(/count/);
  const stubborn = setup(() => submit({}));
  await expect(stubborn.run(body)).rejects.toThrow(/after 3 repairs/);
  expect(stubborn.model.requests).toHaveLength(4);
});

test('tool calls pass hooks and rules, and carry the actor', async () => {
  const [look, drop] = [spy('read', (input, { actor }) => ({ ...input, by: actor.id })), spy('write')];
  const { run } = setup(echo, {
    tools: { look: look.tool, drop: drop.tool },
    permissions: { mode: 'trust', deny: ['drop'] },
    hooks: { beforeTool: ({ tool }) => (tool === 'look' ? { input: { n: 2 } } : undefined) },
  });
  const body = async ({ tool }) => [await tool('look', { n: 1 }), await tool('drop').catch(() => 'refused')];
  expect((await run(body, { actor: { id: 'u' } })).value).toEqual([{ n: 2, by: 'u' }, 'refused']);
  expect(drop.runs).toEqual([]);
});

test("a run's approvals and its agents' wait together, once the other work is done", async () => {
  const pay = spy('write');
  const reply = ({ inputs, results }) => (inputs[0] === 'pay' ? (results[0] ?? call('pay', { n: 2 })) : 'free');
  const { start, prompts } = setup(reply, { tools: { pay: pay.tool } }, { concurrency: 1 });
  const run = await start(({ agent, tool }) =>
    Promise.all([tool('pay', { n: 1 }).catch(() => 'refused'), agent('a').ask('pay'), agent('b').ask('other')]),
  );
  const { status, pending } = await run.result();
  expect([status, pending.map(({ input }) => input.n).sort()]).toEqual(['waiting', [1, 2]]);
  expect(prompts()).toContain('other');
  for (const { id, input } of pending) await run.respond(id, { approve: input.n === 2 });
  expect((await run.result()).value).toEqual(['refused', 'ok', 'free']);
  expect(pay.runs).toEqual([{ n: 2 }]);
  expect(prompts()).toHaveLength(3);
});

test('onApproval answers each call once', async () => {
  const [pay, onApproval] = [spy('write'), vi.fn(() => ({ approve: true }))];
  const { run } = setup(echo, { tools: { pay: pay.tool }, onApproval });
  expect((await run(({ tool }) => many(2, (n) => tool('pay', { n })))).value).toEqual(['ok', 'ok']);
  expect(onApproval).toHaveBeenCalledTimes(2);
});

test('progress shows as events and in the view', async () => {
  const { start, harness } = setup();
  const seen = [];
  harness.on('tool.progress', (event) => seen.push(event.data));
  const run = await start(async ({ agent, step }) => [await agent('a').ask('x'), await step('s', () => 1)]);
  await run.result();
  expect(seen.map(({ kind, label, status }) => `${kind} ${label} ${status}`)).toEqual([
    'ask a started',
    'ask a done',
    'step s started',
    'step s done',
  ]);
  expect((await run.session.view()).plugins.workflow_test).toMatchObject({ done: 2, running: [] });
});

test('cancelling stops asks and steps in flight, and starts nothing more', async () => {
  const { start, model } = setup(() => [{ delayMs: 60_000 }, 'late']);
  const signals = [];
  const run = await start(({ agent, step }) =>
    Promise.allSettled([
      agent('a').ask('1'),
      agent('a').ask('2'),
      step('s', ({ signal }) => (signals.push(signal), never())),
    ]),
  );
  await until(() => model.requests.length && signals.length);
  await run.cancel();
  expect((await run.result()).status).toBe('cancelled');
  await until(() => model.requests[0].abortSignal.aborted && signals[0].aborted);
  expect(model.requests).toHaveLength(1);
});

test('cancelling a waiting run never runs its call', async () => {
  const pay = spy('write');
  const run = await setup(echo, { tools: { pay: pay.tool } }).start(({ tool }) => tool('pay'));
  const { pending } = await run.result();
  await run.cancel();
  await expect(run.respond(pending[0].id, { approve: true })).rejects.toThrow();
  expect([(await run.result()).status, pay.runs]).toEqual(['cancelled', []]);
});

test.each([
  ['tokens', 250],
  // One more step lets the agent say how far it got.
  ['steps', 2],
])('the %s limit covers all agents, and cannot be caught', async (limit, amount) => {
  const { run, model } = setup(() => ['ok', { finish: 'stop', inputTokens: 90, outputTokens: 10 }]);
  const body = async ({ agent }) => {
    for (let index = 0; index < 20; index++)
      await agent(`a${index}`)
        .ask('x')
        .catch(() => {});
  };
  expect(await run(body, { limits: { [limit]: amount } })).toMatchObject({
    status: 'limit',
    limit,
    usage: { inputTokens: 270 },
  });
  expect(model.requests).toHaveLength(3);
});

test('the time limit ends a step that hangs', async () => {
  const result = await setup().run(({ step }) => step('s', never), { limits: { timeMs: 50 } });
  expect(result).toMatchObject({ status: 'limit', limit: 'time' });
});

test('a thousand asks fit the default limits', async () => {
  const { run } = setup();
  expect((await run(({ agent }) => many(1000, (index) => agent(`a${index}`).ask('x')))).value).toHaveLength(1000);
});

test('the end of a run stops the loser of a race', async () => {
  const { run, model } = setup(async (request) => {
    if (request.inputs[0] === 'slow') return { delayMs: 60_000 };
    await until(() => model.requests.length === 2);
    return echo(request);
  });
  const { value } = await run(({ agent }) => Promise.race(['slow', 'fast'].map((name) => agent(name).ask(name))));
  expect(value).toBe('re: fast');
  await until(() => model.requests.find(({ inputs }) => inputs[0] === 'slow').abortSignal.aborted);
});

test('tenants keep runs with the same id apart', async () => {
  const { harness } = setup();
  const workflow = flow(({ agent, args }) => agent('a').ask(args));
  for (const name of ['x', 'y']) {
    const run = await createWorkflowRunner(harness.tenant(name)).start(workflow, { id: 'r', args: name });
    expect((await run.result()).value).toBe(`re: ${name}`);
  }
});
