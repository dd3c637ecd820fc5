import { definePlugin, memoryStore } from 'turnkeep';
import { subagents } from 'turnkeep/agents';
import { splitMessage } from 'turnkeep/chat';
import { planning } from 'turnkeep/planning';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { codeOf, serve } from '../http/kit.ts';
import { call, open, spy } from '../support/kit.ts';
import { createRoom, join, until } from './room.ts';

const HANG = { delayMs: 60_000 };
const streaming = { editIntervalMs: 2 };
const question = call('ask_user', { question: 'Which?', options: ['Red', 'Blue'] });

test("a follow-up steers, and another person's message gets a turn with their own authority", async () => {
  const room = createRoom();
  const gate = Promise.withResolvers();
  const actors = [];
  const look = spy('read', (_, { actor }) => (actors.push(actor.id), gate.promise));
  const chat = join(room, [call('look'), 'For a.', call('look'), 'For b.'], { tools: { look: look.tool } });
  await chat.say('a', 'start');
  await until(() => expect(actors).toEqual(['a']));
  await chat.say('b', 'me too');
  await chat.say('a', 'in French', false);
  gate.resolve('ok');
  await room.shows('For a.', 'For b.');
  expect(chat.model.requests[1].inputs.join()).toContain('in French');
  expect(chat.model.requests[1].inputs.join()).not.toContain('me too');
  expect(actors).toEqual(['a', 'b']);
});

test('"stop" cancels and keeps the text so far, and its retry spares the next turn', async () => {
  const room = createRoom();
  const chat = join(
    room,
    [
      ['Half', HANG],
      ['Next', HANG],
    ],
    { bot: streaming },
  );
  await chat.say('a', 'go');
  await room.shows('Half');
  await chat.say('a', 'Stop!', false);
  await room.shows('Half', 'Stopped.');
  expect(room.all()[0].status).toBeUndefined();
  await chat.say('a', 'again');
  await room.shows('Half', 'Stopped.', 'Next');
  await chat.say('a', 'Stop!', false);
  expect((await chat.session.view()).status).toBe('running');
});

test('the text of a step that is retried is taken back, with its extra pages', async () => {
  const room = createRoom();
  const script = ({ index }) => (index ? 'Short.' : ['word '.repeat(100), HANG]);
  const chat = join(room, script, { bot: streaming, retry: { baseDelayMs: 1, idleTimeoutMs: 150 } });
  await chat.say('a', 'go');
  await room.shows('Short.');
});

test.each([
  ['a button', (chat, [, blue]) => chat.press('a', blue), 'Blue', '“Blue”, chosen by'],
  ['a reply', (chat) => chat.say('a', 'Green', false), 'Green', 'Answered by'],
])('a question is answered by %s, and only by the requester', async (_, answer, value, status) => {
  const room = createRoom();
  const chat = join(room, [question, 'Noted.'], { plugins: [planning()], bot: { approvers: ['b'] } });
  await chat.say('a', 'go');
  const buttons = await room.buttons();
  expect(buttons.map(({ label }) => label)).toEqual(['Red', 'Blue', 'Skip']);
  await chat.say('a', 'go');
  await chat.press('b', buttons[0]);
  expect(room.whispers).toEqual(['b: Only the person who asked can answer.']);
  await answer(chat, buttons);
  await room.shows('✓ ask_user', 'Which?', 'Noted.');
  await answer(chat, buttons);
  expect(room.all()[1]).toMatchObject({ status, person: { id: 'a' }, buttons: [] });
  expect(chat.model.requests.at(-1).results).toEqual([`The user answered: ${value}`]);
  expect((await chat.session.view()).status).toBe('idle');
});

test.each([
  ['stop', 'Stopped.'],
  ['never mind', 'Fine.'],
])('typing "%s" in place of an approval runs nothing, and takes the buttons away', async (text, ending) => {
  const room = createRoom();
  const pay = spy('write');
  const chat = join(room, [call('pay'), 'Fine.'], { tools: { pay: pay.tool } });
  await chat.say('a', 'go');
  const [approve] = await room.buttons();
  await chat.say('a', text, false);
  await room.shows('⊘ pay', expect.stringContaining('pay'), ending);
  expect(room.all()[1]).toMatchObject({ status: 'No longer needed.', buttons: [] });
  await chat.press('a', approve);
  expect([pay.runs, room.whispers]).toEqual([[], [expect.stringContaining('no longer needs')]]);
});

