import { once } from 'node:events';
import { createServer } from 'node:http';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { describe, expect, onTestFinished, test } from 'vitest';
import { classifyAddress } from '../../src/plugins/workspace/web/addresses.js';
import { call, folder, open, play } from '../support/kit.js';

/** A loopback server. Every name in these tests resolves to it, so no request can go anywhere else. */
async function serve(handler) {
  const requests = [];
  const server = createServer((request, response) => (requests.push(request), handler(response, request)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, at: (host = 'site.test', path = '/') => `http://${host}:${server.address().port}${path}` };
}

const page =
  (type, body, headers = {}) =>
  (response) =>
    response.writeHead(200, { 'content-type': type, ...headers }).end(body);
const hello = page('text/plain', 'hello');
const redirect = (response, location) => response.writeHead(302, { location }).end();

async function fetchUrl(url, options = {}, permissions = { mode: 'trust' }) {
  const fetch = { resolve: () => ['127.0.0.1'], allowPrivate: ['127.0.0.1'], ...options };
  const played = await play(
    { plugins: [workspace({ root: folder(), fetch })], permissions },
    call('fetch_url', { url }),
  );
  return { ...played, status: played.statuses[0], text: played.results[0] };
}

const fetchFrom = async (handler, options) => fetchUrl((await serve(handler)).at(), options);

describe('content', () => {
  test('HTML becomes Markdown', async () => {
    const html = '<!DOCTYPE html><h1>Title</h1><script>code()</script><p><a href="/a">Tom &amp; Ann</a></p>';
    const { text } = await fetchFrom(page('text/html', html), { convertMs: 60_000 });
    expect(text).toBe('# Title\n\n[Tom & Ann](/a)');
  });

  test.each([
    ['text/plain', Buffer.from('<b>é</b>'), '<b>é</b>'],
    ['application/ld+json', Buffer.from('{"a":1}'), '{"a":1}'],
    ['text/plain; charset="windows-1252"', Buffer.from([0x80, 0xe9]), '€é'],
    ['text/html', Buffer.from('<meta charset=shift_jis><p>\x93\xfa\x96\x7b', 'latin1'), '日本'],
    ['text/html; charset=utf-8', Buffer.from('<meta charset=shift_jis><p>日本'), '日本'],
  ])('%s is read in its declared charset', async (type, body, expected) => {
    expect((await fetchFrom(page(type, body))).text).toContain(expected);
  });

  test.each([
    ['deep nesting', '<div>'.repeat(100_000) + 'needle' + '</div>'.repeat(100_000)],
    ['unclosed tags', '<ul><li><b>'.repeat(50_000) + 'needle'],
  ])('%s still gives the text', async (_name, html) => {
    const { text } = await fetchFrom(page('text/html', html), { convertMs: 300 });
    expect(text).toMatch(/(^|\n)needle$/);
  });

  test('a conversion that runs out of time gives the bare text, and says so', async () => {
    const html = `<script>code()</script>${'<b>a</b> '.repeat(200_000)}`;
    const { text } = await fetchFrom(page('text/html', html), { convertMs: 1 });
    expect(text).toMatch(/^\[.*only its text follows.\]\na a a/);
  });

  test('a long page converts whole, with its scripts left out', async () => {
    const section = `<section class="${'x'.repeat(2000)}"><h2>Part</h2><script>"<p>code</p>"</script><p>Text</p></section>`;
    const html = `<html><body><main>${section.repeat(200)}</main></body></html>`;
    const { text } = await fetchFrom(page('text/html', html), { convertMs: 60_000 });
    expect(text).toBe(Array(200).fill('## Part\n\nText').join('\n\n'));
  });

  test('an image is an image part, typed by its bytes', async () => {
    const gif = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64');
    const { status, model } = await fetchFrom(page('image/png', gif));
    expect(status).toBe('ok');
    expect(JSON.stringify(model.requests.at(-1))).toContain('image/gif');
  });

  test.each([
    ['a PDF', page('application/pdf', '%PDF'), /application\/pdf/],
    ['binary text', page('text/plain', 'a\0b'), /binary data/],
    ['a false image', page('image/png', '<html>'), /isn't the image/],
    ['damaged gzip', page('text/plain', 'plain', { 'content-encoding': 'gzip' }), /damaged/],
    ['an HTTP error', (response) => response.writeHead(404).end('no such page'), /HTTP 404.*no such page/s],
    ['a dropped connection', (response) => response.destroy(), /hang up/],
  ])('%s is an error', async (_name, handler, message) => {
    const { status, text } = await fetchFrom(handler);
    expect([status, text]).toEqual(['error', expect.stringMatching(message)]);
  });
});

describe('caps', () => {
  test.each([
    ['identity', (text) => text],
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('the size of a body in %s encoding', async (encoding, compress) => {
    const sized = (size) => page('text/plain', compress('a'.repeat(size)), { 'content-encoding': encoding });
    expect((await fetchFrom(sized(1000), { maxBytes: 1000 })).text).toBe('a'.repeat(1000));
    expect((await fetchFrom(sized(1001), { maxBytes: 1000 })).text).toMatch(/limit is 1000 bytes/);
  });

  test.each([
    ['resolver', hello, { resolve: () => new Promise(() => {}) }],
    ['server', () => {}, {}],
    ['body', (response) => response.write('a'), {}],
  ])('the time of a stalled %s', async (_name, handler, options) => {
    expect((await fetchFrom(handler, { timeoutMs: 100, ...options })).text).toMatch(/timed out after 100 ms/);
  });

  test('the number of redirects', async () => {
    const { at, requests } = await serve((response) => redirect(response, '/again'));
    expect((await fetchUrl(at(), { maxRedirects: 2 })).text).toMatch(/more than 2 redirects/);
    expect(requests).toHaveLength(3);
  });

  test('bad options are named', () => {
    expect(() => workspace({ root: folder(), fetch: { allowPrivate: ['intranet'] } })).toThrow(/allowPrivate\[0\]/);
  });
});

describe('rules', () => {
  test.each([
    ['*.site.test', 'a.SITE.test.'],
    ['*.site.test', 'good.test@a.site.test'],
    ['*.SITE.test.', 'a.b.site%2Etest..'],
    ['*.bücher.test', 'a.xn--bcher-kva.test'],
    ['https://site.test:1/path', 'site.test'],
    ['127.0.0.1', '0x7f.1'],
    ['127.0.0.1', '2130706433'],
    ['127.0.0.1', '127.0.0.1..'],
    ['127.0.0.*', '[::ffff:127.0.0.1]'],
    ['::ffff:7f00:1', '127.0.0.1'],
  ])('denying %s covers %s', async (pattern, host) => {
    const { at, requests } = await serve(hello);
    const { status } = await fetchUrl(at(host), {}, { mode: 'trust', deny: [`fetch_url(${pattern})`] });
    expect([status, requests]).toEqual(['denied', []]);
  });

  test.each([
    ['*.site.test', 'a.site.test@other.test'],
    ['*.site.test', 'a.site.test.other.test'],
    ['*.site.test', 'othersite.test'],
    ['127.0.0.*', '127.0.0.other.test'],
    ['site.test/docs', 'site.test'],
  ])('allowing %s still asks for %s', async (pattern, host) => {
    const { at, requests } = await serve(hello);
    const { turn } = await fetchUrl(at(host), {}, { allow: [`fetch_url(${pattern})`] });
    expect([turn.status, requests]).toEqual(['waiting', []]);
  });

  test('an allowed host is fetched, without credentials', async () => {
    const { at, requests } = await serve(hello);
    expect((await fetchUrl(at('me:pw@A.site.test.'), {}, { allow: ['fetch_url(*.site.test)'] })).text).toBe('hello');
    expect(requests[0].headers.host).toMatch(/^a\.site\.test:/);
    expect(requests[0].headers.authorization).toBeUndefined();
  });

  test.each([
    ['allow', 2, /Redirected to http:\/\/other.test.*hello/s],
    ['ask', 1, /call fetch_url with http:\/\/other.test:\d+\/end/],
    ['deny', 1, /denied by fetch_url\(other.test\)/],
  ])('a redirect to a host under %s', async (verdict, count, message) => {
    const { at, requests } = await serve((response, { url }) =>
      url === '/' ? redirect(response, at('OTHER.test.', '/end')) : hello(response),
    );
    expect((await fetchUrl(at(), {}, { mode: 'trust', [verdict]: ['fetch_url(other.test)'] })).text).toMatch(message);
    expect(requests).toHaveLength(count);
  });

  test('only web addresses are fetched, directly or by a redirect', async () => {
    expect((await fetchUrl('data:,hello')).text).toMatch(/isn't a web address/);
    expect((await fetchFrom((response) => redirect(response, 'data:,hello'))).text).toMatch(/isn't a web address/);
  });
});

describe('addresses', () => {
  test.each(['site.test', '127.0.0.1', '0x7f000001', '[::ffff:127.0.0.1]'])(
    '%s is refused by default',
    async (host) => {
      const { at, requests } = await serve(hello);
      expect((await fetchUrl(at(host), { allowPrivate: undefined })).text).toMatch(/private address \(loopback\)/);
      expect(requests).toEqual([]);
    },
  );

  test.each([
    [true, 'ok'],
    [['127.0.0.0/8'], 'ok'],
    [['127.0.0.2', '127.1.0.0/16', '::1/128'], 'error'],
  ])('allowPrivate: %j gives %s', async (allowPrivate, status) => {
    expect((await fetchFrom(hello, { allowPrivate })).status).toBe(status);
  });

  test('each request resolves once, and uses that answer', async () => {
    const { at } = await serve((response, { url }) =>
      url === '/' ? redirect(response, at('other.test', '/end')) : hello(response),
    );
    const asked = [];
    const { status } = await fetchUrl(at(), { resolve: (host) => (asked.push(host), ['127.0.0.1']) });
    expect([status, asked]).toEqual(['ok', ['site.test', 'other.test']]);
  });

  test.each(
    Object.entries({
      public: ['8.8.8.8', '172.32.0.1', '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808'],
      private: ['10.0.0.1', '172.16.0.1', '192.168.1.1', '::ffff:10.0.0.1', '64:ff9b::a00:1'],
      loopback: ['127.9.9.9', '::1'],
      linkLocal: ['169.254.1.1', 'fe80::1'],
      unspecified: ['0.0.0.0', '::'],
      carrierGradeNat: ['100.64.0.1'],
      uniqueLocal: ['fd00::1'],
      reserved: ['240.0.0.1', '::a00:1'],
      '6to4': ['2002:a00:1::'],
    }),
  )('%s addresses are classified, with no connection', (kind, addresses) => {
    expect(addresses.map(classifyAddress)).toEqual(addresses.map(() => kind));
  });
});

test.each([
  ['before the headers', () => {}],
  ['in a chunked body', (response) => response.writeHead(200).write('partial')],
  ['in a body with no length', (response) => response.socket.write('HTTP/1.0 200 OK\r\n\r\npartial')],
])('cancelling %s ends the call and closes its connection', async (_when, begin) => {
  const { promise: arrived, resolve } = Promise.withResolvers();
  const { at } = await serve((response) => (begin(response), resolve({ closed: once(response, 'close') })));
  const fetch = { resolve: () => ['127.0.0.1'], allowPrivate: ['127.0.0.1'] };
  const session = open({
    model: fakeModel([call('fetch_url', { url: at() })]),
    plugins: [workspace({ root: folder(), fetch })],
    permissions: { mode: 'trust' },
  }).session('s');
  const statuses = [];
  session.on('tool.ended', ({ status }) => statuses.push(status));
  const turn = session.run('go');
  const { closed } = await arrived;
  await session.cancel();
  await closed;
  expect([(await turn).status, statuses]).toEqual(['cancelled', ['cancelled']]);
});
