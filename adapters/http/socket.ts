import { checkOptions, HarnessError, shapes, type Harness } from 'turnkeep';
import { attach, WINDOW, type Socket } from '../client/wire.js';
import { callerOf } from './access.js';
import { failureOf } from './errors.js';
import { checkSize, parseRequest } from './input.js';
import { checkRequest } from './operations.js';
import { checkIdentity, harnessShape, serviceShapes, type Identity, type ServiceOptions } from './options.js';
import { reply } from './replies.js';

const MAX_OPEN_REQUESTS = 1000;
/** A client that claims to read and doesn't is dropped at this point. */
const MAX_BUFFERED_BYTES = 64 * 2 ** 20;

export interface SocketOptions<Context = unknown> extends ServiceOptions<Context> {
  /** Who is at the other end, for as long as the socket is open. */
  identity: Identity;
}

interface OpenRequest {
  gone: AbortController;
  /** The characters that the client hasn't said it has read. */
  unread: number;
  room?: PromiseWithResolvers<void>;
}

const socketShape = shapes.object({ ...serviceShapes, identity: shapes.any }, 'identity');

/** Serves the protocol of `createHandler` on one WebSocket or MessagePort. Returns a function that closes it. */
export function serveSocket<Context = unknown>(
  harness: Harness<Context>,
  socket: Socket,
  options: SocketOptions<Context>,
): () => void {
  checkOptions(harness, harnessShape, 'The first argument of serveSocket');
  checkOptions(options, socketShape, 'serveSocket');
  checkIdentity(options.identity, 'serveSocket.identity');
  const caller = callerOf(harness as Harness, options.identity, options);
  const requests = new Map<number, OpenRequest>();
  let closed = false;
  const post = attach(socket, receive, close);

  function close(): void {
    if (closed) return;
    closed = true;
    for (const id of requests.keys()) end(id);
    socket.close?.();
  }

  function end(id: number): void {
    requests.get(id)?.gone.abort();
    requests.get(id)?.room?.resolve();
  }

  /** Gives the length of what it sent. */
  function send(id: number, json: string): number {
    const text = `{"id":${id}${json === '{}' ? '' : ','}${json.slice(1)}`;
    if (socket.bufferedAmount! > MAX_BUFFERED_BYTES) close();
    if (!closed) post(text);
    return text.length;
  }

  function receive(text: string): void {
    // The id is read first, so that a request that is too large to parse still gets its answer.
    const id = Number(/^\{\s*"id":\s*(\d{1,15})\s*,/.exec(text)?.[1] ?? NaN);
    if (closed || Number.isNaN(id)) return;
    try {
      checkSize(Buffer.byteLength(text), options);
      const { request, read, stop } = parseRequest(text);
      const open = requests.get(id);
      if (request !== undefined) start(id, request);
      else if (stop === true) end(id);
      else if (open && typeof read === 'number' && (open.unread -= read) < WINDOW)
        open.room = void open.room?.resolve();
    } catch (error) {
      send(id, JSON.stringify({ error: failureOf(error, options) }));
    }
  }

  function start(id: number, request: unknown): void {
    checkRequest(request);
    if (requests.has(id)) throw new HarnessError('invalid_input', `Request ${id} is still open. Give each its own id.`);
    if (requests.size >= MAX_OPEN_REQUESTS)
      throw new HarnessError('queue_full', `This socket has ${MAX_OPEN_REQUESTS} requests open. End some first.`);
    const open: OpenRequest = { gone: new AbortController(), unread: 0 };
    const { signal } = open.gone;
    const sendWithin = (json: string) => {
      if (!signal.aborted) open.unread += send(id, json);
      return signal.aborted || open.unread < WINDOW ? undefined : (open.room ??= Promise.withResolvers()).promise;
    };
    requests.set(id, open);
    void reply(caller, request, { signal, send: sendWithin }).finally(() => requests.delete(id));
  }

  return close;
}
