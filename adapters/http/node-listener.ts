import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { checkOptions, shapes } from 'turnkeep';

/**
 * Makes a fetch-standard handler into a listener for `node:http`, Express or Connect. A client that leaves cancels the
 * response's stream, and a slow one holds it back.
 */
export function toNodeListener(
  handler: (request: Request) => Response | Promise<Response>,
): (request: IncomingMessage, response: ServerResponse) => void {
  checkOptions(handler, shapes.function, 'The handler of toNodeListener');
  return (incoming, outgoing) => {
    const gone = new AbortController();
    outgoing.once('close', () => gone.abort());
    const serve = async () => {
      const request = requestOf(incoming, gone.signal);
      const response = request ? await handler(request) : new Response(null, { status: 400 });
      // A client that is still sending a refused body wouldn't read the refusal.
      if (response.status >= 400) incoming.removeAllListeners('readable').resume();
      await write(response, outgoing, gone.signal);
    };
    serve().catch((error: unknown) => {
      if (gone.signal.aborted) return;
      console.error(error);
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(500).end();
    });
  };
}

/** Nothing if the fetch standard has no such request. */
function requestOf(incoming: IncomingMessage & { body?: unknown }, signal: AbortSignal): Request | undefined {
  const { method = 'GET', headers, url, socket } = incoming;
  const origin = `${'encrypted' in socket ? 'https' : 'http'}://${headers.host ?? 'localhost'}`;
  const fields = Object.entries(headers).flatMap(([name, values = []]) =>
    name.startsWith(':') ? [] : [values].flat().map((value): [string, string] => [name, value]),
  );
  try {
    const body = method === 'GET' || method === 'HEAD' ? undefined : bodyOf(incoming);
    return new Request(new URL(origin).origin + url, { method, headers: fields, body, signal, duplex: 'half' });
  } catch {
    return undefined;
  }
}

function bodyOf(incoming: IncomingMessage & { body?: unknown }): RequestInit['body'] {
  if (!incoming.readableEnded) return ReadableStream.from(incoming.iterator({ destroyOnReturn: false }));
  // A body parser has come first.
  const { body } = incoming;
  return typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
}

async function write(response: Response, outgoing: ServerResponse, signal: AbortSignal): Promise<void> {
  const reader = response.body?.getReader() as ReadableStreamDefaultReader<Uint8Array> | undefined;
  const cancel = () => void reader?.cancel().catch(() => {});
  if (signal.aborted) return cancel();
  signal.addEventListener('abort', cancel);
  outgoing.setHeaders(response.headers).writeHead(response.status);
  for (let chunk; (chunk = (await reader?.read())?.value);)
    if (!outgoing.write(chunk)) await once(outgoing, 'drain', { signal });
  outgoing.end();
}
