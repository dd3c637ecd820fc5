/**
 * The bot's CPU for a turn through Slack (a signed event over HTTP, Bolt, the store, a post), beside the same turn in
 * process, and beside a bare Bolt app that posts the same text. Slack's side runs in a child, whose CPU isn't counted.
 */

import { fork } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { App, LogLevel } from '@slack/bolt';
import { createHarness, defineTool } from 'turnkeep';
import { slackBot } from 'turnkeep/slack';
import { instantModel } from './support/instant-model.ts';

const SECRET = 'bench';
const HOST = '127.0.0.1';
const WARM_UP = 300;
const SIZES = [
  { name: '20 threads of 5 turns', threads: 20, turns: 5 },
  { name: '200 threads of 5 turns', threads: 200, turns: 5 },
  { name: '20 threads of 50 turns', threads: 20, turns: 50 },
];

type Size = { threads: number; turns: number };

/** Threads run side by side, and a thread's turns one after another. */
const play = ({ threads, turns }: Size, turn: (thread: number, index: number) => Promise<unknown>) =>
  Promise.all(
    Array.from({ length: threads }, async (_, thread) => {
      for (let index = 0; index < turns; index++) await turn(thread, index);
    }),
  );

async function beSlack(): Promise<void> {
  const answers = new EventEmitter().setMaxListeners(0);
  let count = 0;
  const server = createServer(async (request, response) => {
    const args = new URLSearchParams(await text(request));
    response.end(JSON.stringify({ ok: true, team_id: 'T1', user_id: 'UBOT', ts: `${++count}.0`, messages: [] }));
    if (args.get('text')?.startsWith('word')) answers.emit(args.get('thread_ts')!);
  }).listen(0, HOST);
  await once(server, 'listening');
  process.send!((server.address() as AddressInfo).port);
  process.on('disconnect', () => process.exit());
  process.on('message', async ({ port, ...size }: Size & { port: number }) => {
    await play(size, async (thread, index) => {
      const where = { channel: 'D1', channel_type: 'im', ts: `${thread}.${index}`, thread_ts: `${thread}.0` };
      const event = { type: 'message', user: 'U1', text: 'go', ...where };
      const body = JSON.stringify({ type: 'event_callback', team_id: 'T1', event });
      const time = `${Math.floor(Date.now() / 1000)}`;
      const headers = {
        'content-type': 'application/json',
        'x-slack-request-timestamp': time,
        'x-slack-signature': `v0=${createHmac('sha256', SECRET).update(`v0:${time}:${body}`).digest('hex')}`,
      };
      const answered = once(answers, where.thread_ts);
      await Promise.all([fetch(`http://${HOST}:${port}/slack/events`, { method: 'POST', headers, body }), answered]);
    });
    process.send!('done');
  });
}

async function measure(): Promise<void> {
  const slack = fork(import.meta.filename, ['slack']);
  const [apiPort] = (await once(slack, 'message')) as [number];
  const bolt = { logLevel: LogLevel.ERROR, clientOptions: { slackApiUrl: `http://${HOST}:${apiPort}/api/` } };
  const throughSlack = (size: Size, port: number) => (slack.send({ ...size, port }), once(slack, 'message'));
  const look = defineTool({
    description: 'Looks.',
    effect: 'read',
    inputSchema: { type: 'object' },
    execute: () => 'ok',
  });
  const newHarness = () =>
    createHarness({
      // One call, then the answer. Each turn gets a model of its own.
      model: () => instantModel((n) => (n ? [] : [{ tool: 'look', input: {} }])),
      tools: { look },
    });

  /** Milliseconds of CPU for each turn. */
  async function cpu(size: Size, work: () => Promise<unknown>, close: () => Promise<unknown>): Promise<number> {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    await close();
    return (user + system) / 1000 / (size.threads * size.turns);
  }

  async function inProcess(size: Size) {
    const harness = newHarness();
    return cpu(size, () => play(size, (thread) => harness.session(`s${thread}`).run('go')), harness.close);
  }

  async function bareBolt(size: Size) {
    const app = new App({ token: 'xoxb', signingSecret: SECRET, ...bolt });
    app.message(async ({ message, say }) => {
      await say({ text: 'word '.repeat(20), thread_ts: (message as { thread_ts: string }).thread_ts });
    });
    const { port } = (await app.start({ port: 0, host: HOST })).address() as AddressInfo;
    return cpu(
      size,
      () => throughSlack(size, port),
      () => app.stop(),
    );
  }

  async function turnkeep(size: Size) {
    const harness = newHarness();
    const bot = await slackBot(harness, { token: 'xoxb', signingSecret: SECRET, bolt });
    const { port } = await bot.start({ port: 0, host: HOST });
    return cpu(size, () => throughSlack(size, port!), harness.close);
  }

  for (const run of [inProcess, bareBolt, turnkeep]) await run({ threads: 20, turns: WARM_UP / 20 });
  const totals: number[] = [];
  for (const size of SIZES) {
    const [local, bare, total] = [await inProcess(size), await bareBolt(size), await turnkeep(size)];
    totals.push(total);
    console.log(
      `${size.name}, CPU a turn: through Slack ${total.toFixed(2)} ms, in process ${local.toFixed(2)} ms, bare Bolt ${bare.toFixed(2)} ms;`,
      `${(total / local).toFixed(1)}x in process, ${(total / (local + bare)).toFixed(2)}x the two together`,
    );
  }
  const [small = 1, wide = 0, long = 0] = totals;
  console.log(
    `a turn with ten times the threads: ${(wide / small).toFixed(2)}x; the turns: ${(long / small).toFixed(2)}x`,
  );
  slack.disconnect();
}

await (process.argv[2] === 'slack' ? beSlack() : measure());
