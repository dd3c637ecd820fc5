// What the client and the server both know of the protocol. docs/watch.md describes it.

import type { ErrorCode, Frame } from 'turnkeep/protocol';

export interface WireRequest {
  op: string;
  session?: string;
  args?: object;
}

/** One with `done` or `error` is the last. One with only a `cursor`, or nothing, shows that the line is alive. */
export interface WireReply {
  done?: true;
  value?: unknown;
  error?: { code: ErrorCode; message: string };
  frame?: Frame;
  /** That of the last frame sent, so that a client learns of a loss that no later frame would show. */
  cursor?: string;
}

/** How many characters a socket carries for one request before the client must say that it has read them. */
export const WINDOW = 128 * 1024;

/** A `WebSocket` (the standard one, or that of `ws`), a `MessagePort` or a `Worker`. */
export type Socket = ({ send(text: string): void } | { postMessage(text: string): void }) & {
  addEventListener(type: 'open' | 'message' | 'close' | 'error', listener: (event: object) => void): void;
  readonly readyState?: number;
  readonly bufferedAmount?: number;
  start?(): void;
  close?(): void;
};

/** Listens to either kind of socket, and gives the function that sends on it, also before it has opened. */
export function attach(socket: Socket, onText: (text: string) => void, onClose: () => void): (text: string) => void {
  const early: string[] = [];
  const send = (text: string) => {
    if (socket.readyState === 0) early.push(text);
    else if (!('send' in socket)) socket.postMessage(text);
    else if ((socket.readyState ?? 1) === 1) socket.send(text);
  };
  socket.addEventListener('open', () => early.splice(0).forEach(send));
  socket.addEventListener('message', (event) => {
    const { data } = event as { data: unknown };
    if (typeof data === 'string') onText(data);
  });
  socket.addEventListener('close', onClose);
  socket.addEventListener('error', onClose);
  socket.start?.();
  if (socket.readyState! > 1) queueMicrotask(onClose);
  return send;
}
