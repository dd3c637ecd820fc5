import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { subagents } from 'turnkeep/agents';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel, replayModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, spy } from '../support/kit.js';
import { project } from './command.js';

test("sessions, replay and stats read any harness's and tenant's sessions, and run none", async () => {
  const { cwd, run } = await project();
  const store = sqliteStore(join(cwd, 'app.db'));
  const model = fakeModel([call('pay', { sum: 5 }), 'Paid\x1b[2J\x9b.']);
  const paid = open({ name: 'shop', store, model, tools: { pay: spy('write').tool } })
    .tenant('acme')
    .session('order-1');
  const { pending } = await paid.run('Pay\x1b[2J it');
  await (await paid.respond(pending[0].id, { approve: true, actor: { id: 'u1' } })).result();
  const queued = open({ store, model, runTurns: false }).session('order-2');
  await queued.submit('Later');
  const step = (await Array.fromAsync(paid.entries())).findLast(({ type }) => type === 'step.replied').seq;

  const results = await Promise.all(
    [
      'sessions',
      'replay order-1',
      `replay --name shop --step ${step}`,
      'replay order-1 --jsonl',
      'stats',
      'replay order',
    ].map((args) => run([...args.split(' '), '--store', 'app.db'])),
  );
  const [sessions, replay, request, jsonl, stats] = results.map(({ stdout }) => stdout);
  expect(sessions).toMatch(/order-2 +unfinished .*Later\norder-1 +shop +acme +idle /);
  expect(replay).toMatch(/✓ pay {"sum":5}\n.*approved by u1[^]*Paid/);
  expect(request).toMatch(/assistant\n {2}pay {"sum":5}\n\ntool\n {2}ok/);
  expect((await replayModel(jsonl)).inputs).toEqual(['Pay\x1b[2J it']);
  expect(stats).toMatch(/Sessions +2\nTurns +1 completed[^]*pay +1 +100%/);
  expect(results.at(-1)).toMatchObject({ code: 2, stderr: expect.stringContaining('fits 2 sessions') });
  for (const control of ['\x1b', '\x9b']) expect(results.map(({ stdout }) => stdout).join('')).not.toContain(control);
  expect((await queued.view()).queue).toHaveLength(1);
});

test('a store that is missing is not created', async () => {
  const { cwd, env, run } = await project();
  expect(await run(['stats', '--store', 'typo.db'])).toMatchObject({ code: 2 });
  expect(await run(['sessions', '--json'])).toMatchObject({ code: 0, stdout: '[]\n' });
  expect([...readdirSync(cwd), ...readdirSync(env.TURNKEEP_HOME)]).toEqual([]);
});

test("ids with a slash: a prefix finds the root, -c skips another host's session, and a child isn't resumed", async () => {
  const { cwd, run } = await project(['First.', 'Second.']);
  const inStore = (...args) => run([...args, '--store', 'app.db']);
  const own = JSON.parse((await inStore('-p', 'go', '--json')).stdout).sessionId;
  const model = fakeModel([call('run_agent', { role: 'explore', task: 'Look' }), 'Seen.', 'Done.']);
  const store = sqliteStore(join(cwd, 'app.db'));
  await open({ store, model, plugins: [subagents()] })
    .session('chat/T1/42')
    .run('Hi');

  const { sessionId, children } = JSON.parse((await inStore('replay', 'chat/T1', '--json')).stdout);
  expect([sessionId, children.length]).toEqual(['chat/T1/42', 1]);
  expect((await inStore('replay', children[0].slice(0, -1))).stdout).toContain('Seen.');
  expect(await inStore('-r', children[0], '-p', 'go')).toMatchObject({ code: 2 });
  expect(JSON.parse((await inStore('-c', '-p', 'go', '--json')).stdout)).toMatchObject({ sessionId: own });
  const noStep = await inStore('replay', own, '--step', '1');
  expect(noStep).toMatchObject({ code: 2, stderr: expect.stringMatching(/no step 1\..*: \d+, \d+\n/) });
});
