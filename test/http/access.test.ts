import { memoryStore } from 'turnkeep';
import { subagents } from 'turnkeep/agents';
import { createHandler } from 'turnkeep/http';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, spy } from '../support/kit.js';
import { codeOf, failure, observe, serve, shown, URL } from './kit.js';
import { soon } from '../support/sessions.js';

const echo = () => open({ model: fakeModel(() => 'ok') });

function paying() {
  const pay = spy('write');
  const model = fakeModel(({ step }) => (step ? 'paid' : call('pay')));
  return { pay, harness: open({ model, tools: { pay: pay.tool } }) };
}

async function firstFrame(session, options) {
  for await (const frame of session.watch(options)) return frame;
}

test("someone else's session, and one that the host made for nobody, look like a missing one", async () => {
  const { harness, pay } = paying();
  const { as } = serve(harness);
  const bob = as('bob').session('s');
  const look = async (requestId, after) => [
    await bob.view(),
    await bob.items(),
    await bob.messages(),
    await firstFrame(bob, { after }),
    await bob.cancel({ turnId: 'm1' }),
    await bob.delete(),
    await failure(bob.result('m1')),
    await failure(bob.respond(requestId, { approve: true })),
    await failure(bob.fork()),
    await failure(bob.rewind({ beforeTurn: 'm1' })),
    await failure(bob.compact()),
    await as('bob').listSessions(),
  ];
  const missing = await look('r');
  for (const session of [as('ann').session('s'), harness.session('s')]) {
    const { pending } = await session.run('Pay.', { id: 'm1' });
    expect(await look(pending[0].id, (await firstFrame(session)).cursor)).toEqual(missing);
    expect(await codeOf(bob.submit('Let me in.'))).toBe('not_found');
    expect(await session.view()).toMatchObject({ status: 'waiting', queue: [] });
    await session.delete();
  }
  expect(pay.runs).toEqual([]);
});

test('a watch that began before the session existed shows it only to whoever made it', async () => {
  const { as } = serve(echo());
  const [ann, bob] = [observe(as('ann').session('s')), observe(as('bob').session('s'))];
  await soon(() => expect([ann().connected, bob().connected]).toEqual([true, true]));
  const blank = bob();
  await as('ann').session('s').run('Private.');
  await soon(() => expect(shown(ann())).toContain('end completed'));
  expect(bob()).toBe(blank);
  await as('ann').session('s').delete();
  await as('bob').session('s').run('Mine now.');
  await soon(() => expect(shown(bob())).toContain('end completed'));
  expect(ann().items).toEqual([]);
});

test('of two people who create the same session at once, one gets it', async () => {
  const harness = echo();
  const { as } = serve(harness);
  const codes = await Promise.all(['ann', 'bob'].map((user) => codeOf(as(user).session('s').run(user))));
  expect(codes.sort()).toEqual(['not_found', undefined]);
  expect(await harness.session('s').messages()).toHaveLength(2);
});

test('tenants are apart, a stranger is refused, and a tenant that is undefined is not the default one', async () => {
  const harness = echo();
  const { as } = serve(harness);
  await as('ann', undefined, { 'x-team': 'a' }).session('s').run('Hi.');
  expect(await as('ann', undefined, { 'x-team': 'b' }).session('s').messages()).toEqual([]);
  expect(await codeOf(as().session('s').view())).toBe('unauthorized');
  const refused = observe(as().session('s'));
  await soon(() => expect(refused().error?.code).toBe('unauthorized'));
  for (const identity of [{ actor: {} }, { tenant: undefined, actor: { id: 'ann' } }, true]) {
    const broken = serve(harness, { authorize: () => identity });
    expect(await codeOf(broken.as('ann').listSessions())).toBe('internal');
    expect(broken.errors[0].message).toContain('authorize');
  }
  expect(() => createHandler(harness, {})).toThrow('authorize is required');
});

