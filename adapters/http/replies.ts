import { checkOptions, shapes, type Frame, type WatchOptions } from 'turnkeep';
import type { WireReply, WireRequest } from '../client/wire.js';
import type { Caller } from './access.js';
import { failureOf } from './errors.js';
import { visibleFrames } from './frames.js';
import { perform } from './operations.js';
import { DEFAULT_KEEP_ALIVE_MS, type ServiceOptions } from './options.js';

/** A watch ends after this long. The client resumes it, so that its credentials and `share` are checked again. */
const MAX_WATCH_MS = 5 * 60_000;

/** Where the replies to one request go. */
export interface Outlet {
  /** Aborts when the client has gone. */
  signal: AbortSignal;
  /** Sends a JSON object. Gives a promise if the client is behind, which settles when it has caught up or gone. */
  send(json: string): Promise<void> | undefined;
}

const watchShape = shapes.object({ after: shapes.string, profile: shapes.oneOf('live', 'coalesced') });
const serialised = new WeakMap<Frame, string>();

/** Answers a request on any transport. It never rejects. */
export async function reply(caller: Caller, request: WireRequest, outlet: Outlet): Promise<void> {
  const alive: WireReply = {};
  const paced = keptAlive(outlet, caller.options, () => JSON.stringify(alive));
  try {
    if (request.op === 'watch') await sendFrames(caller, request, paced, alive);
    else
      void paced.send(
        JSON.stringify({ done: true, value: await perform({ ...caller, signal: outlet.signal }, request) }),
      );
  } catch (error) {
    if (outlet.signal.aborted && error === outlet.signal.reason) return;
    void paced.send(JSON.stringify({ error: failureOf(error, caller.options) }));
  } finally {
    paced.stop();
  }
}

/** The next frame is taken only when the client has room for it, so a slow one holds nothing but its position. */
async function sendFrames(caller: Caller, { session = '', args = {} }: WireRequest, outlet: Outlet, alive: WireReply) {
  checkOptions(args, watchShape, 'watch');
  alive.cursor = (args as WatchOptions).after;
  if (alive.cursor !== undefined) void outlet.send(JSON.stringify(alive));
  const expiry = new AbortController();
  const timer = setTimeout(() => expiry.abort(), MAX_WATCH_MS).unref();
  const signal = AbortSignal.any([outlet.signal, expiry.signal]);
  try {
    for await (const frame of visibleFrames(caller, session, { ...args, signal })) {
      let json = serialised.get(frame);
      if (!json) serialised.set(frame, (json = JSON.stringify({ frame })));
      alive.cursor = frame.cursor;
      const behind = outlet.send(json);
      if (behind) await behind;
    }
    void outlet.send('{"done":true}');
  } finally {
    clearTimeout(timer);
  }
}

/** The same outlet, which also sends `ping` at intervals until it is stopped, unless the client is behind. */
export function keptAlive(
  outlet: Outlet,
  { keepAliveMs = DEFAULT_KEEP_ALIVE_MS }: ServiceOptions,
  ping: () => string,
): Outlet & { stop(): void } {
  let behind: Promise<void> | undefined;
  const send = (json: string) => (behind = outlet.send(json)?.then(() => (behind = undefined)));
  const timer = setInterval(() => void (behind ?? send(ping())), keepAliveMs).unref();
  const stop = () => clearInterval(timer);
  outlet.signal.addEventListener('abort', stop);
  return { signal: outlet.signal, send, stop };
}
