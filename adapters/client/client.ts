import type { SessionSummary } from 'turnkeep';
import { HarnessError } from 'turnkeep/protocol';
import { httpTransport, type ClientHeaders } from './http-transport.js';
import { Link } from './link.js';
import { remoteSession, type RemoteSession } from './session.js';
import { socketTransport } from './socket-transport.js';
import { createStore, type WatchStore } from './store.js';
import type { Socket } from './wire.js';

/** Give either `url` or `socket`. */
export interface ClientOptions {
  /** Where the handler is mounted. In a browser it may be relative. */
  url?: string | URL;
  headers?: ClientHeaders;
  fetch?: typeof fetch;
  /** The other end of a `serveSocket`. With a function that opens one, the client reconnects. */
  socket?: Socket | (() => Socket);
  /** For commands whose answer is lost. Defaults: 8 attempts, and about 200 ms, doubling up to 5 s. */
  retry?: { attempts?: number; baseDelayMs?: number };
}

/** A harness on a server, as one actor sees it. */
export interface Client {
  /** A cheap handle. The first command creates the session. */
  session(id: string): RemoteSession;
  /**
   * The sessions that this actor may read or, with `owned`, has made, newest first. Where the server shares sessions,
   * a page may be short: go on while there is a `cursor`.
   */
  listSessions(options?: {
    limit?: number;
    cursor?: string;
    owned?: boolean;
  }): Promise<{ sessions: SessionSummary[]; cursor?: string }>;
  /** Ends all watches, rejects pending calls with `closed`, and closes the socket. Turns go on. */
  close(): void;
}

const OPTIONS = ['url', 'headers', 'fetch', 'socket', 'retry'];
const RETRY_OPTIONS = ['attempts', 'baseDelayMs'];

/** Creates a client of `turnkeep/http`. It runs in browsers, workers and Node. */
export function createClient(options: ClientOptions): Client {
  const { url, headers, fetch, socket, retry } = options ?? {};
  const unknown = Object.keys(options ?? {}).find((name) => !OPTIONS.includes(name));
  if (unknown)
    throw new HarnessError(
      'invalid_options',
      `createClient has no option "${unknown}". The options are: ${OPTIONS.join(', ')}.`,
    );
  if (!url === !socket) throw new HarnessError('invalid_options', 'createClient needs either a url or a socket.');
  if (Object.entries(retry ?? {}).some(([name, value = 0]) => !RETRY_OPTIONS.includes(name) || !(value >= 0)))
    throw new HarnessError('invalid_options', 'createClient.retry takes two numbers: attempts and baseDelayMs.');

  const closing = new AbortController();
  const transport = socket ? socketTransport(socket, closing.signal) : httpTransport(String(url), headers, fetch);
  const link = new Link(transport, closing.signal, retry);
  const stores = new Map<string, WeakRef<WatchStore['subscribe']>>();
  const storesBySubscribe = new WeakMap<WatchStore['subscribe'], WatchStore>();

  /** A store lasts while anything holds its `subscribe`, which is all that React keeps. */
  function storeOf(id: string): WatchStore {
    const subscribe = stores.get(id)?.deref();
    const store = subscribe ? storesBySubscribe.get(subscribe)! : createStore(link, id);
    stores.set(id, new WeakRef(store.subscribe));
    storesBySubscribe.set(store.subscribe, store);
    return store;
  }

  return {
    session: (id) => remoteSession(link, id, storeOf),
    listSessions: (args) => link.ask({ op: 'listSessions', args }),
    close: () => closing.abort(),
  };
}
