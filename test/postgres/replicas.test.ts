import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createWorkflowRunner } from 'turnkeep';
import { goalOf } from 'turnkeep/agents';
import { startWorker } from 'turnkeep/postgres';
import { fakeModel } from 'turnkeep/testing';
import { defineWorkflow } from 'turnkeep/workflow';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runExample } from '../examples/run-example.ts';
import { open, spy } from '../support/kit.js';
import { openAgent } from './agent.ts';
import { callsThenDone, eventually, heldTool, useCluster } from './kit.ts';

const cluster = await useCluster();
const { server, replica, worker, statusOf } = cluster;

describe.each([true, false])('any replica (listen: %s)', (listen) => {
  test('accepts, answers and watches, and only a worker runs the turn', async () => {
    const [pay, unused] = [spy('write'), fakeModel([])];
    const frontEnd = () => replica({ model: unused, runTurns: false, listen }).session('s');
    const [sender, approver, watcher] = [frontEnd(), frontEnd(), frontEnd()];
    const watched = (async () => {
      for await (const frame of watcher.watch()) if (JSON.stringify(frame).includes('"done"')) return true;
    })();
    const receipt = await sender.submit('Pay.', { id: 'm' });
    expect([(await approver.submit('Pay.', { id: 'm' })).duplicate, await statusOf('s')]).toEqual([true, 'active']);

    await worker({ model: callsThenDone('pay'), tools: { pay: pay.tool }, permissions: {}, listen });
    const { pending } = await receipt.result();
    const answer = await approver.respond(pending[0]!.id, { approve: true });
    await expect(sender.respond(pending[0]!.id, { approve: false })).rejects.toMatchObject({ code: 'request_settled' });
    expect([(await answer.result()).text, await watched]).toEqual(['done', true]);
    expect([pay.runs.length, unused.requests.length]).toEqual([1, 0]);
  });

  test("cancels another's turn", async () => {
    const held = heldTool();
    const owner = replica({ model: callsThenDone('pay'), tools: { pay: held.tool }, listen });
    const turn = owner.session('s').run('Pay.');
    const signal = await held.started;
    await replica({ listen }).session('s').cancel();
    expect([(await turn).status, signal.aborted]).toEqual(['cancelled', true]);
  });
});

test("a worker takes up a killed replica's turn, sub-agents, goal and workflow, unasked", async () => {
  const paid: string[] = [];
  const { harness, startWorkflow } = openAgent(server.url, cluster.schema, (label) => paid.push(label));
  onTestFinished(() => harness.close());
  const doomed = spawn(process.execPath, [join(import.meta.dirname, 'agent.ts'), server.url, cluster.schema], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void doomed.kill('SIGKILL'));
  for await (const label of createInterface(doomed.stdout)) if (paid.push(label) === 5) break;
  doomed.kill('SIGKILL');
  await startWorker(harness);

  const kinds = ['backgroundChild', 'foregroundChild', 'goal', 'turn', 'workflow'];
  const unfinished = () => server.query(`select id from ${cluster.schema}.sessions where status <> 'idle'`);
  await eventually(async () => expect(await unfinished()).toEqual([]));
  expect(paid.toSorted()).toEqual(kinds.flatMap((kind) => [`${kind} 0`, `${kind} 1`]));
  expect((await goalOf(harness.session('goal')).get())?.status).toBe('met');
  expect(await (await startWorkflow()).result()).toMatchObject({ status: 'completed', value: 'done' });
  const reported = (await harness.session('background').messages()).filter(({ role }) => role === 'user');
  expect(reported).toHaveLength(2);
});

test('shutdown lets a side effect finish, and hands the rest of the turn over without a lease to wait for', async () => {
  const [held, early, late] = [heldTool(), spy('write'), spy('write')];
  const model = callsThenDone('pay', 'next');
  const leaving = await worker({ model, tools: { pay: held.tool, next: early.tool } });
  await leaving.harness.session('s').submit('Pay.');
  const signal = await held.started;
  const stopped = leaving.worker.stop();
  expect(signal.aborted).toBe(false);
  held.finish();
  await stopped;
  expect(await server.query(`select lease_until::int from ${cluster.schema}.sessions`)).toEqual([{ lease_until: 0 }]);

  await worker({ model, tools: { pay: held.tool, next: late.tool } });
  await eventually(async () => expect(await statusOf('s')).toBe('idle'));
  expect([held.runs.length, early.runs.length, late.runs.length]).toEqual([1, 0, 1]);
  expect(model.requests.at(-1)!.results).toEqual(['ok', 'ok']);
});

