import type { AddressInfo } from 'node:net';
import type { App, AppOptions, BlockButtonAction, ReceiverEvent } from '@slack/bolt';
import { checkOptions, HarnessError, importPeer, shapes, type Harness, type Session } from 'turnkeep';
import { chatBot, chatOptionShapes, type ChatOptions } from '../chat/index.js';
import { ACTION_PREFIX } from './blocks.js';
import { isSpoken, messageOfEvent, teamOf, threadAt, type Envelope } from './events.js';
import type { Mentions } from './markup.js';
import { slackPlatform } from './platform.js';
import { installations, type SlackToken } from './teams.js';

/** Options of {@link slackBot}. Give `appToken` for Socket Mode, or `signingSecret` for HTTP. */
export interface SlackOptions<Context = unknown> extends ChatOptions<Context> {
  /** The bot token, `xoxb-…`. For an app in several teams, a function from a team's id to its token. */
  token: SlackToken | undefined;
  /** An app-level token, `xapp-…`, with `connections:write`. */
  appToken?: string | undefined;
  signingSecret?: string | undefined;
  /** Default: `none`. */
  mentions?: Mentions;
  /** Further options for Bolt's `App`, such as `receiver`, `logLevel` or `clientOptions`. */
  bolt?: Omit<AppOptions, 'token' | 'authorize' | 'appToken' | 'signingSecret' | 'socketMode'>;
}

/** A Slack app that a harness answers for. It stops when the harness closes. */
export interface SlackBot {
  /** For listeners of your own. */
  app: App;
  /** Starts to listen, and takes up what dead processes have left. Over HTTP, `port` defaults to 3000. */
  start(listen?: { port?: number; host?: string }): Promise<{ port?: number }>;
  /** The session of the thread whose first message has this `ts`. */
  session(team: string, channel: string, ts: string): Session;
}

const { string } = shapes;
const addressShape = shapes.object({ team: string, channel: string, ts: string }, 'team', 'channel', 'ts');
const optionsShape = shapes.object(
  {
    ...chatOptionShapes,
    token: shapes.orFunction({ ...string, title: 'a bot token, or a function' }),
    appToken: string,
    signingSecret: string,
    mentions: shapes.oneOf('none', 'users', 'all'),
    bolt: shapes.map(shapes.any),
  },
  'token',
);

/** Slack's own error doesn't say which of the two tokens it means. */
const refused =
  (option: string, prefix: string) =>
  (cause: unknown): never => {
    const { code, data } = cause as { code?: string; data?: { error?: string } };
    if (code !== 'slack_webapi_platform_error') throw cause;
    const message = `Slack refused slackBot.${option} (${data?.error}). It must be a valid token that starts with "${prefix}-".`;
    throw new HarnessError('invalid_options', message, { cause });
  };

/** Joins a harness to Slack. Call it in every process that runs the harness's turns, and `start` where events arrive. */
export async function slackBot<Context>(harness: Harness<Context>, options: SlackOptions<Context>): Promise<SlackBot> {
  checkOptions(options, optionsShape, 'slackBot');
  const { token, appToken, signingSecret, mentions = 'none', bolt = {}, ...chatOptions } = options;
  if (!appToken && !signingSecret && !bolt.receiver)
    throw new HarnessError(
      'invalid_options',
      'slackBot needs an appToken for Socket Mode, or a signingSecret for HTTP.',
    );
  // Bolt would retry such a token for ever.
  if (appToken?.startsWith('xox'))
    throw new HarnessError(
      'invalid_options',
      'slackBot.appToken is a bot or user token. It must be an app-level token, which starts with "xapp-".',
    );
  const { App, webApi } = await importPeer('@slack/bolt', () => import('@slack/bolt'));
  const clientOptions = { slackApiUrl: process.env.SLACK_API_URL || undefined, ...bolt.clientOptions };
  const installationOf = installations(webApi, token!, {
    logger: bolt.logger,
    logLevel: bolt.logLevel,
    ...clientOptions,
  });
  const fetch = clientOptions.fetch as typeof globalThis.fetch | undefined;
  const chat = chatBot(harness, slackPlatform(installationOf, { mentions, fetch }), chatOptions);

  /** Bolt acknowledges an event before its listeners run, so a message is stored before Bolt sees it. */
  class StoringApp extends App {
    override async processEvent(received: ReceiverEvent): Promise<void> {
      const envelope = received.body as Envelope;
      if (isSpoken(envelope.event)) {
        const message = messageOfEvent(envelope, envelope.event, await installationOf(teamOf(envelope)));
        if (message) await chat.receive(message);
      }
      return super.processEvent(received);
    }
  }

  const app = new StoringApp({
    convoStore: false,
    ...bolt,
    clientOptions: { ...clientOptions },
    appToken,
    signingSecret,
    socketMode: !!appToken,
    async authorize({ teamId, enterpriseId, isEnterpriseInstall }) {
      const found = await installationOf((isEnterpriseInstall ? enterpriseId : teamId)!);
      return { botToken: found.token, botUserId: found.botUserId, botId: found.botId, tenant: found.tenant };
    },
  });

  app.action<BlockButtonAction>(new RegExp(`^${ACTION_PREFIX}`), async ({ ack, action, body, context }) => {
    const { channel, message, user } = body;
    const thread = threadAt(context.tenant as string, channel!.id, message!.thread_ts as string);
    const home = body.is_enterprise_install ? body.team?.id : thread.tenant;
    const external = !!user.team_id && user.team_id !== home;
    await chat.press({ thread, actor: { id: user.id, name: user.username }, value: action.value ?? '', external });
    await ack();
  });

  return {
    app,
    session(team, channel, ts) {
      checkOptions({ team, channel, ts }, addressShape, 'session');
      return chat.session(threadAt(team, channel, ts));
    },
    async start(listen = {}) {
      checkOptions(listen, shapes.object({ port: shapes.amount, host: string }), 'start');
      // A wrong token fails here, and not at the first message.
      if (typeof token === 'string') await installationOf('').catch(refused('token', 'xoxb'));
      const server = await app.start({ port: bolt.port ?? 3000, ...listen }).catch(refused('appToken', 'xapp'));
      harness.onClosing(() => app.stop());
      await chat.start();
      return { port: (server?.address?.() as AddressInfo | undefined)?.port };
    },
  };
}
