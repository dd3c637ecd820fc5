import type { types } from '@slack/bolt';
import type { ChatPost } from '../chat/index.js';
import { escape } from './markup.js';

export const ACTION_PREFIX = 'turnkeep_';
export const METADATA_TYPE = 'turnkeep_post';

const MAX_LABEL_LENGTH = 75;
const MAX_STATUS_LENGTH = 600;

const plain = (text: string, max: number): types.PlainTextElement => ({
  type: 'plain_text',
  text: text.length > max ? `${text.slice(0, max - 1).toWellFormed()}…` : text,
  emoji: false,
});

/** The fields that `chat.postMessage` and `chat.update` share. */
export function messageOfPost({ tag, text, status, person, buttons }: ChatPost) {
  const blocks: types.KnownBlock[] = [];
  // Without `verbatim`, Slack would make a ping of a bare "@here".
  if (text) blocks.push({ type: 'section', text: { type: 'mrkdwn', text, verbatim: true }, expand: true });
  if (buttons.length) {
    const elements = buttons.map(({ label, value, style }, index): types.Button => ({
      type: 'button',
      action_id: ACTION_PREFIX + index,
      // Slack refuses a whole message for one empty label.
      text: plain(label.trim() || '(empty)', MAX_LABEL_LENGTH),
      value,
      style,
    }));
    blocks.push({ type: 'actions', elements });
  }
  const small = plain(status ?? '', MAX_STATUS_LENGTH);
  if (status) {
    const who = person && (/^[UW][A-Z\d]+$/.test(person.id) ? `<@${person.id}>` : escape(person.name ?? person.id));
    blocks.push({ type: 'context', elements: who ? [small, { type: 'mrkdwn', text: who, verbatim: true }] : [small] });
  }
  return {
    text: text || escape(small.text),
    blocks,
    parse: 'none' as const,
    metadata: { event_type: METADATA_TYPE, event_payload: { tag } },
  };
}
