import { setTimeout as sleep } from 'node:timers/promises';
import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';

const permissions = { mode: 'trust' };

function traced() {
  const trace = [];
  const execute = async ({ n }) => (trace.push(`+${n}`), await sleep(5), trace.push(`-${n}`), n);
  const tools = Object.fromEntries(
    ['read', 'idempotent', 'write'].map((effect) => [effect, spy(effect, execute).tool]),
  );
  return { trace, tools };
}
const calls = (names) => names.split(' ').map((name, n) => call(name, { n }));

test.each(['write write', 'read write read', 'idempotent read write'])('%s run in order', async (names) => {
  const { trace, tools } = traced();
  await play({ tools, permissions }, calls(names));
  expect(trace).toEqual(names.split(' ').flatMap((_, n) => [`+${n}`, `-${n}`]));
});

test.each([
  ['read', {}],
  ['write', { parallel: true }],
])('%s calls with %j overlap, and their results keep the order of the calls', async (effect, rest) => {
  const second = Promise.withResolvers();
  const { tool } = spy(effect, ({ n }) => (n ? (second.resolve('first'), 'second') : second.promise), rest);
  expect((await play({ tools: { tool }, permissions }, calls('tool tool'))).results).toEqual(['first', 'second']);
});

test('a read starts while the model streams, and a write only after it', async () => {
  const { trace, tools } = traced();
  const model = fakeModel([[...calls('read write'), { delayMs: 50 }, 'end'], 'done']);
  const session = open({ model, tools, permissions }).session('s');
  session.on('text.delta', ({ text }) => trace.push(text));
  await session.run('go');
  expect(trace.filter((mark) => !mark.startsWith('-'))).toEqual(['+0', 'end', '+1', 'done']);
});

test('an early read of a reply that breaks ends once, and its write never runs', async () => {
  const { trace, tools } = traced();
  const reply = [...calls('read write'), { delayMs: 50 }, new Error('terminated')];
  const { statuses, results } = await play({ tools, permissions }, reply);
  expect([statuses, results, trace.includes('+1')]).toEqual([['cancelled'], [], false]);
});

test('a denied or failed call does not stop later ones', async () => {
  const { tools, trace } = traced();
  const options = { tools, permissions: { ...permissions, deny: ['idempotent'] } };
  const { statuses } = await play(options, calls('idempotent missing write'));
  expect([statuses.sort(), trace]).toEqual([
    ['denied', 'error', 'ok'],
    ['+2', '-2'],
  ]);
});

test('approvals are asked together, and calls run in order whichever is answered first', async () => {
  const { trace, tools } = traced();
  const { turn, session } = await play({ tools }, calls('write read write'));
  expect(turn.pending.map(({ input }) => input.n)).toEqual([0, 2]);
  await (await session.respond(turn.pending[1].id, { approve: true })).result();
  expect(trace).toEqual([]);
  await (await session.respond(turn.pending[0].id, { approve: true })).result();
  expect(trace.join('')).toBe('+0-0+1-1+2-2');
});

test('a call that waits starts again with its answer and its key, and reports progress', async () => {
  const keys = [];
  const { tool } = spy('read', async (_, { wait, idempotencyKey, progress }) => {
    keys.push(idempotencyKey);
    progress((await wait('colour', { reason: 'Which?' })).value);
  });
  const { turn, session } = await play({ tools: { tool } }, call('tool'));
  expect(turn.pending).toMatchObject([{ kind: 'question', reason: 'Which?' }]);
  const progress = [];
  session.on('tool.progress', ({ data }) => progress.push(data));
  await (await session.respond(turn.pending[0].id, { value: 'blue' })).result();
  expect([progress, keys]).toEqual([['blue'], [keys[0], keys[0]]]);
});

test.each([
  ['the next reply', (first, again) => [first, again]],
  ['the same reply', (first, again) => [[first, again]]],
])('a write of unknown outcome asks when %s repeats it, even in trust mode', async (_, replies) => {
  const { tool, runs } = spy('write', () => new Promise(() => {}), { timeoutMs: 10 });
  const script = replies(call('tool', { a: 1, b: 2 }), call('tool', { b: 2, a: 1 }));
  const { turn } = await play({ tools: { tool }, permissions }, ...script);
  expect([turn.status, runs.length]).toEqual(['waiting', 1]);
});
