import type { webApi } from '@slack/bolt';
import type { ChatPlatform, ChatThread } from '../chat/index.js';
import { messageOfPost, METADATA_TYPE } from './blocks.js';
import { addressOf, messageId, tsOf } from './events.js';
import { download, FileRefused } from './files.js';
import { escape, fromMrkdwn, toMrkdwn, type Mentions } from './markup.js';
import type { Installation } from './teams.js';

const PAGE = 200;
const MAX_HISTORY_PAGES = 25;
const PASSING = ['internal_error', 'fatal_error', 'service_unavailable', 'request_timeout', 'ratelimited'];

type Message = NonNullable<webApi.ConversationsRepliesResponse['messages']>[number];

export function slackPlatform(
  installationOf: (team: string) => Promise<Installation>,
  { mentions, fetch }: { mentions: Mentions; fetch?: typeof globalThis.fetch },
): ChatPlatform {
  const reach = async (thread: ChatThread) => ({ ...(await installationOf(thread.tenant)), ...addressOf(thread) });

  async function replies(thread: ChatThread, range: { oldest?: string; latest?: string }, maxPages: number) {
    const { client, channel, ts, botUserId, botId } = await reach(thread);
    const [own, others]: [Message[], Message[]] = [[], []];
    let cursor: string | undefined;
    let pages = 0;
    do {
      const query = { channel, ts, ...range, cursor, limit: PAGE, include_all_metadata: true };
      const { messages = [], response_metadata } = await client.conversations.replies(query);
      for (const message of messages)
        (message.user === botUserId || (botId && message.bot_id === botId) ? own : others).push(message);
      cursor = response_metadata?.next_cursor;
    } while (cursor && ++pages < maxPages);
    return { own, others, channel };
  }

  return {
    name: 'slack',
    format: (markdown) => toMrkdwn(markdown, mentions),
    async post(thread, post) {
      const { client, channel, ts } = await reach(thread);
      // An unfurl would have Slack fetch whatever URL the model was led to write.
      const where = { channel, thread_ts: ts, unfurl_links: false, unfurl_media: false };
      return (await client.chat.postMessage({ ...where, ...messageOfPost(post) })).ts!;
    },
    async edit(thread, ts, post) {
      const { client, channel } = await reach(thread);
      return client.chat.update({ channel, ts, ...messageOfPost(post) });
    },
    async remove(thread, ts) {
      const { client, channel } = await reach(thread);
      return client.chat.delete({ channel, ts });
    },
    async find(thread, since) {
      const { own } = await replies(thread, { oldest: `${Math.floor(since / 1000)}` }, Infinity);
      return own.flatMap(({ ts, metadata }) => {
        const tag = metadata?.event_type === METADATA_TYPE && (metadata.event_payload as { tag?: unknown })?.tag;
        return typeof tag === 'string' ? [{ id: ts!, tag }] : [];
      });
    },
    async history(thread, { after, before }) {
      const [oldest, latest] = [after ? tsOf(after) : '0', tsOf(before)];
      const { others, channel } = await replies(thread, { oldest, latest }, MAX_HISTORY_PAGES);
      // Each page starts with the thread's first message, whatever the range.
      const inRange = new Map(others.filter(({ ts }) => ts! > oldest && ts! < latest).map((one) => [one.ts!, one]));
      return [...inRange].map(([ts, message]) => ({
        id: messageId(thread.tenant, channel, ts),
        author: { id: message.user ?? message.bot_id ?? 'unknown' },
        text: wordsOf(message),
      }));
    },
    download: async (thread, { ref }, limits) => download(await reach(thread), ref, { ...limits, fetch }),
    async whisper(thread, to, text) {
      const { client, channel, ts } = await reach(thread);
      return client.chat.postEphemeral({ channel, thread_ts: ts, user: to.id, text: escape(text) });
    },
    retryAfter,
  };
}

/** Alerts from other apps often have all their words in attachments. */
const wordsOf = ({ text = '', attachments = [], files = [] }: Message): string =>
  [text, ...attachments.map((one) => one.text ?? one.fallback), ...files.map(({ name }) => `(a file: ${name})`)]
    .filter((words): words is string => !!words)
    .map(fromMrkdwn)
    .join('\n');

const isSlackError = (error: unknown): error is webApi.WebAPICallError =>
  String((error as { code?: unknown } | undefined)?.code).startsWith('slack_webapi_');

function retryAfter(error: unknown): number | undefined {
  // Such as a response that was cut off, or the host's token function failing.
  if (!isSlackError(error)) return error instanceof FileRefused ? undefined : 0;
  if ('retryAfter' in error) return Math.max(1, error.retryAfter * 1000);
  if ('statusCode' in error) return error.statusCode >= 500 || error.statusCode === 408 ? 0 : undefined;
  if ('data' in error) return PASSING.includes(error.data.error) ? 0 : undefined;
  return 0;
}
