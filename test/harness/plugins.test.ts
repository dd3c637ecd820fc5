import { definePlugin } from 'turnkeep';
import { expect, test, vi } from 'vitest';
import { spy } from '../support/kit.js';
import { desk, failure, until } from '../support/sessions.js';

const counter = (name = 'counter') =>
  definePlugin({
    name,
    prompt: `Ask ${name}.`,
    view: (state) => state.get('n') ?? 0,
    commands: {
      add: (_, { state }) => state.set('n', (state.get('n') ?? 0) + 1),
      fail: (_, { state }) => (state.set('n', 99), Promise.reject(new Error('no'))),
      put: (value, { values }) => values.set('key', value),
      get: (_, { values }) => values.get('key'),
    },
  });

test('state belongs to one plugin, shows in the view, and follows restarts and forks', async () => {
  const plugins = [counter(), counter('other')];
  const { session, store, model } = desk({ plugins });
  await session.command('counter.add');
  await expect(session.command('counter.fail')).rejects.toThrow('no');
  await expect(session.command('counter.nope')).rejects.toMatchObject(failure('not_found', 'counter.add'));
  await session.run('hi');
  expect(model.requests[0].instructions).toBe('Ask counter.\n\nAsk other.');
  const fork = await desk({ store, plugins }).session.fork();
  expect((await fork.view()).plugins).toEqual({ counter: 1, other: 0 });
});

test('commands sent together lose no change of state', async () => {
  const { session } = desk({ plugins: [counter()] });
  await Promise.all([1, 2, 3].map(() => session.command('counter.add')));
  expect((await session.view()).plugins.counter).toBe(3);
});

test('values are shared by the sessions of one tenant and one plugin', async () => {
  const { harness } = desk({ plugins: [counter(), counter('other')] });
  await harness.tenant('a').session('one').command('counter.put', 7);
  const get = (tenant, plugin) => harness.tenant(tenant).session('two').command(`${plugin}.get`);
  expect([await get('a', 'counter'), await get('b', 'counter'), await get('a', 'other')]).toEqual([
    7,
    undefined,
    undefined,
  ]);
});

test('plugins and resources close once, and a taken name is refused', async () => {
  const [close, closeResource] = [vi.fn(), vi.fn()];
  const commands = { use: (_, { resource }) => void resource('pool', () => ({ close: closeResource })) };
  const { harness } = desk({ plugins: [{ name: 'p', close, commands }] });
  for (const id of ['a', 'b']) await harness.session(id).command('p.use');
  await Promise.all([harness.close(), harness.close()]);
  expect([close.mock.calls.length, closeResource.mock.calls.length]).toEqual([1, 1]);
  expect(() => desk({ plugins: [counter(), counter()] })).toThrow('"counter" is taken');
});

function parent(task, options = {}) {
  const children = [];
  const delegate = spy('read', async (_, { child }) => {
    children.push(await child('helper', { permissions: { allow: ['pay'] } }));
    return (await children[0].run(task, { id: 'task' })).text;
  });
  return { children, ...desk({ plugins: [{ name: 'p', tools: { delegate: delegate.tool } }], ...options }) };
}

test("a child keeps its parent's deny rules, needs no second place, is unlisted, and is deleted with it", async () => {
  const { session, harness, paid, children } = parent('pay x', { concurrency: 1, permissions: { deny: ['pay'] } });
  const { text, usage } = await (await session.call('delegate', {})).result();
  expect(text).toMatch(/^result: .*pay/s);
  expect(paid).toEqual([]);
  expect(usage).toEqual((await children[0].view()).usage);
  expect((await harness.listSessions()).sessions).toHaveLength(1);
  await session.delete();
  expect(await children[0].messages()).toEqual([]);
});

test('cancelling a turn cancels its child', async () => {
  const { session, model, children } = parent('hold');
  await session.call('delegate', {});
  await until(() => model.requests.length);
  await session.cancel();
  expect((await children[0].run('hold', { id: 'task' })).status).toBe('cancelled');
});

test('an afterTurn hook that hangs does not make cancel hang', async () => {
  const { session } = desk({ hooks: { afterTurn: () => new Promise(() => {}) } });
  await session.run('one');
  const receipt = await session.submit('two');
  let status;
  void Promise.all([receipt.result(), session.cancel()]).then(
    ([turn]) => ({ status } = turn),
    () => {},
  );
  await until(() => status === 'cancelled');
});
