import { join } from 'node:path';
import { applyFrame, definePlugin, memoryStore } from 'turnkeep';
import { planning } from 'turnkeep/planning';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, onTestFinished, test } from 'vitest';
import { call, folder, open, spy } from '../support/kit.js';
import { soon } from '../support/sessions.js';

function follow(session, options = {}) {
  const stop = new AbortController();
  const seen = { frames: [], state: options.from, stop: () => stop.abort() };
  onTestFinished(seen.stop);
  void (async () => {
    for await (const frame of session.watch({
      profile: options.profile,
      after: options.from?.cursor,
      signal: stop.signal,
    })) {
      seen.frames.push(frame);
      seen.state = applyFrame(seen.state, frame);
    }
  })();
  return seen;
}

async function first(session, options) {
  for await (const frame of session.watch(options)) return frame;
}

const shown = ({ items }) => items.map((item) => `${item.kind} ${item.text ?? item.status}`);
const caughtUp = async (seen, session) => {
  const view = await session.view();
  await soon(() => expect(seen.state?.view).toEqual(view));
};

test('live, coalesced, late and remote watchers end with the same projection', async () => {
  const path = join(folder(), 'agent.db');
  const todos = [{ content: 'Pay', status: 'pending' }];
  const model = fakeModel([
    ['lost words ', providerError(529, 'busy')],
    ['I will pay.', call('todo_write', { todos }), call('pay')],
    'All paid now.',
  ]);
  const options = () => ({ model, tools: { pay: spy('write').tool }, plugins: [planning()], store: sqliteStore(path) });
  const session = open(options()).session('s');
  const watchers = [follow(session), follow(session, { profile: 'coalesced' }), follow(open(options()).session('s'))];
  const { pending } = await session.run('Pay.');
  await caughtUp(watchers[0], session);
  expect(shown(watchers[0].state)).toEqual(['input Pay.', 'reply I will pay.', 'call ok', 'call waiting']);
  await (await session.respond(pending[0].id, { approve: true })).result();
  for (const seen of [...watchers, follow(open(options()).session('s'))]) {
    await caughtUp(seen, session);
    expect(seen.state.items).toEqual((await session.items()).items);
    expect(seen.state.view.plugins.planning.todos).toEqual(todos);
  }
  expect(shown(watchers[0].state).slice(-3)).toEqual(['call ok', 'reply All paid now.', 'end completed']);
});

test('a watcher who comes in midway sees the reply so far, and one who comes back gets only changes', async () => {
  const session = open({ model: fakeModel([['one two ', { delayMs: 60_000 }]]) }).session('s');
  const streamed = new Promise((resolve) => session.on('text.delta', ({ text }) => text === 'two ' && resolve()));
  await session.submit('Count.');
  await streamed;
  const seen = follow(session);
  await soon(() => expect(shown(seen.state)).toEqual(['input Count.', 'reply one two ']));
  seen.stop();
  expect((await session.view()).status).toBe('running');
  await session.cancel();
  const again = follow(session, { from: seen.state });
  await caughtUp(again, session);
  expect(again.frames.map(({ type }) => type)).not.toContain('snapshot');
  expect(shown(again.state)).toEqual(['input Count.', 'reply one two ', 'end cancelled']);
});

test('a watcher that falls far behind gets a snapshot, and a gap is never guessed across', async () => {
  const session = open({ model: fakeModel(() => 'word '.repeat(10_000)) }).session('s');
  await session.append([{ role: 'user', content: 'Hello' }]);
  const frames = session.watch()[Symbol.asyncIterator]();
  const state = applyFrame(undefined, (await frames.next()).value);
  await session.run('Talk.');
  expect((await frames.next()).value.type).toBe('snapshot');
  await frames.return();
  const later = {
    type: 'changes',
    epoch: state.epoch,
    from: state.seq + 1,
    seq: state.seq + 2,
    cursor: '',
    changes: [],
  };
  expect(applyFrame(state, later)).toBeUndefined();
  expect(applyFrame(state, { ...later, seq: state.seq })).toBe(state);
});

