import type { ChatMessage, ChatThread } from '../chat/index.js';
import { fromMrkdwn } from './markup.js';
import type { Installation } from './teams.js';

/** The fields that `message` and `app_mention` events share. */
export interface MessageEvent {
  type: string;
  subtype?: string;
  channel: string;
  channel_type?: string;
  ts: string;
  thread_ts?: string;
  user?: string;
  bot_id?: string;
  team?: string;
  user_team?: string;
  text?: string;
  files?: { name?: string | null; mimetype?: string; url_private?: string }[];
}

/** The body of a request from the Events API. */
export interface Envelope {
  team_id: string;
  is_ext_shared_channel?: boolean;
  authorizations?: { team_id?: string | null; enterprise_id?: string | null; is_enterprise_install?: boolean }[];
  event?: MessageEvent;
}

/** Every other subtype is an edit, an unfurl, a deletion, a bot's post or a notice. */
const SPOKEN = [undefined, 'file_share', 'thread_broadcast'];

export const threadAt = (tenant: string, channel: string, ts: string): ChatThread => ({
  tenant,
  id: `${channel}:${ts}`,
});

export function addressOf({ id }: ChatThread): { channel: string; ts: string } {
  const [channel = '', ts = ''] = id.split(':');
  return { channel, ts };
}

export const messageId = (tenant: string, channel: string, ts: string): string => `${tenant}:${channel}:${ts}`;
export const tsOf = (id: string): string => id.slice(id.lastIndexOf(':') + 1);

/** Whether an event is a person's new message. */
export const isSpoken = (event: MessageEvent | undefined): event is MessageEvent & { user: string } =>
  (event?.type === 'message' || event?.type === 'app_mention') &&
  SPOKEN.includes(event.subtype) &&
  !event.bot_id &&
  !!event.user &&
  event.user !== 'USLACKBOT';

/** The team that has installed the app. In a shared channel, `team_id` may be the other side. */
export function teamOf({ authorizations: [first] = [], team_id }: Envelope): string {
  return (first?.is_enterprise_install ? first.enterprise_id : first?.team_id) ?? team_id;
}

export function messageOfEvent(
  envelope: Envelope,
  event: MessageEvent & { user: string },
  { tenant, botUserId }: Installation,
): ChatMessage | undefined {
  const { channel, ts, thread_ts = ts, text = '', files = [] } = event;
  const mention = new RegExp(`<@${botUserId}(?:\\|[^<>]*)?>[:,]?`, 'g');
  const rest = text.replace(mention, '');
  const addressed = rest !== text || event.type === 'app_mention' || event.channel_type === 'im';
  // A reply that starts with someone else's name is for them.
  if (event.user === botUserId || (!addressed && (thread_ts === ts || text.startsWith('<@')))) return undefined;
  return {
    thread: threadAt(tenant, channel, thread_ts),
    id: messageId(tenant, channel, ts),
    author: { id: event.user },
    text: fromMrkdwn(rest).trim(),
    files: files.map(({ name, mimetype, url_private }) => ({
      name: name ?? 'file',
      mediaType: mimetype || 'application/octet-stream',
      ref: url_private ?? '',
    })),
    addressed,
    // In a direct message, the bot has heard it all.
    midThread: thread_ts !== ts && event.channel_type !== 'im',
    external: !!envelope.is_ext_shared_channel && (event.user_team ?? event.team) !== tenant,
  };
}
