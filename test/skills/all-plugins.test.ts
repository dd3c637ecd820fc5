import { join } from 'node:path';
import { memory } from 'turnkeep/memory';
import { planning } from 'turnkeep/planning';
import { projectInstructions, skills } from 'turnkeep/skills';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { expect, test } from 'vitest';
import { call, folder, open } from '../support/kit.js';

const WORK = [
  call('load_skill', { name: 'report' }),
  call('read_file', { path: 'api/x.ts' }),
  call('submit_plan', { plan: 'PLAN-TEXT' }),
  call('todo_write', { todos: [{ content: 'TODO-TEXT', status: 'in_progress' }] }),
  call('memory_write', { name: 'units', description: 'NOTE-LINE', text: 'Metric' }),
];
const RESTORED = ['SKILL-BODY', 'api/x.ts', 'NESTED-RULE', 'PLAN-TEXT', 'TODO-TEXT', 'NOTE-LINE', "Today's date"];

function project(replies, window = undefined) {
  const root = folder({
    'AGENTS.md': 'Root rule',
    'api/AGENTS.md': 'NESTED-RULE',
    'api/x.ts': 'x',
    'skills/report/SKILL.md': '---\ndescription: Reports\n---\nSKILL-BODY',
  });
  const path = join(folder(), 'agent.db');
  const model = fakeModel(({ index }) => replies[index] ?? 'done');
  const summaryModel = fakeModel(() => 'Summary.');
  const start = () =>
    open({
      model,
      store: sqliteStore(path),
      contextStrategy: { summaryModel, window },
      permissions: { mode: 'plan' },
      onApproval: () => ({ approve: true }),
      plugins: [
        workspace({ root }),
        projectInstructions({ root }),
        skills({ dirs: [join(root, 'skills')] }),
        memory(),
        planning(),
      ],
    });
  /** Each use is a restart. */
  async function withSession(use) {
    const harness = start();
    await use(harness.session('s'));
    await harness.close();
  }
  return { model, summaryModel, withSession };
}

const timesIn = ({ prompt }) => RESTORED.map((text) => [text, JSON.stringify(prompt).split(text).length - 1]);
const ONCE = RESTORED.map((text) => [text, 1]);

test('each request starts with the bytes of the one before, across turns and restarts', async () => {
  const { model, withSession } = project(WORK);
  await withSession(async (session) => {
    await session.run('one');
    await session.run('two');
  });
  await withSession((session) => session.run('three'));
  await withSession((session) => session.run('four'));
  const bytes = model.requests.map(({ tools, prompt }) => JSON.stringify([tools, ...prompt]).slice(0, -1));
  expect(bytes).toHaveLength(WORK.length + 4);
  for (const [index, next] of bytes.slice(1).entries()) expect(next.slice(0, bytes[index].length)).toBe(bytes[index]);
});

test('what the plugins gave comes back once after each summary, also across restarts', async () => {
  const { model, withSession } = project(WORK);
  await withSession((session) => session.run('work'));
  for (let round = 0; round < 2; round++) {
    await withSession((session) => session.compact());
    await withSession((session) => session.run('go on'));
    await withSession((session) => session.run('and on'));
    for (const request of model.requests.slice(-2)) expect(timesIn(request)).toEqual(ONCE);
  }
});

test('it also comes back after summaries in the middle of a turn', async () => {
  const filler = Array.from({ length: 24 }, (_, index) => [
    'Thinking aloud. '.repeat(400),
    call('grep', { pattern: `absent${index}` }),
  ]);
  const { model, summaryModel, withSession } = project([...WORK, ...filler], 16_000);
  await withSession(async (session) => expect((await session.run('work')).status).toBe('completed'));
  expect(summaryModel.requests.length).toBeGreaterThan(1);
  expect(timesIn(model.requests.at(-1))).toEqual(ONCE);
});