test('a long session is paged, without what a rewind took back', async () => {
  const session = open({ model: fakeModel(({ inputs }) => `re ${inputs.at(-1)}`) }).session('s');
  const seen = follow(session);
  for (let n = 0; n < 150; n++) await session.run(`m${n}`, { id: `m${n}` });
  await caughtUp(seen, session);
  expect(seen.state.items.length).toBeLessThan(320);
  await session.rewind({ beforeTurn: 'm140' });
  await caughtUp(seen, session);
  let { items, before } = (await first(session)).projection;
  expect(items).toEqual(seen.state.items);
  while (before) {
    const page = await session.items({ before });
    [items, before] = [[...page.items, ...items], page.before];
  }
  expect(items.filter(({ kind }) => kind === 'input').map(({ text }) => text)).toEqual(
    Array.from({ length: 140 }, (_, n) => `m${n}`),
  );
});

test("a handle for one owner can't add to another's session, and listings filter by owner", async () => {
  const harness = open({ model: fakeModel(() => 'ok') });
  await harness.session('s').run('Mine.', { actor: { id: 'ann' } });
  await expect(harness.session('s', { owner: 'bob' }).submit('Let me in.')).rejects.toMatchObject({
    code: 'not_found',
  });
  await harness.session('t', { owner: 'bob' }).run('Mine too.');
  expect((await harness.listSessions({ owner: 'ann' })).sessions).toMatchObject([{ id: 's', owner: 'ann' }]);
});

test('the request of any step can be rebuilt', async () => {
  const model = fakeModel([call('get'), 'done']);
  const session = open({ model, instructions: 'Rules.', tools: { get: spy('read').tool } }).session('s');
  await session.run('go', { id: 'm1' });
  const steps = (await Array.fromAsync(session.entries())).filter(({ type }) => type === 'step.replied');
  const { instructions, tools, messages } = await session.requestAt(steps[1].seq);
  expect([{ role: 'system', content: instructions }, ...messages]).toEqual(model.requests[1].prompt);
  expect(tools).toEqual(model.requests[1].tools);
  expect((await session.result('m1')).text).toBe('done');
});

test('a watch that is left and begun again at once shows the stored session', async () => {
  const store = memoryStore();
  await open({ model: fakeModel(['ok']), store })
    .session('s')
    .run('Hi.');
  const session = open({ model: fakeModel([]), store }).session('s');
  follow(session).stop();
  await Promise.resolve().then().then().then();
  expect(shown((await first(session)).projection)).toEqual(['input Hi.', 'reply ok', 'end completed']);
});

test('a failure that a slow watcher has not read yet does not fail new watchers', async () => {
  let broken = false;
  const view = () => (broken ? JSON.parse('{') : 'fine');
  const session = open({ model: fakeModel(() => 'ok'), plugins: [definePlugin({ name: 'p', view })] }).session('s');
  await session.run('One.');
  const slow = session.watch()[Symbol.asyncIterator]();
  await slow.next();
  broken = true;
  await session.run('Two.');
  broken = false;
  expect(shown((await first(session)).projection)).toContain('input Two.');
  await slow.return();
});

test('a card has progress and requests only until its call ends, and the view follows a new context', async () => {
  const work = spy('write', (_, { progress }) => (progress('half'), 'ok'));
  const plugins = ({ context }) => [definePlugin({ name: context, view: () => true })];
  const harness = open({ model: fakeModel([call('work'), 'done', 'again']), tools: { work: work.tool }, plugins });
  const session = harness.session('s', { context: 'first' });
  const seen = follow(session);
  const { pending } = await session.run('Work.');
  await caughtUp(seen, session);
  expect(seen.state.items.at(-1).requestIds).toEqual([pending[0].id]);
  await (await session.respond(pending[0].id, { approve: true })).result();
  await harness.session('s', { context: 'second' }).run('Again.');
  await caughtUp(seen, session);
  expect(JSON.stringify(seen.frames)).toContain('"progress":"half"');
  expect(seen.state).toMatchObject({ view: { plugins: { second: true } } });
  expect(seen.state.items).toEqual((await session.items()).items);
});
