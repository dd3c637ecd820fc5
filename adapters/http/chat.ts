// The endpoint of the AI SDK's `useChat`. The session's log is the history, so only a request's last message counts.

import type { UIMessage } from 'ai';
import {
  checkOptions,
  HarnessError,
  shapes,
  applyFrame,
  type ItemPage,
  type SessionView,
  type Watched,
} from 'turnkeep';
import type { Caller } from './access.js';
import { answersIn, TurnChunks } from './chat-chunks.js';
import { failureOf } from './errors.js';
import { eventStream } from './event-stream.js';
import { visibleFrames } from './frames.js';
import { perform } from './operations.js';
import { atLeast } from './options.js';
import { keptAlive, type Outlet } from './replies.js';

interface ChatRequest {
  id: string;
  messages: UIMessage[];
  trigger?: string;
  messageId?: string;
}

type Ask = <Value>(op: string, args?: object) => Promise<Value>;

const { string } = shapes;
const chatShape = atLeast(
  { id: string, messages: { type: 'array' }, trigger: string, messageId: string },
  'id',
  'messages',
);
const partShape = atLeast({ type: string, toolCallId: string, approval: atLeast({ id: string }, 'id') }, 'type');
const messageShape = atLeast(
  { id: string, role: shapes.oneOf('user', 'assistant'), parts: shapes.list(partShape) },
  'id',
  'role',
  'parts',
);

/** Sets a turn's second go apart from the message's first, whose command id is used up. */
const AGAIN = '~';
const REPLY = '.reply';

const askIn =
  (caller: Caller, session: string): Ask =>
  (op, args) =>
    perform(caller, { op, session, args }) as Promise<never>;

/** Takes a new, edited or repeated message, or the answers to approvals, and streams the turn. */
export async function answerChat(caller: Caller, request: Request, body: object): Promise<Response> {
  checkOptions(body, chatShape, 'request');
  const chat = body as ChatRequest;
  const message =
    (chat.trigger !== 'regenerate-message' &&
      chat.messages.findLast((one) => chat.messageId && one?.id === chat.messageId)) ||
    chat.messages.at(-1)!;
  checkOptions(message, messageShape, 'The last message');
  const ask = askIn(caller, chat.id);
  if (message.role === 'user') return stream(caller, request, chat.id, await submit(ask, chat, message));

  const { turnId = message.id.slice(0, -REPLY.length) } = await ask<SessionView>('view');
  for (const { id: requestId, approved: approve, reason } of answersIn(message))
    await ask('respond', { requestId, answer: { approve, reason } }).catch(unless('request_settled'));
  return stream(caller, request, chat.id, turnId, message);
}

/** Streams the turn under way from its start, for a page that has been reloaded. */
export async function resumeChat(caller: Caller, request: Request, session: string): Promise<Response> {
  const view = await askIn(caller, session)<SessionView>('view');
  const turnId = view.turnId ?? view.queue[0]?.id;
  return turnId === undefined ? new Response(null, { status: 204 }) : stream(caller, request, session, turnId);
}

/** Resolves to the id of the message's turn. A chat shows one turn at a time, so a new message ends the last. */
async function submit(ask: Ask, { trigger, messageId }: ChatRequest, message: UIMessage): Promise<string> {
  const input = message.parts.flatMap((part): object[] => {
    if (part.type === 'text') return [{ type: 'text', text: part.text }];
    return part.type === 'file'
      ? [{ type: 'file', data: part.url, mediaType: part.mediaType, filename: part.filename }]
      : [];
  });
  const send = (id: string) => ask('submit', { id, input, whenBusy: 'interrupt' }).then(() => id);
  const regenerates = trigger === 'regenerate-message';
  if (!regenerates && messageId !== message.id) return send(message.id);

  const earlier = await turnOf(ask, message.id);
  // A message that is only sent again must not run twice.
  const unchanged = !regenerates && (await send(earlier ?? message.id).catch(unless('command_conflict')));
  if (unchanged) return unchanged;
  if (earlier !== undefined) {
    const rewind = () => ask('rewind', { beforeTurn: earlier });
    // Only someone who may rewind gets as far as ending the turn under way.
    if (!(await rewind().catch(unless('session_busy')))) {
      const { turnId } = await ask<SessionView>('view');
      if (turnId !== undefined) await ask('cancel', { turnId });
      await rewind();
    }
  }
  return send(message.id + AGAIN + crypto.randomUUID());
}

/** The turn that a message has now, if any. */
async function turnOf(ask: Ask, messageId: string): Promise<string | undefined> {
  let before: number | undefined;
  do {
    const page = await ask<ItemPage>('items', { before });
    const ids = page.items.map((item) => (item.kind === 'input' ? item.commandId : undefined));
    const found = ids.findLast((id) => id === messageId || id?.startsWith(messageId + AGAIN));
    if (found) return found;
    ({ before } = page);
  } while (before);
  return undefined;
}

const unless = (code: string) => (error: unknown) => {
  if (!(error instanceof HarnessError && error.code === code)) throw error;
};

function stream(caller: Caller, request: Request, session: string, turnId: string, shown?: UIMessage): Response {
  async function sendTurn(outlet: Outlet): Promise<void> {
    const turn = new TurnChunks(turnId, shown);
    let state: Watched | undefined;
    await outlet.send(JSON.stringify({ type: 'start', messageId: shown?.id ?? turnId + REPLY }));
    for await (const frame of visibleFrames(caller, session, { signal: outlet.signal })) {
      for (const chunk of turn.upTo((state = applyFrame(state, frame)!))) await outlet.send(JSON.stringify(chunk));
      if (turn.finished) return;
    }
    throw new HarnessError('closed', 'The server has shut down.');
  }

  const produce = async (outlet: Outlet) => {
    const paced = keptAlive(outlet, caller.options, () => '');
    await sendTurn(paced).catch((error: unknown) =>
      paced.send(JSON.stringify({ type: 'error', errorText: failureOf(error, caller.options).message })),
    );
    paced.stop();
    await outlet.send('[DONE]');
  };
  return eventStream(request, produce, { 'x-vercel-ai-ui-message-stream': 'v1' });
}
