import { HarnessError, placeFrame, type Frame } from 'turnkeep/protocol';
import { following, unreachable, type Transport } from './transport.js';
import type { WireReply, WireRequest } from './wire.js';

const MAX_DELAY_MS = 5000;
/** The failures that may pass. `closed` is a server that shuts down. */
const PASSING: string[] = ['unreachable', 'store_failed', 'closed'];

export interface FollowOptions {
  after?: string;
  profile?: string;
  signal?: AbortSignal;
  onConnection?(open: boolean): void;
}

/** The client's side of the protocol: requests that are sent again, and watches that resume. */
export class Link {
  readonly #transport: Transport;
  readonly #closed: AbortSignal;
  readonly #attempts: number;
  readonly #baseDelayMs: number;

  constructor(transport: Transport, closed: AbortSignal, { attempts = 8, baseDelayMs = 200 } = {}) {
    [this.#transport, this.#closed, this.#attempts, this.#baseDelayMs] = [transport, closed, attempts, baseDelayMs];
  }

  /** Resolves to the request's value. Only what is safe to repeat may have more than one attempt. */
  async ask<Value>(request: WireRequest, attempts = this.#attempts, signal?: AbortSignal): Promise<Value> {
    const text = JSON.stringify(request, bytesAsBase64);
    const stop = following(this.#closed, signal);
    try {
      for (let failures = 0; !stop.signal.aborted; await this.#pause(failures, stop.signal)) {
        let failure: WireReply['error'];
        try {
          for await (const reply of this.#transport(text, stop.signal)) {
            if (reply.done) return reply.value as Value;
            if ((failure = reply.error)) break;
          }
          throw failure ? new HarnessError(failure.code, failure.message) : unreachable();
        } catch (error) {
          if (!stop.signal.aborted && (++failures >= attempts || !mayPass(error, failure))) throw error;
        }
      }
      signal?.throwIfAborted();
      throw new HarnessError('closed', 'The client has been closed.');
    } finally {
      stop.abort();
    }
  }

  /** A session's frames, with no repeat and no gap, whatever happens to the connection. */
  follow(session: string, options: FollowOptions): AsyncIterable<Frame> {
    return {
      [Symbol.asyncIterator]: () => {
        const stop = following(this.#closed, options.signal);
        const frames = this.#frames(session, options, stop);
        // A generator would put `return` off until its next frame, which may never come.
        return { next: () => frames.next(), return: () => (stop.abort(), frames.return()) };
      },
    };
  }

  async *#frames(session: string, options: FollowOptions, stop: AbortController): AsyncGenerator<Frame, void> {
    const { signal } = stop;
    const { profile, onConnection } = options;
    let { after } = options;
    for (let failures = 0; !signal.aborted; await this.#pause(failures, signal)) {
      let failure: WireReply['error'];
      const before = failures;
      try {
        const request = JSON.stringify({ op: 'watch', session, args: { after, profile } });
        for await (const { frame, cursor, error, done } of this.#transport(request, signal)) {
          if ((failure = error)) throw new HarnessError(error.code, error.message);
          const place = frame && placeFrame(after, frame);
          if (done || signal.aborted || place === 'gap' || (cursor && cursor !== after)) break;
          if (frame || cursor) {
            failures = 0;
            onConnection?.(true);
          }
          if (place !== 'next') continue;
          after = frame!.cursor;
          yield frame!;
        }
      } catch (error) {
        if (signal.aborted) return;
        if (!mayPass(error, failure)) throw (stop.abort(), error);
        // A server that answers and then fails has not recovered.
        failures = (failure ? before : failures) + 1;
        onConnection?.(false);
      }
    }
  }

  /** The jitter keeps all clients of a restarted server from coming back at once. */
  #pause(failures: number, signal: AbortSignal): Promise<void> {
    const ms = Math.min(this.#baseDelayMs * 2 ** failures, 2 * MAX_DELAY_MS) * (0.25 + Math.random() / 4);
    return new Promise((resolve) => {
      const end = () => (clearTimeout(timer), signal.removeEventListener('abort', end), resolve());
      const timer = setTimeout(end, signal.aborted ? 0 : ms);
      signal.addEventListener('abort', end);
    });
  }
}

/** Of the client's own errors, only a lost connection may pass. */
const mayPass = (error: unknown, fromServer: WireReply['error']): boolean =>
  error instanceof HarnessError && (fromServer ? PASSING.includes(error.code) : error.code === 'unreachable');

function bytesAsBase64(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // By now, a Buffer's `toJSON` has replaced `value`.
  const given = this[key];
  const bytes = given instanceof ArrayBuffer ? new Uint8Array(given) : given;
  if (!(bytes instanceof Uint8Array)) return value;
  let binary = '';
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}