test('arguments too long to show cannot be approved', async () => {
  const room = createRoom();
  const chat = join(room, [call('pay', { memo: 'x'.repeat(40_000) })], { tools: { pay: spy('write').tool } });
  room.platform.format = (markdown) => [markdown];
  await chat.say('a', 'go');
  const [deny, ...others] = await room.buttons();
  await chat.press('a', { value: deny.value.replace(':no', ':yes') });
  expect([deny.label, others, (await chat.session.view()).pending.length]).toEqual(['Deny', [], 1]);
});

test('a request made while its call runs gets buttons too', async () => {
  const room = createRoom();
  const live = spy('read', async (_, { ask }) => (await ask({ reason: 'Name?' })).value);
  const chat = join(room, ({ results }) => results[0] ?? call('live'), {
    tools: { live: live.tool },
    bot: streaming,
  });
  await chat.say('a', 'go');
  await room.buttons();
  await chat.say('a', 'Turnkeep', false);
  await room.shows('✓ live', 'Name?', 'Turnkeep');
});

test.each([false, true])("a sub-agent's approval is the requester's (background: %s)", async (background) => {
  const room = createRoom();
  const pay = spy('write');
  const script = ({ inputs, step }) => {
    if (inputs.join().includes('child task') && !inputs.join().includes('delegate'))
      return step ? 'Child words.' : call('pay');
    return step ? 'Parent words.' : call('run_agent', { role: 'general', task: 'child task', background });
  };
  const chat = join(room, script, { tools: { pay: pay.tool }, plugins: [subagents()] });
  await chat.say('a', 'delegate');
  const buttons = await room.buttons();
  expect(buttons).toHaveLength(2);
  await chat.press('b', buttons[0]);
  expect(room.whispers).toHaveLength(1);
  await chat.press('a', buttons[0]);
  await until(() => expect(room.all().filter(({ text }) => text === 'Parent words.')).toHaveLength(background ? 2 : 1));
  expect(room.all().filter(({ text }) => text.includes('pay'))).toMatchObject([{ status: 'Approved by', buttons: [] }]);
  expect([pay.runs.length, JSON.stringify(room.all()).includes('Child words')]).toEqual([1, false]);
});

const broken = () => Promise.reject(new Error('secret'));
test.each([
  ['the model fails', [providerError(401, 'secret')], {}, "I couldn't get an answer from the model. Please try again."],
  ['options throw', [], { instructions: broken }, 'Something went wrong on my side. Please try again.'],
  ['input is denied', [], { hooks: { onInput: () => ({ deny: 'secret' }) } }, "I can't take that message."],
  ['time runs out', [HANG], { limits: { timeMs: 50 } }, 'I stopped before I was done, because I ran out of time.'],
])('when %s, the thread is told, without the details', async (_, script, options, notice) => {
  const room = createRoom();
  await join(room, script, options).say('a', 'go');
  await room.shows(notice);
});

test('the operator is told why a turn failed', async () => {
  const room = createRoom();
  const bot = join(room, [providerError(401, 'Bad key')]);
  const warnings = [];
  bot.harness.on('warning', ({ message }) => warnings.push(message));
  await bot.say('a', 'go');
  await room.shows("I couldn't get an answer from the model. Please try again.");
  expect(warnings).toEqual([expect.stringContaining('Bad key')]);
});

test('an answer outlasts an outage and a restart', async () => {
  const room = createRoom();
  const store = { ...memoryStore(), close: async () => {} };
  room.fault = Object.assign(new Error('down'), { retryAfter: 0 });
  const first = join(room, ['Hello.'], { store });
  await first.say('a', 'go');
  await until(() => expect(room.faults).toBeGreaterThan(1));
  await first.harness.close({ drainMs: 1 });
  room.fault = undefined;
  await join(room, [], { store }).bot.start();
  await room.shows('Hello.');
});

test('a draft that someone deleted is posted again, and a refusal for good is a warning', async () => {
  const room = createRoom();
  const gate = Promise.withResolvers();
  const chat = join(room, () => gate.promise, { bot: streaming });
  await chat.say('a', 'go');
  await room.shows('Working…');
  room.posts.clear();
  gate.resolve('Hello.');
  await room.shows('Hello.');
  room.fault = new Error('archived');
  await chat.say('a', 'more');
  await until(() => expect(chat.warnings).toEqual([expect.stringMatching(/could not be delivered.*archived/)]));
});

