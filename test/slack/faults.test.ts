import { memoryStore } from 'turnkeep';
import { expect, test } from 'vitest';
import { call, spy } from '../support/kit.ts';
import { BOT, buttonsOf, deliver, entriesOf, envelope, replica, smallPrint, until, workspace } from './workspace.ts';

test('retries, and app_mention beside message, run one turn, which the acknowledgement does not wait for', async () => {
  const slack = await workspace();
  const gate = Promise.withResolvers();
  const bot = await replica(slack, () => gate.promise);
  const event = await slack.write('asker', `<@${BOT}> is 1 &lt; 2? See <https://a.example|this>`);
  const copies = [event, { ...event, type: 'app_mention' }, event];
  expect(await Promise.all(copies.map(bot.send))).toEqual([200, 200, 200]);
  expect(await entriesOf(bot.session(event), 'input.accepted')).toMatchObject([
    { id: `T000000001:${slack.channel}:${event.ts}`, content: [{ text: 'is 1 < 2? See this (https://a.example)' }] },
  ]);
  gate.resolve('Yes.');
  await slack.shows(event, ['Yes.']);
  expect(await bot.send({ ...event, type: 'app_mention', text: `<@${BOT}> edited since` })).toBe(200);
  expect(await entriesOf(bot.session(event), 'input.accepted')).toHaveLength(1);
  expect(slack.callsOf('conversations.replies')).toEqual([]);
});

test('a message that cannot be stored is not acknowledged, so its retry is answered', async () => {
  const slack = await workspace();
  const inner = memoryStore();
  let down = false;
  const store = { ...inner, append: (...args) => (down ? Promise.reject(new Error('down')) : inner.append(...args)) };
  const bot = await replica(slack, ['Hello.'], { store });
  const event = await slack.write('asker', `<@${BOT}> hi`);
  down = true;
  expect(await bot.send(event)).toBe(500);
  down = false;
  expect(await bot.send(event)).toBe(200);
  await slack.shows(event, ['Hello.']);
});

test("unfurls, bots' posts, its own posts, chatter, outsiders and bad signatures start nothing", async () => {
  const slack = await workspace();
  const bot = await replica(slack, ['Hello.']);
  const event = await bot.ask('hi');
  await slack.shows(event, ['Hello.']);
  const later = { ...event, thread_ts: event.ts, ts: '9999999999.000001' };
  const ignored = [
    { ...later, subtype: 'message_changed', message: event },
    { ...later, bot_id: 'B1' },
    { ...later, user: BOT },
    { ...later, user: slack.ids.other, text: 'nice' },
    { ...later, text: `<@${slack.ids.other}> look at this` },
    { ...later, thread_ts: undefined, text: 'lunch?' },
    { ...later, thread_ts: '1.000001', text: 'another thread' },
    envelope({ ...later, user: slack.ids.other, user_team: 'TELSE' }, { is_ext_shared_channel: true }),
  ];
  for (const payload of ignored) expect(await bot.send(payload)).toBe(200);
  expect(await deliver(bot.port, envelope(later), 'wrong secret')).toBe(401);
  expect(await entriesOf(bot.session(event), 'input.accepted')).toHaveLength(1);
  expect((await bot.harness.tenant('T000000001').listSessions()).sessions).toHaveLength(1);
});

test('a long answer is split after escaping, with its code fences whole', async () => {
  const slack = await workspace();
  const answer = `${'<&> 日本語 '.repeat(400)}\n\n\`\`\`js\n${'if (a < b) go();\n'.repeat(400)}\`\`\`\n\nThe end.`;
  const bot = await replica(slack, [answer]);
  const event = await bot.ask('go');
  await until(async () => expect((await slack.posts(event)).at(-1)?.text).toMatch(/The end\.$/));
  const pages = (await slack.posts(event)).map(({ text }) => text);
  expect(pages.join('').match(/&lt;&amp;&gt;/g)).toHaveLength(400);
  expect(pages.join('\n').match(/^if \(a &lt; b\) go\(\);$/gm)).toHaveLength(400);
  for (const page of pages) expect(page.split('```').length % 2).toBe(1);
});

