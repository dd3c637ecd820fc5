import { join } from 'node:path';
import { planning } from 'turnkeep/planning';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, folder, open, play, spy } from '../support/kit.js';

/** Runs until the turn waits, and gives the session as a new harness finds it. */
async function waitAndRestart(replies, { mode = undefined, ...options } = {}) {
  const path = join(folder(), 'agent.db');
  const model = fakeModel(({ index }) => replies[index] ?? 'done');
  const deploy = spy('write');
  const start = () =>
    open({
      model,
      store: sqliteStore(path),
      tools: { deploy: deploy.tool },
      plugins: [planning(options)],
      contextStrategy: { summaryModel: fakeModel(() => 'Summary.') },
    });
  const first = start();
  if (mode) await first.session('s').setMode(mode);
  const { pending } = await first.session('s').run('go');
  await first.close();
  const session = start().session('s');
  const answer = async (given) => (await session.respond(pending[0].id, given)).result();
  return { session, pending, answer, runs: deploy.runs, last: () => model.requests.at(-1) };
}

const submit = call('submit_plan', { plan: 'Deploy it' });
const todos = (status) => call('todo_write', { todos: [{ content: 'Read', status }] });

test.each([
  [{ value: 'EU' }, 'The user answered: EU'],
  [{ value: false }, 'The user answered: false'],
  [{ approve: false, reason: 'Away.' }, 'The user gave no answer. Away.'],
])('a question takes the answer %j after a restart', async (given, told) => {
  const input = { question: 'Which region?', options: ['EU', 'US'] };
  const { pending, answer, last } = await waitAndRestart([call('ask_user', input)]);
  expect(pending).toMatchObject([{ kind: 'question', tool: 'ask_user', input }]);
  expect((await answer(given)).status).toBe('completed');
  expect(last().results).toEqual([expect.stringContaining(told)]);
});

test('a plan approved after a restart ends plan mode', async () => {
  const replies = [call('deploy', { early: true }), submit, call('deploy')];
  const { session, pending, answer, runs } = await waitAndRestart(replies, { mode: 'plan', afterPlan: 'trust' });
  expect(pending).toMatchObject([{ kind: 'approval', tool: 'submit_plan', input: { plan: 'Deploy it' } }]);
  expect((await answer({ approve: true })).status).toBe('completed');
  expect(runs).toEqual([{}]);
  expect((await session.view()).plugins.planning).toEqual({ todos: [], plan: 'Deploy it' });
});

test('by default, writes still ask after an approved plan', async () => {
  const { answer } = await waitAndRestart([submit, call('deploy')], { mode: 'plan' });
  expect((await answer({ approve: true })).pending).toMatchObject([{ tool: 'deploy' }]);
});

test('a refused plan keeps plan mode, and gives the reason', async () => {
  const { answer, runs, last } = await waitAndRestart([submit, call('deploy')], { mode: 'plan', afterPlan: 'trust' });
  await answer({ approve: false, reason: 'Too risky' });
  expect(last().results[0]).toContain('Too risky');
  expect(runs).toEqual([]);
});

test('a refusal reaches the model even if the host has switched modes meanwhile', async () => {
  const { session, answer, last } = await waitAndRestart([submit], { mode: 'plan' });
  await session.setMode('edit');
  await answer({ approve: false, reason: 'Too risky' });
  expect(last().results[0]).toContain('Too risky');
  expect(last().results[0]).not.toContain('still in plan mode');
});

test('to-dos finished before a plan do not keep it from coming back after a summary', async () => {
  const { session, answer, last } = await waitAndRestart([todos('completed'), submit], { mode: 'plan' });
  await answer({ approve: true });
  await session.compact();
  await session.run('go on');
  expect(last().inputs.join('\n')).toContain('Deploy it');
});

test('outside plan mode, a plan troubles nobody', async () => {
  const { turn, results } = await play({ plugins: [planning()] }, submit);
  expect(turn.status).toBe('completed');
  expect(results[0]).toContain('not in plan mode');
});

test('to-dos need no approval, and show in the view', async () => {
  const { session } = await play({ plugins: [planning()] }, todos('pending'), todos('in_progress'));
  expect((await session.view()).plugins.planning.todos).toEqual([{ content: 'Read', status: 'in_progress' }]);
});

test('reflection comes every so many steps, and ask_user can be left out', async () => {
  const plugins = [planning({ reflectEvery: 2, askUser: false })];
  const { model } = await play({ plugins }, todos('pending'), todos('in_progress'), todos('completed'));
  expect(model.requests.map(({ inputs }) => inputs.join().split('Take stock').length - 1)).toEqual([0, 0, 1, 1]);
  expect(model.requests[0].toolNames).not.toContain('ask_user');
});