test('users, followUps and context are honoured, and other sessions are left alone', async () => {
  const room = createRoom();
  const bot = { users: ['a', 'b'], followUps: 'anyone', context: ({ author }) => author.id };
  const chat = join(room, ({ instructions }) => instructions, {
    instructions: ({ context }) => `For ${context}.`,
    bot,
  });
  await chat.harness.tenant('team').session('web').run('hi');
  await chat.say('c', 'let me in');
  await chat.say('a', 'go');
  await chat.say('b', 'and me', false);
  await room.shows('For a.', 'For b.');
  expect(room.whispers).toEqual(["c: You can't use this bot."]);
});

test('splitMessage moves a code block whole, and reopens one that is too long', () => {
  expect(splitMessage('Some words come first.\n```\nlet a;\nlet b;\n```', 32)).toEqual([
    'Some words come first.',
    '```\nlet a;\nlet b;\n```',
  ]);
  expect(splitMessage(`\`\`\`\n${'0123456789\n'.repeat(3)}\`\`\``, 32)).toEqual([
    '```\n0123456789\n0123456789\n```',
    '```\n0123456789\n```',
  ]);
});

test('a beforeWait hook gets the pending requests, and its throw is only a warning', async () => {
  const seen = [];
  const beforeWait = ({ pending }) => (seen.push(pending.map(({ tool }) => tool)), broken());
  const listen = definePlugin({ name: 'p', hooks: { beforeWait } });
  const harness = open({ model: fakeModel([call('pay')]), tools: { pay: spy('write').tool }, plugins: [listen] });
  const warnings = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  expect((await harness.session('s').run('go')).status).toBe('waiting');
  expect([seen, warnings]).toEqual([[['pay']], [expect.stringContaining('beforeWait hook of p threw')]]);
});

test("a web client can't take a thread's session, nor reach it under the id of the person who began it", async () => {
  const room = createRoom();
  const pay = spy('write');
  const chat = join(room, [call('pay')], { tools: { pay: pay.tool }, bot: { approvers: ['boss'] } });
  const client = serve(chat.harness).as('a', undefined, { 'x-team': 'team' });
  const web = client.session(chat.session.id);
  expect(await codeOf(web.submit('Mine.'))).toBe('not_found');
  await chat.say('a', 'go');
  await room.buttons();
  const [{ id }] = (await chat.session.view()).pending;
  expect(await codeOf(web.respond(id, { approve: true }))).toBe('not_found');
  expect(await codeOf(web.submit('Post this.'))).toBe('not_found');
  expect([await web.messages(), (await client.listSessions()).sessions, pay.runs]).toEqual([[], [], []]);
});

test('a turn that has no actor asks whoever spoke first', async () => {
  const room = createRoom();
  const chat = join(room, ['Hi.', call('pay'), 'Paid.'], { tools: { pay: spy('write').tool } });
  await chat.say('a', 'go');
  await chat.session.submit('Pay.');
  const [approve] = await room.buttons();
  await chat.press('b', approve);
  await chat.press('a', approve);
  await room.shows('Hi.', '✓ pay', expect.stringContaining('pay'), 'Paid.');
  expect(room.whispers).toEqual(['b: Only the person who asked can answer.']);
});

test("someone who has no context doesn't get the last speaker's", async () => {
  const room = createRoom();
  const chat = join(room, ({ instructions }) => instructions, {
    instructions: ({ context }) => `As ${context ?? 'nobody'}.`,
    bot: { context: ({ author }) => ({ a: 'admin' })[author.id] },
  });
  await chat.say('a', 'go');
  await chat.say('b', 'me too');
  await room.shows('As admin.', 'As nobody.');
});

test('a message that comes twice gets one whisper', async () => {
  const room = createRoom();
  const chat = join(room, [], { bot: { users: ['a'] } });
  await Promise.all([1, 2].flatMap(() => [chat.say('a', 'stop'), chat.say('c', 'hello')]));
  expect(room.whispers.sort()).toEqual(['a: Nothing is running.', "c: You can't use this bot."]);
});
