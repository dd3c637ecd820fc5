import { once } from 'node:events';
import { createServer } from 'node:http';
import { createClient } from 'turnkeep/client';
import { createHandler, toNodeListener } from 'turnkeep/http';
import { onTestFinished } from 'vitest';

export const URL = 'http://127.0.0.1/api/agent';

/** The header `x-user` names the actor, and `x-team` the tenant. */
export function authorize({ headers }) {
  const [id, tenant] = [headers.get('x-user'), headers.get('x-team')];
  return id ? { actor: { id }, ...(tenant && { tenant }) } : undefined;
}

export function connect(options) {
  const client = createClient({ retry: { baseDelayMs: 1 }, ...options });
  onTestFinished(client.close);
  return client;
}

/** A handler, and clients that call it with no network. `through` may interfere with each request. */
export function serve(harness, options = {}) {
  const errors = [];
  const handler = createHandler(harness, { authorize, onError: (error) => errors.push(error), ...options });
  const as = (user, through = (send) => send(), headers = {}) =>
    connect({
      url: URL,
      headers: user ? { 'x-user': user, ...headers } : {},
      fetch: (url, init) => through(() => handler(new Request(url, init)), JSON.parse(init.body)),
    });
  const post = (body, headers = {}) =>
    handler(
      new Request(URL, {
        method: 'POST',
        headers: { 'x-user': 'ann', 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' || body instanceof ReadableStream ? body : JSON.stringify(body),
        duplex: 'half',
      }),
    );
  return { handler, as, post, errors };
}

/** A real server on loopback. */
export async function listen(handler, listener = toNodeListener(handler)) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}/api/agent` };
}

/** Subscribes to a session's store until the test ends, and gives its `getSnapshot`. */
export function observe(session) {
  const { subscribe, getSnapshot } = session.store();
  onTestFinished(subscribe(() => {}));
  return getSnapshot;
}

export const shown = ({ items }) => items.map((item) => `${item.kind} ${item.text ?? item.status}`);
export const failure = (promise) =>
  promise.then(
    () => 'no error',
    ({ code, message }) => ({ code, message }),
  );
export const codeOf = async (promise) => (await failure(promise)).code;
