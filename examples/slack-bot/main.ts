// A Slack bot. Create the app from manifest.yaml, install it, and set SLACK_BOT_TOKEN with either SLACK_APP_TOKEN
// (Socket Mode) or SLACK_SIGNING_SECRET (HTTP). Then invite the bot to a channel, and mention it.
import { slackBot } from 'turnkeep/slack';
import { restartAgent } from '../shared/restart-agent.ts';

const { SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_SIGNING_SECRET, PORT = '3000', HOST } = process.env;

const harness = await restartAgent();
const bot = await slackBot(harness, {
  token: SLACK_BOT_TOKEN,
  appToken: SLACK_APP_TOKEN,
  signingSecret: SLACK_SIGNING_SECRET,
});
const { port } = await bot.start({ port: Number(PORT), host: HOST });
console.log(port ? `Listening on port ${port}, at /slack/events.` : 'Connected by Socket Mode.');

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => harness.close({ drainMs: 10_000 }));
