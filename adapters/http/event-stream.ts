import type { Outlet } from './replies.js';

const MAX_QUEUED_BYTES = 16 * 1024;

const encoder = new TextEncoder();
/** A frame goes to its watchers one after another, so this encodes it once for all. */
let last = { json: '', bytes: encoder.encode(':\n\n') };

/** An empty string makes a comment, which clients skip. */
function encode(json: string): Uint8Array {
  if (json !== last.json) last = { json, bytes: encoder.encode(json ? `data: ${json}\n\n` : ':\n\n') };
  return last.bytes;
}

/** A response of server-sent events, which ends when `produce` does. `produce` must not reject. */
export function eventStream(
  request: Request,
  produce: (outlet: Outlet) => Promise<void>,
  headers: Record<string, string> = {},
): Response {
  const gone = new AbortController();
  let room: PromiseWithResolvers<void> | undefined;
  const makeRoom = () => void (room = void room?.resolve());
  const leave = () => (gone.abort(), makeRoom());
  const body = new ReadableStream<Uint8Array>(
    {
      start(controller) {
        const close = () => {
          request.signal.removeEventListener('abort', close);
          if (!gone.signal.aborted) controller.close();
          leave();
        };
        const send = (json: string) => {
          if (gone.signal.aborted) return undefined;
          controller.enqueue(encode(json));
          return controller.desiredSize! > 0 ? undefined : (room ??= Promise.withResolvers()).promise;
        };
        if (request.signal.aborted) return close();
        request.signal.addEventListener('abort', close);
        // Some servers hold the headers back until the first bytes.
        void send('');
        void produce({ signal: gone.signal, send }).finally(close);
      },
      pull: makeRoom,
      cancel: leave,
    },
    { highWaterMark: MAX_QUEUED_BYTES, size: (bytes) => bytes.length },
  );
  return new Response(body, {
    headers: {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
      ...headers,
    },
  });
}
