import type { IncomingMessage } from 'node:http';
import { isIP, type LookupFunction } from 'node:net';
import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate } from 'node:zlib';

const HEADERS = {
  accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
  'accept-encoding': 'gzip, br',
  'user-agent': 'turnkeep',
};

const DECOMPRESSORS = new Map([
  ['gzip', promisify(gunzip)],
  ['deflate', promisify(inflate)],
  ['br', promisify(brotliDecompress)],
]);

/** Sends a GET to one of `addresses` and nowhere else: no second resolution, no proxy, no pooled socket. */
export async function request(url: URL, addresses: string[], signal: AbortSignal): Promise<IncomingMessage> {
  const { get } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  // A socket has no error listener until the next tick, so the answer must not come at once.
  const lookup: LookupFunction = (_host, { all }, done) =>
    void setImmediate(() => (all ? done(null, found) : done(null, found[0]!.address, found[0]!.family)));
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    get(url, { agent: false, headers: HEADERS, lookup, signal }, resolve)
      .on('error', reject)
      .on('close', () => reject(new Error('The server closed the connection without a response.')));
  });
}

/** The decompressed body. Throws if it is over `maxBytes`, as sent or as decompressed. */
export async function readBody(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const tooLarge = () =>
    new Error(`The response is too large: the limit is ${maxBytes} bytes. Look for a smaller page.`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  const encoding = response.headers['content-encoding']?.toLowerCase() || 'identity';
  if (encoding === 'identity' || !size) return body;
  const decompress = DECOMPRESSORS.get(encoding);
  if (!decompress) throw new Error(`The response has the unknown content encoding ${encoding}. Try another source.`);
  return decompress(body, { maxOutputLength: maxBytes }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : new Error(`Its ${encoding} data is damaged.`);
  });
}