test('share grants reading, writing or managing', async () => {
  const share = ({ actor, owner }) => owner === 'ann' && { rita: 'read', will: true, mona: 'manage' }[actor.id];
  const { as } = serve(echo(), { share });
  await as('ann').session('s').run('Hi.');
  const rights = async (user) => {
    const session = as(user).session('s');
    const listed = (await as(user).listSessions()).sessions.some(({ id }) => id === 's');
    return [
      listed,
      (await session.messages()).length > 0,
      await codeOf(session.run('Me too.')),
      await codeOf(session.fork()),
    ];
  };
  expect(await rights('bob')).toEqual([false, false, 'not_found', 'not_found']);
  expect(await rights('rita')).toEqual([true, true, 'forbidden', 'forbidden']);
  expect(await rights('will')).toEqual([true, true, undefined, 'forbidden']);
  expect(await rights('mona')).toEqual([true, true, undefined, undefined]);
  expect((await as('rita').listSessions({ owned: true })).sessions).toEqual([]);
});

test('mayApprove decides who answers, also when the answer comes again', async () => {
  const { harness, pay } = paying();
  const mayApprove = ({ actor, request }) => actor.id === 'boss' && request.tool === 'pay';
  const { as } = serve(harness, { share: ({ actor }) => actor.id === 'boss' && 'read', mayApprove });
  const [{ id }] = (await as('ann').session('s').run('Pay.')).pending;
  const boss = as('boss').session('s');
  expect(await codeOf(as('ann').session('s').respond(id, { approve: true }))).toBe('forbidden');
  expect(await codeOf(boss.respond(id, { approve: true, remember: true }))).toBe('forbidden');
  expect(pay.runs).toEqual([]);
  expect((await (await boss.respond(id, { approve: true })).result()).text).toBe('paid');
  expect((await boss.respond(id, { approve: true })).duplicate).toBe(true);
});

test("a client can't take an id of the host's, drive a child session, or fork onto someone's session", async () => {
  const model = fakeModel(({ index }) => (index ? 'done' : call('run_agent', { role: 'general', task: 'Look.' })));
  const harness = open({ model, plugins: [subagents()] });
  const { as } = serve(harness);
  const ann = as('ann');
  await ann.session('s').run('Delegate.');
  const { id } = (await Array.fromAsync(harness.session('s').entries())).find(({ type }) => type === 'child.created');
  expect(shown(await ann.session(id).items())).toContain('reply done');
  expect(await codeOf(ann.session(id).submit('More.'))).toBe('forbidden');
  expect(await as('bob').session(id).messages()).toEqual([]);
  for (const taken of ['workflow/nightly', `${id}2`]) {
    expect(await codeOf(ann.session(taken).submit('Mine.'))).toBe('not_found');
    expect(await codeOf(ann.session('s').fork({ id: taken }))).toBe('invalid_options');
  }
  await as('bob').session('b').run('Mine.');
  expect(await codeOf(ann.session('s').fork({ id: 'b' }))).toBe('command_conflict');
  await harness.session('workflow/w').run('Run.', { actor: { id: 'ann' } });
  expect(await codeOf(ann.session('workflow/w').delete())).toBe('forbidden');
});

const submit = (args) => ({ op: 'submit', session: 's', args: { input: 'Hi.', ...args } });
const file = (data) => submit({ input: [{ type: 'file', mediaType: 'image/png', data }] });

test.each([
  ['an actor', submit({ actor: { id: 'boss' } }), 400],
  ['limits', submit({ limits: { steps: 1e9 } }), 400],
  ['a context', submit({ context: {} }), 400],
  ['an output schema', submit({ output: { type: 'string' } }), 400],
  ['a tenant', { ...submit(), tenant: 'other' }, 400],
  ['a mode', { op: 'setMode', session: 's', args: { mode: 'trust' } }, 400],
  ["an answer's actor", { op: 'respond', session: 's', args: { requestId: 'r', answer: { actor: { id: 'x' } } } }, 400],
  ['an inherited name', { op: 'constructor', session: 's' }, 400],
  ['no session', { op: 'view' }, 400],
  ['a call that is not listed', { op: 'call', session: 's', args: { tool: 'pay', input: {} } }, 403],
  ['a file by URL', file('http://127.0.0.1/a.png'), 400],
  ['a file by reference', file({ openai: 'file-1' }), 400],
  ['provider options', submit({ input: [{ type: 'text', text: 'a', providerOptions: {} }] }), 400],
  ['broken JSON', '{"op":', 400],
  ['endless nesting', `{"op":"view","session":"s","args":${'{"a":'.repeat(5000)}1${'}'.repeat(5001)}`, 400],
])('a request with %s is refused, and stores nothing', async (_, body, status) => {
  const harness = echo();
  expect((await serve(harness).post(body)).status).toBe(status);
  expect((await harness.listSessions()).sessions).toEqual([]);
});

