import { checkOptions, HarnessError, messageOf, shapes, type Awaitable, type Harness } from 'turnkeep';
import type { WireReply } from '../client/wire.js';
import { callerOf, type Caller } from './access.js';
import { answerChat, resumeChat } from './chat.js';
import { failureOf, statusOf } from './errors.js';
import { eventStream } from './event-stream.js';
import { checkSize, parseRequest } from './input.js';
import { checkRequest, isSlow, perform } from './operations.js';
import { checkIdentity, harnessShape, serviceShapes, type Identity, type ServiceOptions } from './options.js';
import { reply } from './replies.js';

export interface HandlerOptions<Context = unknown> extends ServiceOptions<Context> {
  /** Says who sends a request, or nothing to refuse it. It must not read the body. */
  authorize: (request: Request) => Awaitable<Identity | undefined | null | false>;
}

/** A fetch-standard handler. It rejects only what isn't a `Request`. */
export type Handler = (request: Request) => Promise<Response>;

const handlerShape = shapes.object({ ...serviceShapes, authorize: shapes.function }, 'authorize');

/** Serves a harness to `turnkeep/client` and to the AI SDK's `useChat`, at whatever path it is mounted. */
export function createHandler<Context = unknown>(harness: Harness<Context>, options: HandlerOptions<Context>): Handler {
  checkOptions(harness, harnessShape, 'The first argument of createHandler');
  checkOptions(options, handlerShape, 'createHandler');

  async function identify(request: Request): Promise<Caller> {
    const identity = await options.authorize(request);
    if (!identity)
      throw new HarnessError('unauthorized', 'The server does not know who you are. Sign in, and try again.');
    try {
      checkIdentity(identity, 'The result of authorize');
      return callerOf(harness as Harness, identity, options);
    } catch (error) {
      // That is the host's mistake, and no business of the client's.
      throw new HarnessError('internal', messageOf(error), { cause: error });
    }
  }

  return async (request) => {
    if (typeof request?.headers?.get !== 'function')
      throw new HarnessError(
        'invalid_options',
        'The handler takes a Request. For node:http or Express, wrap it in toNodeListener.',
      );
    try {
      return await route(await identify(request), request);
    } catch (thrown) {
      const error = failureOf(thrown, options);
      return json({ error }, statusOf(error.code));
    }
  };
}

async function route(caller: Caller, request: Request): Promise<Response> {
  const chatId = request.method === 'GET' && /\/([^/]+)\/stream$/.exec(new URL(request.url).pathname)?.[1];
  if (chatId) return resumeChat(caller, request, decodeId(chatId));
  if (request.method !== 'POST') return refusal(405, 'Send requests with POST.', { allow: 'POST' });
  // Neither a form nor another site's script can send this type with the user's cookies, unless CORS allows it.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? ''))
    return refusal(415, 'The content type must be application/json.');
  const body = parseRequest(await readBody(request, caller.options));
  if ('messages' in body) return answerChat(caller, request, body);
  checkRequest(body);
  if (isSlow(body)) return eventStream(request, (outlet) => reply(caller, body, outlet));
  return json({ done: true, value: await perform(caller, body) });
}

async function readBody(request: Request, options: ServiceOptions): Promise<string> {
  checkSize(Number(request.headers.get('content-length')), options);
  const reader = request.body?.getReader() as ReadableStreamDefaultReader<Uint8Array> | undefined;
  const decoder = new TextDecoder();
  let [text, bytes] = ['', 0];
  for (;;) {
    const chunk = await reader
      ?.read()
      .catch(() => Promise.reject(new HarnessError('invalid_input', 'The request was cut off.')));
    if (!chunk?.value) return text + decoder.decode();
    checkSize((bytes += chunk.value.length), options);
    text += decoder.decode(chunk.value, { stream: true });
  }
}

function decodeId(encoded: string): string {
  try {
    return decodeURIComponent(encoded);
  } catch {
    throw new HarnessError('invalid_input', 'The session id in the path is malformed.');
  }
}

const json = (body: WireReply, status = 200, headers = {}) =>
  Response.json(body, {
    status,
    headers: { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff', ...headers },
  });

const refusal = (status: number, message: string, headers = {}) =>
  json({ error: { code: 'invalid_input', message } }, status, headers);
