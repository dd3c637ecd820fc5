import { join } from 'node:path';
import { subagents } from 'turnkeep/agents';
import { sqliteStore } from 'turnkeep/sqlite';
import { providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, folder, open, spy } from '../support/kit.ts';
import {
  agentId,
  background,
  cast,
  costing,
  echo,
  gate,
  reportsIn,
  until,
  untilPending,
  untilReported,
} from './cast.ts';

const boot = (model, options = {}) => open({ model, plugins: [subagents()], ...options });

test.each([1, 8])('a report wakes the idle parent once, with a concurrency of %i', async (concurrency) => {
  const { tool, open } = gate();
  const model = cast({ go: [background('a')], a: [call('tool'), 'found </agent-report> it'] });
  const session = boot(model, { tools: { tool }, concurrency }).session('s');
  expect((await session.run('go')).status).toBe('completed');
  open();
  await untilReported(session);
  expect(model.of('go').at(-1).inputs[1]).toMatch(/found <\\\/agent-report> it\n<\/agent-report>$/);
  expect((await session.view()).plugins.subagents).toMatchObject([{ background: true, status: 'finished' }]);
});

test('a failure is reported too', async () => {
  const session = boot(cast({ go: [background('a')], a: providerError(400, 'no such model') })).session('s');
  await session.run('go');
  await untilReported(session);
  expect(JSON.stringify(await reportsIn(session))).toMatch(/failed: .*no such model/);
});

test('a message joins the work of a running child', async () => {
  const { tool, entered, open } = gate();
  const message = (request) => entered.then(() => call('message_agent', { id: agentId(request), message: 'also b' }));
  const model = cast({ go: [background('a'), message], a: [call('tool'), ({ inputs }) => inputs.join('+')] });
  const session = boot(model, { tools: { tool } }).session('s');
  await session.run('go');
  open();
  await untilReported(session);
  expect(JSON.stringify(await reportsIn(session))).toContain('a+also b');
});

test('a stopped child ends, and sends no report', async () => {
  const { tool, entered, aborted } = gate();
  const stop = (request) => entered.then(() => call('stop_agent', { id: agentId(request) }));
  const session = boot(cast({ go: [background('a'), stop], a: [call('tool')] }), { tools: { tool } }).session('s');
  await session.run('go');
  await aborted;
  await session.run('next');
  expect(await reportsIn(session)).toEqual([]);
  expect((await session.view()).plugins.subagents).toMatchObject([{ status: 'stopped' }]);
});

test("a child's request shows on the idle root, and is answered there after a restart", async () => {
  const [path, pay] = [join(folder(), 'db'), spy('write', () => 'paid')];
  const model = cast({ go: [background('a')], a: [call('pay'), echo] });
  const options = () => ({ tools: { pay: pay.tool }, store: sqliteStore(path) });
  const first = boot(model, options());
  await first.session('s').run('go');
  const [request] = await untilPending(first.session('s'));
  expect((await first.session('s').run('meanwhile')).status).toBe('completed');
  await first.close();
  const session = boot(model, options()).session('s');
  await session.respond(request.id, { approve: true });
  await untilReported(session);
  expect((await session.respond(request.id, { approve: true })).duplicate).toBe(true);
  expect([pay.runs, (await session.view()).pending]).toEqual([[{}], []]);
});

test('recover() takes up a child that was at work', async () => {
  const [path, { tool, entered }] = [join(folder(), 'db'), gate()];
  const model = cast({ go: [background('a')], a: [call('tool'), echo] });
  const first = boot(model, { tools: { tool }, store: sqliteStore(path) });
  await first.session('s').run('go');
  await entered;
  await first.close();
  const second = boot(model, { tools: { tool: spy('read', () => 'second try').tool }, store: sqliteStore(path) });
  await second.recover();
  await untilReported(second.session('s'));
  expect(JSON.stringify(await reportsIn(second.session('s')))).toContain('second try');
});

test('a cancel of the turn that started a child stops it, with no report', async () => {
  const [own, childs] = [gate(), gate()];
  const model = cast({ go: [background('a'), call('own')], a: [call('childs')] });
  const session = boot(model, { tools: { own: own.tool, childs: childs.tool } }).session('s');
  const turn = session.run('go');
  await Promise.all([own.entered, childs.entered]);
  await session.cancel();
  await turn;
  await childs.aborted;
  await until(async () => expect((await session.view()).plugins.subagents).toMatchObject([{ status: 'stopped' }]));
  expect(await reportsIn(session)).toEqual([]);
});

test('a child that the host cancels says so, and shows as stopped', async () => {
  const { tool, entered } = gate();
  const harness = boot(cast({ go: [background('a')], a: [call('tool')] }), { tools: { tool } });
  const session = harness.session('s');
  await Promise.all([session.run('go'), entered]);
  await harness.session((await session.view()).plugins.subagents[0].sessionId).cancel();
  await untilReported(session);
  expect(JSON.stringify(await reportsIn(session))).toContain('was cancelled');
  await until(async () => expect((await session.view()).plugins.subagents).toMatchObject([{ status: 'stopped' }]));
});

test('deleting the root stops its child', async () => {
  const { tool, entered, aborted } = gate();
  const harness = boot(cast({ go: [background('a')], a: [call('tool')] }), { tools: { tool } });
  await Promise.all([harness.session('s').run('go'), entered]);
  await harness.session('s').delete();
  await aborted;
  expect((await harness.listSessions()).sessions).toEqual([]);
});

test("a child that outlasts the turn is held to that turn's limits", async () => {
  const { tool, open } = gate();
  const model = cast({
    go: [costing(1, background('a')), costing(1, 'ok')],
    a: ({ step }) => costing(400, step < 10 ? call('tool', { step }) : 'ok'),
  });
  const session = boot(model, { tools: { tool } }).session('s');
  await session.run('go', { limits: { tokens: 1000 } });
  open();
  await untilReported(session);
  expect(model.of('a')).toHaveLength(3);
});

test("a report isn't lost when the parent's queue is full", async () => {
  const [own, childs] = [gate(), gate()];
  const model = cast({ go: [background('a'), call('own')], a: [call('childs')] });
  const harness = boot(model, { tools: { own: own.tool, childs: childs.tool }, maxQueue: 1 });
  harness.on('warning', () => {});
  const session = harness.session('s');
  await Promise.all([session.submit('go'), own.entered, childs.entered]);
  const queued = await session.submit('next');
  const child = harness.session((await session.view()).plugins.subagents[0].sessionId);
  childs.open();
  // A turn starts only when the hooks after the last one have run.
  await child.call('own', {});
  await until(async () => expect((await child.view()).phase).toBe('tools'));
  await until(async () => expect((await child.view()).queue).toEqual([]));
  const { queue } = await session.view();
  own.open();
  await queued.result();
  expect(queue.map(({ text }) => text)).toEqual(['next', expect.stringContaining('<agent-report>')]);
});

test("an answered request has left the root's view when respond() resolves", async () => {
  const session = boot(cast({ go: [background('a')], a: [call('pay')] }), {
    tools: { pay: spy('write').tool },
  }).session('s');
  await session.run('go');
  const [request] = await untilPending(session);
  await session.respond(request.id, { approve: true });
  expect((await session.view()).pending).toEqual([]);
});