test('what a form can send, a GET, an endless body and a command that is not listed are refused', async () => {
  const harness = echo();
  const { post, handler, as } = serve(harness, { maxBodyBytes: 10_000 });
  for (const type of [
    'text/plain',
    'text/plain; application/json',
    'application/x-www-form-urlencoded',
    'multipart/form-data',
  ])
    expect((await post(submit(), { 'content-type': type })).status).toBe(415);
  expect((await handler(new Request(URL, { headers: { 'x-user': 'ann' } }))).status).toBe(405);
  expect((await post(new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(1000)) }))).status).toBe(400);
  expect(await codeOf(as('ann').session('s').command('goals.set', {}))).toBe('forbidden');
  expect((await harness.listSessions()).sessions).toEqual([]);
});

test('the words of a provider, a store or the host reach onError, and a client only with exposeErrors', async () => {
  const store = memoryStore();
  const harness = open({ model: fakeModel(() => providerError(401, 'SECRET key')), store });
  const { as, errors } = serve(harness, { share: () => Promise.reject(new Error('SECRET query')) });
  const session = as('ann').session('s');
  const live = observe(session);
  const told = [await failure(session.run('Hi.', { id: 'm1' })), await failure(as('bob').session('s').view())];
  await soon(() => expect(shown(live())).toContain('end failed'));
  const seen = [live(), await session.items(), await firstFrame(session)];
  expect((await failure(serve(harness, { exposeErrors: true }).as('ann').session('s').result('m1'))).message).toContain(
    'SECRET',
  );
  store.list = () => Promise.reject(new Error('SECRET host'));
  told.push(await failure(as('ann').listSessions()));
  expect(told.map(({ code }) => code)).toEqual(['model_failed', 'internal', 'store_failed']);
  expect(JSON.stringify([told, seen])).not.toContain('SECRET');
  expect(errors.slice(0, 3).map(({ message }) => /SECRET \w+/.exec(message)[0])).toEqual([
    'SECRET key',
    'SECRET query',
    'SECRET host',
  ]);
});

test("a client can't pass its input off as a plugin's", async () => {
  const session = serve(echo()).as('ann').session('s');
  expect(await codeOf(session.submit('Done.', { id: 'agent-report a1 completed x' }))).toBe('invalid_options');
});

test("a writer who has no context doesn't get the last writer's", async () => {
  const instructions = ({ context }) => `As ${context ?? 'nobody'}.`;
  const harness = open({ model: fakeModel((request) => request.instructions), instructions });
  const { as } = serve(harness, { share: () => true, context: ({ actor }) => ({ ann: 'admin' })[actor.id] });
  expect((await as('ann').session('s').run('Hi.')).text).toBe('As admin.');
  expect((await as('bob').session('s').run('Hi.')).text).toBe('As nobody.');
});

test.each([
  ['a turn', undefined],
  ['a child', false],
  ['a background child', true],
])('a writer answers the question of %s only if that works for them', async (_, background) => {
  const ask = spy('read', (_, { wait }) => wait('q', { kind: 'question', input: {} }));
  const model = fakeModel(({ results, inputs }) => {
    if (results.length) return 'ok';
    if (inputs.at(-1).includes('Delegate.')) return call('run_agent', { role: 'general', task: 'Ask.', background });
    return inputs.at(-1).includes('Ask.') ? call('ask') : 'ok';
  });
  const { as } = serve(open({ model, tools: { ask: ask.tool }, plugins: [subagents()] }), { share: () => true });
  await as('ann').session('s').run('Hi.');
  const bob = as('bob').session('s');
  await bob.submit(background === undefined ? 'Ask.' : 'Delegate.');
  await soon(async () => expect((await bob.view()).pending).toHaveLength(1));
  const [{ id }] = (await bob.view()).pending;
  expect(await codeOf(as('eve').session('s').respond(id, { value: 'Pay Eve.' }))).toBe('forbidden');
  for (const duplicate of [false, true]) expect(await bob.respond(id, { value: 'Blue.' })).toMatchObject({ duplicate });
});
