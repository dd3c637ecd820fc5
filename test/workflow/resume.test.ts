import { createWorkflowRunner, memoryStore } from 'turnkeep';
import { crashTest, fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { call, spy } from '../support/kit.js';
import { echo, flow, never, setup, submit } from './workflow-kit.js';
import { until } from '../support/sessions.js';

/** Runs a workflow until the model is asked "hang", closes the harness, and gives its store. */
async function interrupted(source, reply = echo) {
  const store = memoryStore();
  const first = setup((request) => (request.inputs.at(-1) === 'hang' ? { delayMs: 60_000 } : reply(request)), {
    store,
  });
  await first.start(source);
  await until(() => first.prompts().includes('hang'));
  await first.harness.close();
  return store;
}

test.each([
  [
    'workflow',
    async ({ agent }) => {
      const asks = ['slow', 'fast'].map((name) => agent(name).ask(name));
      const winner = await Promise.race(asks);
      await agent('fast').ask('release');
      await Promise.all(asks);
      return [winner, await agent('c').ask('hang')];
    },
  ],
  [
    'script',
    `const asks = ['slow', 'fast'].map((name) => agent(name).ask(name));
     const winner = await Promise.race(asks);
     await agent('fast').ask('release');
     await Promise.all(asks);
     return [winner, await agent('c').ask('hang')];`,
  ],
])('a race in a %s replays the same, and settled asks are reused', async (_, source) => {
  const released = Promise.withResolvers();
  const store = await interrupted(source, async (request) => {
    if (request.inputs.at(-1) === 'release') released.resolve();
    if (request.inputs.at(-1) === 'slow') await released.promise;
    return echo(request);
  });
  const { run, prompts } = setup(echo, { store });
  expect((await run(source)).value).toEqual(['re: fast', 're: hang']);
  expect(prompts()).toEqual(['hang']);
});

test('an ask in flight goes on in its own session, through recover()', async () => {
  const [store, look] = [memoryStore(), spy('read', () => 'seen')];
  const options = { store, tools: { look: look.tool } };
  const workflow = flow(({ agent }) => agent('a').ask('x'));
  const first = setup([call('look'), { delayMs: 60_000 }], options);
  await first.start(workflow);
  await until(() => first.model.requests.length === 2);
  await first.harness.close();
  const second = setup(({ results }) => results[0], options, { workflows: [workflow] });
  await Promise.all((await second.harness.recover()).map((receipt) => receipt.result()));
  expect(second.model.requests).toHaveLength(1);
  expect((await second.run(workflow)).value).toBe('seen');
  expect(look.runs).toHaveLength(1);
});

test("recover() leaves a run alone in a process that doesn't know its workflow", async () => {
  const workflow = flow(({ agent }) => agent('a').ask('hang'));
  const store = await interrupted(workflow);
  const stranger = setup(echo, { store });
  await Promise.allSettled((await stranger.harness.recover()).map((receipt) => receipt.result()));
  await stranger.harness.close();
  expect((await setup(echo, { store }).run(workflow)).value).toBe('re: hang');
});

const twoAsks =
  (first, second, schema = undefined) =>
  async ({ agent }) => [
    await agent('a')
      .ask(first, schema)
      .catch(() => {}),
    await agent('a')
      .ask(second)
      .catch(() => {}),
  ];

test.each([
  ['settled', twoAsks('other', 'hang')],
  ['in flight', twoAsks('one', 'other')],
])('a changed input of an ask that is %s ends the run, whatever it catches', async (_, changed) => {
  const store = await interrupted(twoAsks('one', 'hang'));
  await expect(setup(echo, { store }).run(changed)).rejects.toThrow(/has changed since this run began.*"a"/);
});

test('a changed schema never gets the answer to the old one', async () => {
  const store = await interrupted(twoAsks('one', 'hang', z.number()), () => submit(1));
  await expect(setup(echo, { store }).run(twoAsks('one', 'hang', z.array(z.string())))).rejects.toThrow(/has changed/);
});

test('an interrupted write step is not repeated, and an idempotent one keeps its key', async () => {
  const [store, keys] = [memoryStore(), []];
  const body =
    (finish) =>
    ({ step }) =>
      Promise.all(
        ['write', 'idempotent'].map((effect) =>
          step(effect, ({ idempotencyKey }) => (keys.push(idempotencyKey), finish()), { effect }).catch(
            ({ message }) => message,
          ),
        ),
      );
  const first = setup(echo, { store });
  await first.start(body(never));
  await until(() => keys.length === 2);
  await first.harness.close();
  const { value } = await setup(echo, { store }).run(body(() => 'done'));
  expect(value).toEqual([expect.stringContaining('outcome is unknown'), 'done']);
  expect([keys.length, new Set(keys).size]).toEqual([3, 2]);
});

test('another process answers a waiting script', async () => {
  const pay = spy('write');
  const options = { store: memoryStore(), tools: { pay: pay.tool } };
  const script = `return tool('pay', { note: await agent('a').ask('x') });`;
  const first = setup(echo, options);
  const { pending } = await first.run(script);
  await first.harness.close();
  const run = await setup([], options).start(script, { id: 'r' });
  await run.respond(pending[0].id, { approve: true });
  expect([(await run.result()).value, pay.runs]).toEqual(['ok', [{ note: 're: x' }]]);
});

test('a crash at any commit repeats no effect and loses no result', async () => {
  let record, runner;
  const workflow = flow(async ({ agent, step, tool }) => {
    const scores = await Promise.all(['a', 'b'].map((name) => agent(name).ask('score', z.number())));
    await step('mail', () => record('mail')).catch(() => {});
    await tool('pay', { scores }).catch(() => {});
    return scores;
  });
  const { commits } = await crashTest({
    options(sideEffect) {
      record = sideEffect;
      return { model: fakeModel(() => submit(7)), tools: { pay: spy('write').tool } };
    },
    setUp: (harness) => (runner = createWorkflowRunner(harness, { workflows: [workflow] })),
    async run() {
      const run = await runner.start(workflow, { id: 'r' });
      let result;
      while ((result = await run.result()).status === 'waiting')
        await run.respond(result.pending[0].id, { approve: true });
      expect(result.value).toEqual([7, 7]);
    },
  });
  expect(commits).toBeGreaterThan(10);
});

test('an approval is never used for a call whose input has changed', async () => {
  const pay = spy('write');
  const { start } = setup(echo, { tools: { pay: pay.tool } });
  let amount = 1;
  const run = await start(({ tool }) => tool('pay', { amount }).catch(() => {}));
  const { pending } = await run.result();
  amount = 1000;
  await run.respond(pending[0].id, { approve: true });
  await expect(run.result()).rejects.toThrow(/has changed/);
  expect(pay.runs).toEqual([]);
});
