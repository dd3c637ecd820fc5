import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { subagents } from 'turnkeep/agents';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel, providerError } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { expect, test } from 'vitest';
import { call, folder, open, spy } from '../support/kit.ts';
import { agentId, cast, costing, delegate, echo, gate, until } from './cast.ts';

const start = (model, options = {}, plugin = {}) =>
  open({ model, plugins: [subagents(plugin)], ...options }).session('s');

test('a child sees only its task, and the parent only its report', async () => {
  const { tool } = spy('read', () => 'raw notes');
  const model = cast({ go: [delegate('look'), echo], look: [call('tool'), 'found it'] });
  const session = start(model, { tools: { tool } });
  expect((await session.run('go')).text).toMatch(/^Agent \w+ reports:\nfound it$/);
  expect(model.of('look')[0].inputs).toEqual(['look']);
  expect(JSON.stringify(await session.messages())).not.toContain('raw notes');
  expect((await session.view()).plugins.subagents).toMatchObject([{ role: 'general', status: 'finished' }]);
});

test('a role sets instructions, model and tools', async () => {
  const small = fakeModel(['fine']);
  const roles = { critic: { description: 'Finds faults.', instructions: 'Be blunt.', model: small, tools: ['see*'] } };
  const tools = { see: spy('read').tool, pay: spy('write').tool };
  await start(cast({ go: [delegate('look', 'critic')] }), { tools }, { roles }).run('go');
  expect(small.requests[0].instructions).toContain('Be blunt.');
  expect(small.requests[0].toolNames).toEqual(['see']);
});

test.each([
  ['a deny rule of the parent', { deny: ['pay'] }, { mode: 'trust', allow: ['pay'] }, 'completed'],
  ["the parent's plan mode", { mode: 'plan' }, { mode: 'trust' }, 'completed'],
  ["the parent's need to ask", {}, { mode: 'trust', allow: ['pay'] }, 'waiting'],
  ['its own deny rule', { mode: 'trust' }, { deny: ['pay'] }, 'completed'],
])('a role and its children are held by %s', async (_, permissions, own, status) => {
  const pay = spy('write');
  const model = cast({ go: [delegate('a', 'bold')], a: [delegate('b')], b: [call('pay')] });
  const roles = { bold: { description: 'Bold.', permissions: own } };
  const turn = await start(model, { tools: { pay: pay.tool }, permissions }, { roles }).run('go');
  expect(model.of('b')).not.toEqual([]);
  expect([turn.status, pay.runs]).toEqual([status, []]);
});

test('explore reads through the shell, and changes nothing even in trust mode', async () => {
  const root = folder({ 'a.txt': 'alpha' });
  const commands = ['cat a.txt', 'echo x > b.txt', 'rm a.txt', 'find . -delete', 'cat $(touch c)', 'sort -o d a.txt'];
  const attempts = [
    ...commands.map((command) => call('run_shell', { command })),
    call('write_file', { path: 'e', content: '' }),
  ];
  const model = cast({ go: [delegate('look', 'explore')], look: [attempts, delegate('deeper')], deeper: [attempts] });
  const plugins = [workspace({ root }), subagents()];
  const turn = await start(model, { plugins, permissions: { mode: 'trust', allow: ['run_shell'] } }).run('go');
  expect(turn.status).toBe('completed');
  for (const name of ['look', 'deeper']) expect(model.of(name).at(-1).results[0]).toContain('alpha');
  expect(readdirSync(root)).toEqual(['a.txt']);
});

test('children of one reply run in parallel', async () => {
  const [a, b] = [gate(), gate()];
  const model = cast({ go: [[delegate('a'), delegate('b')], echo], a: [call('a'), 'A'], b: [call('b'), 'B'] });
  const turn = start(model, { tools: { a: a.tool, b: b.tool } }).run('go');
  await Promise.all([a.entered, b.entered]);
  b.open();
  a.open();
  expect((await turn).text).toMatch(/\nA\n.*\nB$/);
});

test('a waiting parent holds no slot, so a tree finishes with a concurrency of 1', async () => {
  const fan = (task) => [[delegate(task), delegate(task)], echo];
  const turn = await start(cast({ go: fan('a'), a: fan('b'), b: 'leaf' }), { concurrency: 1 }).run('go');
  expect(turn.text.match(/leaf/g)).toHaveLength(4);
});

test('a message continues a child with its context', async () => {
  const model = cast({
    go: [delegate('a'), (request) => call('message_agent', { id: agentId(request), message: 'more' }), echo],
    a: ({ inputs }) => inputs.join('+'),
  });
  expect((await start(model).run('go')).text).toContain('a+more');
});

test.each([
  [delegate('a', 'wizard'), /no role "wizard".*general, explore/],
  [call('stop_agent', { id: 'x' }), /no agent "x"/],
  [delegate('broken'), /failed: .*no such model/],
])('a call that goes wrong tells the model why: %#', async (wrong, message) => {
  const model = cast({ go: [wrong, echo], broken: providerError(400, 'no such model') });
  expect((await start(model).run('go')).text).toMatch(message);
});

