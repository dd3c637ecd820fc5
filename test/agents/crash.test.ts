import { setImmediate } from 'node:timers/promises';
import { goalOf, goals, subagents } from 'turnkeep/agents';
import { crashTest } from 'turnkeep/testing';
import { workflows } from 'turnkeep/workflow';
import { expect, test } from 'vitest';
import { call, spy } from '../support/kit.ts';
import { background, cast, echo, reportsIn } from './cast.ts';

const script = "return agent('writer').ask('draft');";

test('a goal, a background child, a workflow and an approval in a child survive a crash at any commit', async () => {
  const { commits } = await crashTest({
    options: (sideEffect) => ({
      model: cast({
        go: [background('settle'), call('run_workflow', { script }), echo, echo],
        settle: [call('pay'), 'settled'],
        draft: 'the draft',
      }),
      tools: { pay: spy('write', () => (sideEffect('pay'), 'paid')).tool },
      permissions: { allow: ['run_workflow'] },
      plugins: [subagents(), workflows(), goals({ verify: ({ text }) => text.includes('the draft') })],
    }),
    async run(harness) {
      const session = harness.session('s');
      await goalOf(session).set({ id: 'g', objective: 'go' });
      for (const deadline = Date.now() + 60_000; ; await setImmediate()) {
        const { pending, plugins, status } = await session.view();
        for (const { id } of pending) await session.respond(id, { approve: true });
        if (plugins.goals.status !== 'active' && status === 'idle') break;
        if (Date.now() > deadline) throw new Error(`It hangs: ${JSON.stringify({ status, pending, plugins })}`);
      }
      expect(await goalOf(session).get()).toMatchObject({ status: 'met', spent: { turns: 1 } });
      expect(await reportsIn(session)).toHaveLength(1);
    },
  });
  expect(commits).toBeGreaterThan(20);
}, 180_000);
