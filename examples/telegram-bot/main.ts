// The Slack example's agent on Telegram, through turnkeep/chat. Each private chat is a session.
// Set TELEGRAM_TOKEN to a bot's token, and TELEGRAM_USERS to the user ids that may use it, with commas between.
import { setTimeout as sleep } from 'node:timers/promises';
import { chatBot, splitMessage, type ChatPlatform, type ChatPost } from 'turnkeep/chat';
import { restartAgent } from '../shared/restart-agent.ts';

const { TELEGRAM_TOKEN, TELEGRAM_USERS, TELEGRAM_API = 'https://api.telegram.org' } = process.env;
if (!TELEGRAM_TOKEN || !TELEGRAM_USERS) throw new Error('Set TELEGRAM_TOKEN and TELEGRAM_USERS.');

type User = { id: number; first_name: string };
type Message = { message_id: number; chat: { id: number; type: string }; from: User; text?: string };
type Press = { id: string; from: User; message: Message; data: string };
type Update = { update_id: number; message?: Message; callback_query?: Press };
type Refusal = { error_code?: number; parameters?: { retry_after?: number } };

async function api<T>(method: string, args: object): Promise<T> {
  const response = await fetch(`${TELEGRAM_API}/bot${TELEGRAM_TOKEN}/${method}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(args),
    signal: AbortSignal.timeout(60_000),
  });
  const body = (await response.json()) as Refusal & { ok: boolean; result: T; description?: string };
  if (!body.ok) throw Object.assign(new Error(body.description), body);
  return body.result;
}

// With no parse_mode, Telegram shows text as it is, so there is nothing to escape.
const content = ({ text, status, person, buttons }: ChatPost) => ({
  text: [text, [status, person?.name].filter(Boolean).join(' ')].filter(Boolean).join('\n\n'),
  reply_markup: { inline_keyboard: buttons.map(({ label, value }) => [{ text: label, callback_data: value }]) },
  link_preview_options: { is_disabled: true },
});

const telegram: ChatPlatform = {
  name: 'telegram',
  format: (markdown) => splitMessage(markdown, 3400),
  post: async ({ id }, post) => `${(await api<Message>('sendMessage', { chat_id: id, ...content(post) })).message_id}`,
  edit: ({ id }, message, post) => api('editMessageText', { chat_id: id, message_id: +message, ...content(post) }),
  remove: ({ id }, message) => api('deleteMessage', { chat_id: id, message_id: +message }),
  whisper: ({ id }, _, text) => api('sendMessage', { chat_id: id, text }),
  retryAfter(error) {
    const { error_code = 500, parameters } = error as Refusal;
    return parameters?.retry_after ? parameters.retry_after * 1000 : error_code >= 500 ? 0 : undefined;
  },
};

const bot = chatBot(await restartAgent(), telegram, { users: TELEGRAM_USERS.split(',') });
await bot.start();

const threadOf = ({ chat }: Message) => ({ tenant: 'telegram', id: `${chat.id}` });
const actorOf = ({ id, first_name }: User) => ({ id: `${id}`, name: first_name });

async function handle({ message, callback_query: press }: Update): Promise<void> {
  if (message?.text && message.chat.type === 'private') {
    const { message_id, from, text } = message;
    await bot.receive({ thread: threadOf(message), id: `${message_id}`, author: actorOf(from), text, addressed: true });
  } else if (press) {
    await bot.press({ thread: threadOf(press.message), actor: actorOf(press.from), value: press.data });
    // It only stops the button's spinner, and is refused for an old press.
    await api('answerCallbackQuery', { callback_query_id: press.id }).catch(() => {});
  }
}

// Asking for a later offset is the acknowledgement, so it moves only once an update is stored.
for (let offset = 0; ;) {
  try {
    for (const update of await api<Update[]>('getUpdates', { offset, timeout: 30 })) {
      await handle(update);
      offset = update.update_id + 1;
    }
  } catch (error) {
    console.error((error as Error).message);
    await sleep(1000);
  }
}