test('edits are coalesced, wait out Retry-After, and end in the final text', async () => {
  const slack = await workspace();
  const words = Array.from({ length: 300 }, (_, index) => `w${index} `);
  const limited = Promise.withResolvers();
  const hold = spy('read', () => limited.promise);
  const bot = await replica(slack, [[...words, call('hold')], 'Final.'], {
    tools: { hold: hold.tool, next: hold.tool },
    bot: { editIntervalMs: 10 },
  });
  let [limitedAt, retriedAt] = [0, 0];
  slack.fault = ({ method }) => {
    if (limitedAt) retriedAt ||= Date.now();
    if (method !== 'chat.update' || limitedAt) return undefined;
    limitedAt = Date.now();
    return new Response('', { status: 429, headers: { 'retry-after': '1' } });
  };
  const event = await bot.ask('go');
  await until(async () => expect((await slack.posts(event)).map(smallPrint)).toEqual(['… hold\nWorking…']));
  limited.resolve('ok');
  await slack.shows(event, [`${words.join('').trim()} \n\nFinal.`]);
  await until(async () => expect((await slack.posts(event)).map(smallPrint)).toEqual(['✓ hold']));
  expect(retriedAt - limitedAt).toBeGreaterThanOrEqual(990);
  expect(slack.callsOf('chat.update').length).toBeLessThan(10);
});

test.each([
  [undefined, 'a &lt; b &amp; &lt;!channel&gt; &lt;@U1&gt; @here'],
  ['users', 'a &lt; b &amp; &lt;!channel&gt; <@U1> @here'],
  ['all', 'a &lt; b &amp; <!channel> <@U1> @here'],
])('output stays text, with mentions: %s', async (mentions, expected) => {
  const slack = await workspace();
  const bot = await replica(slack, ['a < b & <!channel> <@U1> @here'], { bot: { mentions } });
  const event = await bot.ask('go');
  await slack.shows(event, [expected]);
  expect(await slack.posts(event)).toMatchObject([
    { parse: 'none', unfurl_links: false, blocks: [{ text: { text: expected, verbatim: true } }] },
  ]);
});

test.each([
  ['the requester', () => undefined, 'other', 'asker'],
  ['an allow-list', ({ other }) => [other], 'asker', 'other'],
  [
    'whom a function names',
    () =>
      ({ actor, requester }) =>
        actor.id !== requester.id,
    'asker',
    'other',
  ],
])('only %s approves, seeing the arguments, and is recorded', async (_, approvers, refused, allowed) => {
  const slack = await workspace();
  const refund = spy('write');
  const bot = await replica(slack, [call('refund', { order: '``` <!here> \u202e' }), 'Refunded.'], {
    tools: { refund: refund.tool },
    bot: { approvers: approvers(slack.ids) },
  });
  const event = await bot.ask('refund it');
  const card = await slack.card(event);
  expect(card.text).toContain('"order": "\\u0060\\u0060\\u0060 &lt;!here&gt; \\u202e"');

  expect(await bot.send(slack.press(refused, card, 'Approve'))).toBe(200);
  await until(() => expect(slack.callsOf('chat.postEphemeral')).toMatchObject([{ user: slack.ids[refused] }]));
  expect((await bot.session(event).view()).pending).toHaveLength(1);

  await Promise.all([1, 2].map(() => bot.send(slack.press(allowed, card, 'Approve'))));
  await slack.shows(event, ['✓ refund', card.text, 'Refunded.']);
  const decided = (await slack.posts(event))[1];
  expect([smallPrint(decided), buttonsOf(decided)]).toEqual([`Approved by <@${slack.ids[allowed]}>`, []]);
  expect(refund.runs).toHaveLength(1);
  expect(await entriesOf(bot.session(event), 'request.answered')).toMatchObject([
    { answer: { approve: true, actor: { id: slack.ids[allowed] } } },
  ]);
});
