import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { createEmulator } from 'emulate';
import { slackBot } from 'turnkeep/slack';
import { fakeModel } from 'turnkeep/testing';
import { expect, onTestFinished } from 'vitest';
import { open } from '../support/kit.ts';
import { soon } from '../support/sessions.js';

export const [TEAM, BOT, TOKEN, SECRET] = ['T000000001', 'U000000001', 'xoxb-bot', 'signing-secret'];

export const until = soon;

/** A server on loopback that closes with the test. */
export async function serve(handler) {
  const server = createServer(async (request, response) => {
    // A call may still be under way when its test ends.
    try {
      await handler(request, response);
    } catch {
      response.destroy();
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/** Slack's limits on size, which the emulator doesn't have. */
function refusal({ text = '', blocks = '[]' }) {
  if (Buffer.byteLength(text) > 4000) return 'msg_too_long';
  const texts = JSON.parse(blocks).flatMap((block) => (block.type === 'section' ? [block.text.text] : []));
  return texts.some(({ length }) => !length || length > 3000) ? 'invalid_blocks' : undefined;
}

/**
 * The emulator, behind a proxy that records the bot's calls. `slack.fault(call, forward)` may answer one in its place.
 */
export async function workspace() {
  const slack = { calls: [], fault: undefined };
  const proxy = await serve(async (request, response) => {
    const body = await buffer(request);
    const { authorization = '', 'content-type': type = '' } = request.headers;
    const args = Object.fromEntries(new URLSearchParams(body.toString()));
    const call = { method: request.url.replace('/api/', ''), authorization, ...args };
    const headers = { authorization, 'content-type': type };
    const forward = () =>
      fetch(emulator.url + request.url, { method: request.method, headers, body: body.length ? body : undefined });
    slack.calls.push(call);
    const error = refusal(args);
    const answer = error
      ? Response.json({ ok: false, error })
      : ((await slack.fault?.(call, forward)) ?? (await forward()));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(Buffer.from(await answer.arrayBuffer()));
  });
  const tokens = { [TOKEN]: { login: 'admin' }, asker: { login: 'asker' }, other: { login: 'other' } };
  const seed = { tokens, slack: { users: [{ name: 'asker' }, { name: 'other' }], channels: [{ name: 'work' }] } };
  const emulator = await createEmulator({ service: 'slack', port: 0, seed });
  onTestFinished(() => emulator.close());

  async function api(token, method, args = {}) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = await fetch(`${emulator.url}/api/${method}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(args),
    });
    const result = await response.json();
    expect(result).toMatchObject({ ok: true });
    return result;
  }
  const ids = { asker: (await api('asker', 'auth.test')).user_id, other: (await api('other', 'auth.test')).user_id };
  const channel = (await api(TOKEN, 'conversations.list')).channels.find(({ name }) => name === 'work').id;
  const posts = async ({ ts, thread_ts = ts }) =>
    (await api(TOKEN, 'conversations.replies', { channel, ts: thread_ts })).messages.filter(({ user }) => user === BOT);

  return Object.assign(slack, {
    api,
    ids,
    channel,
    url: proxy.url,
    /** The bot's messages in the thread of an event. */
    posts,
    /** Waits until the bot's messages in that thread have these texts. */
    shows: (event, texts) => until(async () => expect((await posts(event)).map(({ text }) => text)).toEqual(texts)),
    /** Waits for a message with buttons. */
    card: (event) =>
      until(async () => {
        const card = (await posts(event)).find((post) => buttonsOf(post).length);
        expect(card).toBeDefined();
        return card;
      }),
    callsOf: (method) => slack.calls.filter((call) => call.method === method),
    /** Posts as a person, and gives the event that Slack would send. */
    async write(who, text, parent = undefined) {
      const thread_ts = parent?.thread_ts ?? parent?.ts;
      const { ts } = await api(who, 'chat.postMessage', { channel, text, thread_ts });
      return { type: 'message', channel_type: 'channel', channel, user: ids[who], text, ts, thread_ts };
    },
    press: (who, card, label) => ({
      type: 'block_actions',
      team: { id: TEAM },
      user: { id: ids[who], username: who },
      channel: { id: channel },
      message: card,
      actions: [buttonsOf(card).find(({ text }) => text.text === label)],
    }),
  });
}

export const buttonsOf = ({ blocks }) => blocks.find(({ type }) => type === 'actions')?.elements ?? [];

export const smallPrint = ({ blocks }) =>
  blocks.flatMap(({ type, elements }) => (type === 'context' ? elements.map(({ text }) => text) : [])).join(' ');

export const envelope = (event, rest = {}) => ({ type: 'event_callback', team_id: TEAM, event, ...rest });

/** Sends a signed request as Slack would, and resolves to the status of the acknowledgement. */
export async function deliver(port, payload, secret = SECRET) {
  const isEvent = payload.type === 'event_callback';
  const body = isEvent ? JSON.stringify(payload) : `payload=${encodeURIComponent(JSON.stringify(payload))}`;
  const time = `${Math.floor(Date.now() / 1000)}`;
  const headers = {
    'content-type': isEvent ? 'application/json' : 'application/x-www-form-urlencoded',
    'x-slack-request-timestamp': time,
    'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${time}:${body}`).digest('hex')}`,
  };
  return (await fetch(`http://127.0.0.1:${port}/slack/events`, { method: 'POST', headers, body })).status;
}

const quiet = () => {};
const logger = {
  debug: quiet,
  info: quiet,
  warn: quiet,
  error: quiet,
  setLevel: quiet,
  setName: quiet,
  getLevel: () => 'error',
};

/** A harness with real Bolt. Unless a test sets `editIntervalMs`, no draft comes before the answer. */
export async function replica(slack, script, { bot: options, ...harnessOptions } = {}) {
  const model = fakeModel(script);
  const harness = open({ model, ...harnessOptions });
  const warnings = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  const bot = await slackBot(harness, {
    token: TOKEN,
    signingSecret: SECRET,
    editIntervalMs: 60_000,
    ...options,
    bolt: { logger, clientOptions: { slackApiUrl: `${slack.url}/api/` } },
  });
  const { port } = await bot.start({ port: 0, host: '127.0.0.1' });
  const send = (payload) => deliver(port, payload.ts ? envelope(payload) : payload);
  async function say(who, text, parent = undefined, extra = {}) {
    const event = { ...(await slack.write(who, text, parent)), ...extra };
    expect(await send(event)).toBe(200);
    return event;
  }
  return {
    ...{ harness, model, bot, port, warnings, send, say },
    ask: (text, parent, extra) => say('asker', `<@${BOT}> ${text}`, parent, extra),
    session: ({ ts, thread_ts = ts }) => bot.session(TEAM, slack.channel, thread_ts),
  };
}

export const entriesOf = async (session, type) =>
  (await Array.fromAsync(session.entries())).filter((entry) => entry.type === type);
