// A replica that is killed at its first message to Slack: `before` it is sent, or `after`, when only Slack knows of it.
import { createHarness, defineTool } from 'turnkeep';
import { slackBot } from 'turnkeep/slack';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel } from 'turnkeep/testing';

const { path, when, reply, slackApiUrl, ...secrets } = JSON.parse(process.argv[2]);
const refund = defineTool({ description: 'Refunds.', inputSchema: { type: 'object' }, execute: () => 'ok' });
const harness = createHarness({ model: fakeModel([reply]), tools: { refund }, store: sqliteStore(path) });

async function dyingFetch(url, init) {
  if (!String(url).endsWith('chat.postMessage')) return fetch(url, init);
  if (when === 'after') await fetch(url, init);
  process.kill(process.pid, 'SIGKILL');
}

const bolt = { logLevel: 'error', clientOptions: { slackApiUrl, fetch: dyingFetch } };
const bot = await slackBot(harness, { ...secrets, editIntervalMs: 60_000, bolt });
process.send(await bot.start({ port: 0, host: '127.0.0.1' }));