test('a full worker leaves the rest to another, and no worker runs a harness of another name', async () => {
  const [first, second, stranger] = [heldTool(), spy('write'), fakeModel([])];
  const model = callsThenDone('pay');
  await worker({ name: 'stranger', model: stranger });
  await worker({ model, tools: { pay: first.tool } }, { concurrency: 1 });
  const front = replica({ runTurns: false });
  for (const id of 'abc') await front.session(id).submit('Pay.');
  await first.started;
  await worker({ model, tools: { pay: second.tool } });
  await eventually(() => expect(second.runs).toHaveLength(2));
  expect([first.runs.length, stranger.requests.length]).toEqual([1, 0]);
});

test('a session that wakes its own worker again takes up one place, not two', async () => {
  const held = heldTool();
  await worker({ model: callsThenDone('pay'), tools: { pay: held.tool } }, { concurrency: 2 });
  const front = replica({ runTurns: false });
  await front.session('a').submit('Pay.');
  await held.started;
  const wakeUps = () => server.query(`select 1 from ${cluster.schema}_jobs.job where state <> 'created'`);
  await eventually(async () => (await cluster.lapseLeases(), expect((await wakeUps()).length).toBeGreaterThan(1)));
  await front.session('b').submit('Pay.');
  await eventually(() => expect(held.runs).toHaveLength(2));
});

test("a run that a worker doesn't know is left alone, and goes to one that knows it", async () => {
  const workflow = defineWorkflow({ name: 'new', run: async () => 42 });
  await worker();
  const run = await createWorkflowRunner(replica({ runTurns: false }), { workflows: [workflow] }).start(workflow);
  const declined = () => server.query(`select 1 from ${cluster.schema}_jobs.job where state = 'completed'`);
  await eventually(async () => expect(await declined()).not.toEqual([]));
  const knowing = replica();
  createWorkflowRunner(knowing, { workflows: [workflow] });
  await startWorker(knowing);
  expect((await run.result()).value).toBe(42);
});

test("an unreadable session is reported, and doesn't stop the worker", async () => {
  const [front, errors] = [replica({ runTurns: false }), [] as unknown[]];
  await front.session('bad').submit('Hi');
  await server.query(`update ${cluster.schema}.entries set data = replace(data, '"v":1', '"v":99')`);
  await worker({}, { onError: (error) => errors.push(error) });
  expect((await front.session('good').run('Hi')).text).toBe('done');
  await eventually(() => expect(errors[0]).toMatchObject({ code: 'newer_format' }));
});

test('a worker outlives another harness that closes their shared store', async () => {
  const { harness } = await worker();
  await replica({ name: 'other', store: harness.store }).close();
  expect((await replica({ runTurns: false }).session('s').run('Hi')).text).toBe('done');
});

test('startWorker refuses a harness that it could not work for', async () => {
  await expect(startWorker(open({ model: fakeModel([]) }))).rejects.toThrow('postgresStore');
  await expect(startWorker(replica({ runTurns: false }))).rejects.toThrow('runTurns');
  const closed = replica();
  await closed.close();
  await expect(startWorker(closed)).rejects.toMatchObject({ code: 'closed' });
});

test('the example ships its order once, through a duplicate, an approval and a kill', async () => {
  const output = await runExample('replicas/main.ts', { DATABASE_URL: server.url });
  expect(output).toMatch(/scripted[^]*duplicate: true[^]*was killed[^]*Agent: .*shipped/);
  expect(output.match(/replica \w: \w+/g)).toEqual([
    expect.stringMatching(/charges$/),
    expect.stringMatching(/ships$/),
  ]);
  expect(new Set(output.match(/replica \w:/g)).size).toBe(2);
});
