import { HarnessError, messageOf, type ErrorCode, type Frame, type Item } from 'turnkeep';
import type { WireReply } from '../client/wire.js';
import type { ServiceOptions } from './options.js';

type WireFailure = NonNullable<WireReply['error']>;

/** The errors whose messages are about the request. Others may quote a store, a hook or a provider. */
const REFUSALS: Partial<Record<ErrorCode, number>> = {
  invalid_options: 400,
  invalid_input: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  command_conflict: 409,
  session_busy: 409,
  stale_revision: 409,
  request_settled: 409,
  input_rejected: 422,
  context_overflow: 422,
  queue_full: 429,
};

export const statusOf = (code: ErrorCode): number =>
  REFUSALS[code] ?? (code === 'store_failed' || code === 'closed' ? 503 : 500);

const told = <Failure extends WireFailure>(failure: Failure, exposeErrors = false): Failure =>
  exposeErrors || REFUSALS[failure.code]
    ? failure
    : { ...failure, message: `It failed on the server (${failure.code}). The server has the details.` };

/** What a client is told of an error. The host hears of the rest. */
export function failureOf(error: unknown, { onError = console.error, exposeErrors }: ServiceOptions): WireFailure {
  const code = error instanceof HarnessError ? error.code : 'internal';
  try {
    if (!REFUSALS[code] && code !== 'closed') onError(error);
  } catch {
    // The client still needs its answer.
  }
  return told({ code, message: messageOf(error) }, exposeErrors);
}

/** The end of a failed turn holds its error too. */
export const publicItem = (item: Item, exposeErrors = false): Item =>
  item.kind === 'end' && item.status === 'failed' ? { ...item, error: told(item.error, exposeErrors) } : item;

const publicFrames = new WeakMap<Frame, Frame>();

/** All watchers of a frame get the same object, so that it is serialised once. */
export function publicFrame(frame: Frame): Frame {
  let shown = publicFrames.get(frame);
  if (shown) return shown;
  if (frame.type === 'snapshot') {
    const items = frame.projection.items.map((item) => publicItem(item));
    shown = { ...frame, projection: { ...frame.projection, items } };
  } else {
    const changes = frame.changes.map((change) =>
      change.op === 'put' ? { ...change, item: publicItem(change.item) } : change,
    );
    shown = { ...frame, changes };
  }
  publicFrames.set(frame, shown);
  return shown;
}
