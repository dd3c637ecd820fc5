import { createWorkflowRunner } from 'turnkeep';
import { defineWorkflow, workflows } from 'turnkeep/workflow';
import { expect, test } from 'vitest';
import { call } from '../support/kit.ts';
import { bench, FAN_IN } from './kit.ts';

const tallies = ({ graph }) => graph.nodes.map(({ label, running, done, failed }) => [label, running, done, failed]);

async function runOf(workflow, script = () => 'ok') {
  const { harness, read } = await bench(script);
  const run = await createWorkflowRunner(harness).start(workflow, { id: 'r' });
  return { run, shown: async () => (await read('runs', { id: 'workflow/r' }))[0] };
}

test("a script's graph shows each node's progress", async () => {
  const { run, shown } = await runOf(FAN_IN, ({ inputs }) => (inputs[0] === 'right' ? { delayMs: 60_000 } : 'ok'));
  await expect
    .poll(async () => tallies(await shown()), { timeout: 20_000 })
    .toEqual([
      ['left', 0, 1, 0],
      ['right', 1, 0, 0],
      ['lead', 0, 0, 0],
    ]);
  await run.cancel();
  await run.result();
  expect((await shown()).status).not.toBe('running');
});

test('agents with computed names are counted at the place that asks them', async () => {
  const { run, shown } = await runOf(`await Promise.all(['a', 'b', 'c'].map((name) => agent(name).ask('Go')));`);
  await run.result();
  expect((await shown()).graph.nodes).toMatchObject([{ repeats: true, done: 3 }]);
});

test('a defined workflow is drawn as it ran, with its failure', async () => {
  const workflow = defineWorkflow({
    name: 'ship',
    async run({ step }) {
      await step('build', () => 1);
      await step('upload', () => Promise.reject(new Error('No room.')));
    },
  });
  const { run, shown } = await runOf(workflow);
  await expect(run.result()).rejects.toThrow('No room.');
  expect(tallies(await shown())).toEqual([
    ['build', 0, 1, 0],
    ['upload', 0, 0, 1],
  ]);
  expect(await shown()).toMatchObject({
    status: 'error',
    graph: {
      edges: [
        ['start', 'n0'],
        ['n0', 'n1'],
        ['n1', 'end'],
      ],
    },
  });
});

test("a model's script that doesn't compile has its problem in place of a graph", async () => {
  const script = [call('run_workflow', { script: 'missing();' }), 'Sorry.'];
  const { harness, read } = await bench(script, { plugins: [workflows()] });
  await harness.session('s').run('Go');
  const [{ graph, problem }] = await read('runs', { id: 's' });
  expect(graph).toBeUndefined();
  expect(problem).toMatch(/^Line 1: .*missing/);
});
