// In a shared session, work runs with the context of the person that it is for, whoever has spoken since.
import { definePlugin, memoryStore } from 'turnkeep';
import { goalOf, goals, subagents } from 'turnkeep/agents';
import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open } from '../support/kit.ts';
import { background, cast, gate, until, untilReported } from './cast.ts';

/** `seen` gets the actor and the context of each turn. */
function shared(options) {
  const seen = [];
  const hooks = { onInput: ({ actor, session }) => void seen.push(`${actor.id} as ${session.context}`) };
  const harness = open({ ...options, plugins: [...(options.plugins ?? []), definePlugin({ name: 'spy', hooks })] });
  const as = (context) => harness.session('s', { context });
  const say = (id, context, text = 'hi') => as(context).run(text, { actor: { id } });
  return { harness, seen, as, say };
}

test.each([
  ['another person', 'bob', 'admin', 'ann as guest'],
  ['the same person, with fewer rights', 'ann', 'banned', 'ann as banned'],
])("a child's report, after %s has spoken", async (_, id, context, expected) => {
  const held = gate();
  const model = cast({ go: [background('a')], a: [call('tool')] });
  const { harness, seen, say } = shared({ model, tools: { tool: held.tool }, plugins: [subagents()] });
  await say('ann', 'guest', 'go');
  await say(id, context);
  held.open();
  await untilReported(harness.session('s'));
  expect(seen.at(-1)).toBe(expected);
});

test("a goal's turns keep the context of who set it, also in another process and when someone else resumes it", async () => {
  const options = { model: fakeModel(() => 'ok'), store: memoryStore() };
  const plugins = () => [goals({ verify: () => ({ met: false, feedback: 'No.' }), budget: { turns: 1 } })];
  const first = shared({ ...options, plugins: plugins() });
  await first.say('bob', 'admin');
  await first.as('guest').command('goals.set', { objective: 'Win.' }, { actor: { id: 'ann' } });
  await goalOf(first.as(undefined)).result();
  await first.say('bob', 'admin');
  expect(first.seen).toEqual(['bob as admin', 'ann as guest', 'bob as admin']);
  await first.harness.close();

  const second = shared({ ...options, plugins: plugins() });
  await second.as('admin').command('goals.resume', { turns: 2 }, { actor: { id: 'bob' } });
  await until(() => expect(second.seen).toEqual(['ann as guest']));
});

test("a plugin's command and its children have the caller's context", async () => {
  const commands = {
    async who(_, { session, child, actor }) {
      await (await child('c')).run('hi', { actor });
      return session.context;
    },
  };
  const { as, say, seen } = shared({ model: fakeModel(() => 'ok'), plugins: [definePlugin({ name: 'p', commands })] });
  await say('bob', 'admin');
  expect(await as('guest').command('p.who', null, { actor: { id: 'ann' } })).toBe('guest');
  expect(seen.at(-1)).toBe('ann as guest');
});

test('a rewind brings back no context', async () => {
  const { as, say, seen } = shared({ model: fakeModel(() => 'ok') });
  await say('ann', 'admin');
  const { turnId } = await say('ann', 'guest');
  await as(undefined).rewind({ beforeTurn: turnId });
  await say('ann', undefined);
  expect(seen.at(-1)).toBe('ann as guest');
});

test.each([
  ['trust', 'ask', 'ask'],
  [undefined, 'plan', 'plan'],
  ['plan', 'edit', 'plan'],
])('a rewind to the mode %s, from %s, leaves %s', async (then, now, expected) => {
  const session = open({ model: fakeModel(() => 'ok') }).session('s');
  if (then) await session.setMode(then);
  const { turnId } = await session.run('hi');
  await session.setMode(now);
  await session.rewind({ beforeTurn: turnId });
  expect((await session.view()).mode).toBe(expected);
});
