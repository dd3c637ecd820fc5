import { HarnessError } from 'turnkeep/protocol';
import { following, unlessSilent, unreachable, type Transport } from './transport.js';
import type { WireReply } from './wire.js';

/** Headers for every request. A function is called for each, so it can renew a token. */
export type ClientHeaders = Record<string, string> | (() => Record<string, string> | Promise<Record<string, string>>);

/** Each request is a POST, which is answered with JSON or with server-sent events. */
export const httpTransport = (url: string, headers: ClientHeaders = {}, given?: typeof fetch): Transport =>
  async function* (body, signal) {
    // This waits for a request, since a page that renders on a server makes its client there too.
    if (!given) checkUrl(url);
    const all = new Headers(typeof headers === 'function' ? await headers() : headers);
    all.set('content-type', 'application/json');
    const request = following(signal);
    const stop = () => request.abort();
    try {
      const sending = (given ?? fetch)(url, { method: 'POST', headers: all, body, signal: request.signal });
      const response = await unlessSilent(sending, stop, body.length);
      const isStream = response.ok && response.headers.get('content-type')?.startsWith('text/event-stream');
      const reader = response.body?.getReader() as ReadableStreamDefaultReader<Uint8Array> | undefined;
      request.signal.addEventListener('abort', () => void reader?.cancel().catch(() => {}));
      const decoder = new TextDecoder();
      let rest = '';
      while (reader && !request.signal.aborted) {
        const { value } = await unlessSilent(reader.read(), stop);
        if (!value) break;
        const text = decoder.decode(value, { stream: true });
        const lines = isStream ? text.split('\n') : [text];
        lines[0] = rest + lines[0];
        rest = lines.pop()!;
        for (const line of lines) if (line.startsWith('data:')) yield JSON.parse(line.slice(5)) as WireReply;
      }
      if (!isStream && !request.signal.aborted) yield replyOf(rest, response.status, url);
    } catch (error) {
      throw unreachable(error);
    } finally {
      stop();
    }
  };

function checkUrl(url: string): void {
  try {
    new Request(url);
  } catch (cause) {
    const message = `createClient can't use the url "${url}". Outside a browser, it must be absolute.`;
    throw new HarnessError('invalid_options', message, { cause });
  }
}

/** An answer may also come from a proxy, or from the host's own middleware. */
function replyOf(text: string, status: number, url: string): WireReply {
  try {
    const reply = JSON.parse(text) as WireReply;
    if (reply.done || typeof reply.error?.code === 'string') return reply;
  } catch {
    // The status tells what to make of it.
  }
  const passing = status >= 500 || status === 408 || status === 429;
  const refusal = ({ 401: 'unauthorized', 403: 'forbidden', 413: 'invalid_input' } as const)[status];
  const code = passing ? 'unreachable' : (refusal ?? 'invalid_options');
  return { error: { code, message: `${url} answered with status ${status}, and not as a Turnkeep handler does.` } };
}
