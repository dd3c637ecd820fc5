import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { folder } from '../support/kit.ts';
import { BOT, deliver, envelope, SECRET, serve, TOKEN, until, workspace } from './workspace.ts';

const root = join(import.meta.dirname, '../..');
const ANSWER = 'This example has no real services, so search was left as it is.';

/** Starts an example that runs until it is stopped. */
function start(name, env) {
  const child = spawn(process.execPath, [join(root, 'examples', name, 'main.ts')], { env, cwd: folder() });
  onTestFinished(() => void child.kill('SIGKILL'));
  const running = { child, output: '' };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (running.output += data));
  return running;
}

test('the Slack example asks, answers once approved, and exits on SIGTERM', async () => {
  const slack = await workspace();
  const secrets = { SLACK_BOT_TOKEN: TOKEN, SLACK_SIGNING_SECRET: SECRET };
  const bot = start('slack-bot', { ...secrets, SLACK_API_URL: `${slack.url}/api/`, PORT: '0', HOST: '127.0.0.1' });
  await until(() => expect(bot.output).toContain('Listening'));
  const [, port] = /port (\d+)/.exec(bot.output);
  const event = await slack.write('asker', `<@${BOT}> restart search`);
  await deliver(port, envelope(event));
  await deliver(port, slack.press('asker', await slack.card(event), 'Approve'));
  await until(async () => expect((await slack.posts(event)).at(-1).text).toBe(ANSWER));
  bot.child.kill('SIGTERM');
  await until(() => expect(bot.child.exitCode).toBe(0));
});

test('the Telegram example does the same, against a stand-in for the Bot API', async () => {
  const from = { id: 5, first_name: 'Asker' };
  const message = { message_id: 1, chat: { id: 5, type: 'private' }, from, text: 'restart search' };
  const updates = [{ update_id: 0, message }];
  const posts = [];
  const methods = {
    getUpdates: ({ offset }) => until(() => expect(updates[offset]).toBeDefined()).then(() => updates.slice(offset)),
    sendMessage: (post) => ({ message_id: posts.push(post) - 1 }),
    editMessageText: (post) => (posts[post.message_id] = post),
    answerCallbackQuery: () => true,
  };
  const { url } = await serve(async (request, response) => {
    const result = await methods[request.url.replace('/botT/', '')](await json(request));
    response.end(JSON.stringify({ ok: true, result }));
  });
  start('telegram-bot', { TELEGRAM_API: url, TELEGRAM_TOKEN: 'T', TELEGRAM_USERS: '5' });
  await until(() => expect(posts[1].text).toContain('"service": "search"'));
  const [[{ callback_data: data }]] = posts[1].reply_markup.inline_keyboard;
  updates.push({ update_id: 1, callback_query: { id: 'q', from, message, data } });
  await until(() =>
    expect(posts.map(({ text }) => text)).toEqual(['✓ restart', expect.stringMatching(/Approved by Asker$/), ANSWER]),
  );
});

test("the guide shows the example's manifest", () => {
  const read = (path) => readFileSync(join(root, path), 'utf8');
  expect(read('docs/slack.md')).toContain(read('examples/slack-bot/manifest.yaml').replace(/^#.*\n/gm, ''));
});
