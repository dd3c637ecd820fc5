import type { SessionView } from 'turnkeep';
import { applyFrame, type HarnessError, type Item, type Watched } from 'turnkeep/protocol';
import type { Link } from './link.js';

/** A session as a UI shows it. It is a new object after each change, and items that didn't change stay the same. */
export interface SessionSnapshot {
  /** Absent until the first frame has come. */
  view?: SessionView;
  items: Item[];
  /** Set if there are earlier items. Pass it to `session.items`. */
  before?: number;
  /** False until the first frame, and while the client reconnects. */
  connected: boolean;
  /** Why the watch has ended for good, such as `unauthorized`. A new subscriber starts it again. */
  error?: HarnessError;
}

/** What React's `useSyncExternalStore` takes. It watches the session while it has subscribers. */
export interface WatchStore {
  subscribe: (listener: () => void) => () => void;
  getSnapshot: () => SessionSnapshot;
}

export function createStore(link: Link, session: string): WatchStore {
  const listeners = new Set<() => void>();
  let snapshot: SessionSnapshot = { items: [], connected: false };
  let watched: Watched | undefined;
  let watching: AbortController | undefined;

  function show(fields: Partial<SessionSnapshot>): void {
    snapshot = { ...snapshot, ...fields };
    for (const listener of [...listeners]) listener();
  }

  async function watch({ signal }: AbortController): Promise<void> {
    const onConnection = (connected: boolean) =>
      connected !== snapshot.connected && watched && show({ connected, error: undefined });
    let error: HarnessError | undefined;
    try {
      for await (const frame of link.follow(session, { after: watched?.cursor, signal, onConnection })) {
        if (signal.aborted) return;
        const { view, items, before } = (watched = applyFrame(watched, frame)!);
        show({ view, items, before, connected: true, error: undefined });
      }
    } catch (thrown) {
      error = thrown as HarnessError;
    }
    if (signal.aborted) return;
    watching = undefined;
    show({ connected: false, error });
  }

  return {
    getSnapshot: () => snapshot,
    subscribe(listener) {
      const own = () => listener();
      listeners.add(own);
      if (!watching) void watch((watching = new AbortController()));
      return () => {
        if (!listeners.delete(own) || listeners.size) return;
        watching = void watching?.abort();
        show({ connected: false });
      };
    },
  };
}
