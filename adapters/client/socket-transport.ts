import { HarnessError } from 'turnkeep/protocol';
import { unlessSilent, unreachable, type Transport } from './transport.js';
import { attach, WINDOW, type Socket, type WireReply } from './wire.js';

interface Inbox {
  replies: { reply: WireReply; size: number }[];
  wake(): void;
}

interface Line {
  inboxes: Map<number, Inbox>;
  closed: boolean;
  send(text: string): void;
  close(): void;
}

function openLine(socket: Socket): Line {
  const inboxes = new Map<number, Inbox>();
  const close = () => {
    if (line.closed) return;
    line.closed = true;
    socket.close?.();
    for (const inbox of inboxes.values()) inbox.wake();
  };
  const receive = (text: string) => {
    // The host may send messages of its own on the same socket.
    if (!text.startsWith('{"id":')) return;
    const { id, ...reply } = JSON.parse(text) as WireReply & { id: number };
    inboxes.get(id)?.replies.push({ reply, size: text.length });
    inboxes.get(id)?.wake();
  };
  const line = { inboxes, close, closed: false, send: attach(socket, receive, close) };
  return line;
}

/** All requests share one socket. If a function makes it, a lost one is replaced. */
export function socketTransport(source: Socket | (() => Socket), closed: AbortSignal): Transport {
  const renewable = typeof source === 'function';
  let current = renewable ? undefined : openLine(source);
  let lastId = 0;
  closed.addEventListener('abort', () => current?.close());

  return async function* (request, signal) {
    if (renewable && (!current || current.closed)) current = openLine(source());
    const [line, id] = [current!, ++lastId];
    const inbox: Inbox = { replies: [], wake() {} };
    const wake = () => inbox.wake();
    line.inboxes.set(id, inbox);
    signal.addEventListener('abort', wake);
    try {
      line.send(`{"id":${id},"request":${request}}`);
      for (let read = 0; !signal.aborted;) {
        const next = inbox.replies.shift();
        if (next) {
          yield next.reply;
          if ((read += next.size) < WINDOW / 2) continue;
          line.send(JSON.stringify({ id, read }));
          read = 0;
        } else if (line.closed) {
          throw renewable
            ? unreachable()
            : new HarnessError('closed', 'The socket has closed. To reconnect, pass a function as `socket`.');
        } else {
          const arrival = new Promise<void>((resolve) => (inbox.wake = resolve));
          await (renewable ? unlessSilent(arrival, line.close, request.length) : arrival);
        }
      }
    } finally {
      signal.removeEventListener('abort', wake);
      line.inboxes.delete(id);
      if (!line.closed) line.send(JSON.stringify({ id, stop: true }));
    }
  };
}
