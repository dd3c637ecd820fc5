import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { sqliteStore } from 'turnkeep/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { call, folder, spy } from '../support/kit.ts';
import { BOT, deliver, entriesOf, envelope, replica, SECRET, TOKEN, until, workspace } from './workspace.ts';

const script = ({ step }) => (step ? 'Refunded.' : call('refund', { order: 7 }));

test('two replicas that both get every event post once, and a later one takes the approval', async () => {
  const slack = await workspace();
  const path = join(folder(), 'bot.db');
  const refund = spy('write');
  const start = () => replica(slack, script, { store: sqliteStore(path), tools: { refund: refund.tool } });
  const first = [await start(), await start()];
  const event = await slack.write('asker', `<@${BOT}> refund 7`);
  await Promise.all(first.flatMap(({ send }) => [send(event), send({ ...event, type: 'app_mention' })]));
  const card = await slack.card(event);
  await Promise.all(first.map(({ harness }) => harness.close()));

  const later = [await start(), await start()];
  await Promise.all(later.map(({ send }) => send(slack.press('asker', card, 'Approve'))));
  await slack.shows(event, ['✓ refund', card.text, 'Refunded.']);
  expect(refund.runs).toEqual([{ order: 7 }]);
  expect(slack.callsOf('chat.postMessage')).toHaveLength(3);
});

test('a post that Slack took, but answered with an error, is not sent again', async () => {
  const slack = await workspace();
  const bot = await replica(slack, ['One.', 'Two.']);
  slack.fault = async ({ method }, forward) => {
    if (method !== 'chat.postMessage') return undefined;
    slack.fault = undefined;
    await forward();
    return new Response('', { status: 503 });
  };
  const event = await bot.ask('go');
  await slack.shows(event, ['One.']);
  await bot.say('asker', 'more', event);
  await slack.shows(event, ['One.', 'Two.']);
});

test.each([
  ['after it has posted the answer', 'after', 'Hello.', 1],
  ['before it has posted the buttons', 'before', call('refund', { order: 7 }), 2],
])('a replica is killed %s, and the other leaves each message there once', async (_, when, reply, count) => {
  const slack = await workspace();
  const path = join(folder(), 'bot.db');
  const options = { path, when, reply, slackApiUrl: `${slack.url}/api/`, token: TOKEN, signingSecret: SECRET };
  const child = fork(join(import.meta.dirname, 'dying-replica.js'), [JSON.stringify(options)], { execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [exited, listening] = [once(child, 'exit'), once(child, 'message')];
  const tools = { refund: spy('write').tool };
  const survivor = await replica(slack, [], { store: sqliteStore(path), tools, bot: { recoverEveryMs: 20 } });
  const event = await slack.write('asker', `<@${BOT}> go`);
  // The kill may come before the acknowledgement is out.
  await deliver((await listening)[0].port, envelope(event)).catch(() => {});
  expect((await exited)[1]).toBe('SIGKILL');

  await until(async () => expect(await entriesOf(survivor.session(event), 'lease.released')).toHaveLength(1));
  const posts = await slack.posts(event);
  expect(posts).toHaveLength(count);
  expect(posts.at(-1).text).toContain(count === 1 ? 'Hello.' : '"order": 7');
  expect(survivor.model.requests).toEqual([]);
});
