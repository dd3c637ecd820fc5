import { setTimeout as sleep } from 'node:timers/promises';
import { checkOptions, shapes } from '../common/shape.js';
import type { Frame } from '../session/frames.js';
import type { WatchOptions } from '../session/session.js';
import { keyText, type SessionKey } from '../session/store.js';
import { Feed } from './feed.js';
import type { SessionRuntime } from './live-session.js';
import { signalShape } from './session-arguments.js';

const COALESCE_MS = 100;
/** A watcher who comes back within this time goes on by changes. */
const LINGER_MS = 30_000;

interface Shared {
  feed: Feed;
  watchers: number;
  /** Lets go of the session. */
  release?: () => void;
  linger?: NodeJS.Timeout;
}

const watchShape = shapes.object({
  after: shapes.string,
  profile: shapes.oneOf('live', 'coalesced'),
  signal: signalShape,
});
const feedsOf = new WeakMap<SessionRuntime, Map<string, Shared>>();

/** The frames of a session, until the loop is left, the signal aborts or the harness closes. */
export function watch(runtime: SessionRuntime, key: SessionKey, options: WatchOptions): AsyncIterable<Frame> {
  checkOptions(options, watchShape, 'watch');
  return {
    [Symbol.asyncIterator]() {
      const left = new AbortController();
      const frames = follow(
        runtime,
        key,
        options,
        AbortSignal.any([left.signal, runtime.closing.closed, ...(options.signal ? [options.signal] : [])]),
      );
      // A generator would put `return` off until its next frame, which may never come.
      return { next: () => frames.next(), return: () => (left.abort(), frames.return()) };
    },
  };
}

async function* follow(
  runtime: SessionRuntime,
  key: SessionKey,
  { after: cursor, profile }: WatchOptions,
  signal: AbortSignal,
): AsyncGenerator<Frame, void> {
  if (signal.aborted) return;
  const { feed, leave } = join(runtime, key);
  let wake = () => {};
  // A composite signal asks all its sources whenever `aborted` is read, which is too slow for each frame.
  let aborted = false;
  const onAbort = () => ((aborted = true), leave(), feed.waiters.delete(wake), wake());
  signal.addEventListener('abort', onAbort);
  try {
    while (!aborted) {
      if (feed.failure) throw feed.failure.error;
      const frame = feed.next(cursor, profile === 'coalesced');
      if (!frame) await new Promise<void>((resolve) => feed.waiters.add((wake = resolve)));
      else {
        ({ cursor } = frame);
        yield frame;
        if (profile === 'coalesced') await sleep(COALESCE_MS, undefined, { signal }).catch(() => {});
      }
    }
  } finally {
    signal.removeEventListener('abort', onAbort);
    leave();
  }
}

function join(runtime: SessionRuntime, key: SessionKey): { feed: Feed; leave: () => void } {
  const feeds = feedsOf.get(runtime) ?? feedsOf.set(runtime, new Map()).get(runtime)!;
  const name = keyText(key);
  const shared = feeds.get(name) ?? feeds.set(name, { feed: new Feed(runtime), watchers: 0 }).get(name)!;
  if (!shared.watchers++) {
    clearTimeout(shared.linger);
    const hold = runtime.use(key, (live) => {
      const detach = shared.feed.attach(live);
      return new Promise<void>((resolve) => (shared.release = () => (detach(), resolve())));
    });
    hold.catch((error: unknown) => shared.feed.fail(error));
  } else if (shared.feed.failure) shared.feed.reload();
  let left = false;
  const leave = () => {
    if (left) return;
    left = true;
    if (--shared.watchers) return;
    shared.release?.();
    shared.linger = setTimeout(() => feeds.delete(name), LINGER_MS).unref();
  };
  return { feed: shared.feed, leave };
}