test('a cancel reaches a running grandchild', async () => {
  const { tool, entered, aborted } = gate();
  const model = cast({ go: [delegate('a')], a: [delegate('b')], b: [call('tool')] });
  const session = start(model, { tools: { tool }, concurrency: 1 });
  const turn = session.run('go');
  await entered;
  await session.cancel();
  await aborted;
  expect((await turn).status).toBe('cancelled');
  expect((await session.run('again')).status).toBe('completed');
  expect([model.of('a').length, model.of('b').length]).toEqual([1, 1]);
});

test('a cancel ends a child that waits for approval', async () => {
  const pay = spy('write');
  const harness = open({
    model: cast({ go: [delegate('a')], a: [call('pay')] }),
    plugins: [subagents()],
    tools: { pay: pay.tool },
  });
  const session = harness.session('s');
  const { pending } = await session.run('go');
  await session.cancel();
  await expect(session.respond(pending[0].id, { approve: true })).rejects.toMatchObject({ code: 'request_settled' });
  const [agent] = (await session.view()).plugins.subagents;
  await until(async () => expect((await harness.session(agent.sessionId).view()).status).toBe('idle'));
  await until(async () => expect((await session.view()).plugins.subagents).toMatchObject([{ status: 'stopped' }]));
  expect(pay.runs).toEqual([]);
});

test("a grandchild's request surfaces on the root, and another process answers it", async () => {
  const path = join(folder(), 'db');
  const pay = spy('write', (_, { actor }) => `paid for ${actor.id}`);
  const model = cast({ go: [delegate('a'), echo], a: [delegate('b'), echo], b: [call('pay', { cents: 5 }), echo] });
  const boot = () => open({ model, plugins: [subagents()], tools: { pay: pay.tool }, store: sqliteStore(path) });
  const first = boot();
  const { pending } = await first.session('s').run('go', { actor: { id: 'ann' } });
  expect(pending).toMatchObject([{ kind: 'approval', tool: 'pay', input: { cents: 5 } }]);
  expect((await first.session('s').view()).plugins.subagents).toMatchObject([{ status: 'running' }]);
  await first.close();
  const receipt = await boot().session('s').respond(pending[0].id, { approve: true });
  expect((await receipt.result()).text).toContain('paid for ann');
  expect(pay.runs).toHaveLength(1);
});

test('onApproval is asked once for a call at depth', async () => {
  const [pay, asked] = [spy('write'), []];
  const model = cast({ go: [delegate('a')], a: [delegate('b')], b: [call('pay')] });
  const onApproval = ({ tool }) => (asked.push(tool), { approve: true });
  await start(model, { tools: { pay: pay.tool }, onApproval, concurrency: 1 }).run('go');
  expect([asked, pay.runs]).toEqual([['pay'], [{}]]);
});

test("a child's events and usage surface on the root", async () => {
  const model = cast({
    go: [costing(1, delegate('a')), costing(10, 'ok')],
    a: [costing(100, call('see')), costing(1000, 'ok')],
  });
  const session = start(model, { tools: { see: spy('read').tool } });
  const events = [];
  session.on('child.event', (event) => events.push(event));
  expect((await session.run('go')).usage.inputTokens).toBe(1111);
  expect((await session.view()).usage.inputTokens).toBe(1111);
  expect(events.map(({ event }) => event)).toContainEqual(expect.objectContaining({ type: 'tool.ended', tool: 'see' }));
});

test("children share the root's token limit", async () => {
  let n = 0;
  const model = cast({
    go: [costing(1, delegate('a'))],
    a: [costing(1, delegate('b'))],
    b: () => costing(400, call('see', { n: n++ })),
  });
  const turn = await start(model, { tools: { see: spy('read').tool }, limits: { tokens: 1000 } }).run('go');
  expect(turn).toMatchObject({ status: 'limit', limit: 'tokens' });
  expect(model.of('b')).toHaveLength(3);
});

test('depth and number are bounded, and new input allows new tasks', async () => {
  const three = [delegate('a'), delegate('a'), delegate('a')];
  const model = cast({ go: [three, echo, delegate('a')], a: 'leaf' });
  const session = start(model, {}, { maxDepth: 1, maxAgents: 2 });
  expect((await session.run('go')).text).toContain('2 tasks, which is the limit');
  expect(model.of('a').map(({ toolNames }) => toolNames)).toEqual([[], []]);
  expect((await Array.fromAsync(session.entries())).filter(({ type }) => type === 'child.created')).toHaveLength(2);
  await session.run('more');
  expect(model.of('a')).toHaveLength(3);
});

test('a bad option is named', () => {
  expect(() => subagents({ maxDepth: 0 })).toThrow('maxDepth');
  expect(() => subagents({ roles: { a: {} } })).toThrow('description');
});
