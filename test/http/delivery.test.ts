import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { MessageChannel } from 'node:worker_threads';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import * as fc from 'fast-check';
import { createClient } from 'turnkeep/client';
import { serveSocket, toNodeListener } from 'turnkeep/http';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, spy } from '../support/kit.js';
import { codeOf, connect, listen, observe, serve, shown } from './kit.js';
import { soon } from '../support/sessions.js';

const lost = () => Promise.reject(new TypeError('fetch failed'));

/** Does to each event of a stream what `fate` says. */
function unreliable(response, fate) {
  const held = [];
  const transform = (event, out) => {
    const what = fate();
    if (what === 'cut') return out.error(new TypeError('terminated'));
    if (what === 'delay') return void held.push(event);
    if (what === 'split') for (const half of [event.slice(0, 9), event.slice(9)]) out.enqueue(half);
    else if (what !== 'drop') out.enqueue(event);
    if (what === 'repeat') out.enqueue(event);
    if (what === 'release') for (const late of held.splice(0).reverse()) out.enqueue(late);
  };
  return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
}

test('whatever frames are dropped, repeated or delayed, the client ends equal to the server', async () => {
  const fates = fc.array(fc.constantFrom('pass', 'split', 'drop', 'repeat', 'delay', 'release', 'cut'), {
    minLength: 20,
    maxLength: 80,
  });
  const actions = fc.array(fc.constantFrom('talk', 'retry', 'tool', 'pay', 'rewind', 'delete'), {
    minLength: 1,
    maxLength: 5,
  });
  const replies = {
    talk: 'één two three',
    retry: ['lost words ', providerError(529, 'busy')],
    tool: call('look'),
    pay: call('pay'),
  };
  const property = fc.asyncProperty(fates, actions, async (given, steps) => {
    const [left, next] = [[...given], []];
    const tools = { look: spy('read', (_, { progress }) => (progress('half'), 'seen')).tool, pay: spy('write').tool };
    const harness = open({ model: fakeModel(() => next.pop() ?? 'all done now'), tools });
    const client = serve(harness, { keepAliveMs: 3 }).as('ann', async (send) =>
      unreliable(await send(), () => left.shift()),
    );
    const snapshot = observe(client.session('s'));
    const local = harness.session('s', { owner: 'ann' });
    for (const [index, step] of [...steps, 'talk'].entries()) {
      next[0] = replies[step];
      const { pending } = await local.run(step, { id: `m${index}` });
      if (pending.length) await (await local.respond(pending[0].id, { approve: true })).result();
      if (step === 'rewind') await local.rewind({ beforeTurn: `m${index}` });
      if (step === 'delete') await local.delete();
      await new Promise((resolve) => setImmediate(resolve));
    }
    const server = { ...(await local.items()), view: await local.view(), connected: true };
    await soon(() => expect([left, snapshot()]).toEqual([[], server]));
    client.close();
  });
  await fc.assert(property, { seed: 7, numRuns: 15, endOnFailure: true });
});

test('each command whose answer is lost takes effect once', async () => {
  const pay = spy('write');
  const model = fakeModel([call('pay'), 'paid']);
  const harness = open({ model, tools: { pay: pay.tool } });
  let requests = 0;
  const client = serve(harness).as('ann', async (send) => {
    const response = await send();
    if (++requests % 3 === 0) return response;
    await response.text();
    return requests % 3 === 1 ? lost() : new Response('<h1>Gateway timeout</h1>', { status: 504 });
  });
  const session = client.session('s');
  const { pending } = await session.run('Pay.');
  expect((await (await session.respond(pending[0].id, { approve: true })).result()).text).toBe('paid');
  await session.fork();
  expect([pay.runs.length, model.requests.length, (await harness.listSessions()).sessions.length]).toEqual([1, 2, 2]);
});

test('a cancel that is sent again leaves the next turn alone', async () => {
  const harness = open({ model: fakeModel(() => ({ delayMs: 60_000 })) });
  let cancels = 0;
  const through = async (send, { op }) => (op === 'cancel' && !cancels++ ? (await send()).text().then(lost) : send());
  const session = serve(harness).as('ann', through).session('s');
  await session.submit('One.', { id: 'm1' });
  await session.submit('Two.', { id: 'm2' });
  await session.cancel();
  expect([cancels, (await session.result('m1')).status]).toEqual([2, 'cancelled']);
  await soon(async () => expect((await session.view()).turnId).toBe('m2'));
});

test('attempts end, but not for a result, and what has no id is sent once', async () => {
  const sent = [];
  const client = serve(open({ model: fakeModel([]) })).as('ann', (_, { op }) => (sent.push(op), lost()));
  const session = client.session('s');
  const result = codeOf(session.result('m1'));
  expect(await Promise.all([session.submit('Hi.'), session.compact()].map(codeOf))).toEqual([
    'unreachable',
    'unreachable',
  ]);
  const count = (op) => sent.filter((one) => one === op).length;
  await soon(() => expect(count('result')).toBeGreaterThan(8));
  client.close();
  expect([count('submit'), count('compact'), await result]).toEqual([8, 1, 'closed']);
  expect(() => createClient({ uri: '/api' })).toThrow('no option "uri"');
});

test('a wait for a result is never idle', async () => {
  const { as, post } = serve(open({ model: fakeModel([{ delayMs: 60_000 }]) }), { keepAliveMs: 1 });
  await as('ann').session('s').submit('Go.', { id: 'm1' });
  const events = [];
  for await (const event of (await post({ op: 'result', session: 's', args: { commandId: 'm1' } })).body)
    if (events.push(Buffer.from(event).toString()) === 3) break;
  expect(events.slice(1)).toEqual(['data: {}\n\n', 'data: {}\n\n']);
});

const SLOW = {
  http: (harness) => serve(harness).as('ann'),
  port(harness) {
    const { port1, port2 } = new MessageChannel();
    serveSocket(harness, port1, { identity: { actor: { id: 'ann' } } });
    return connect({ socket: port2 });
  },
};

test.each(Object.keys(SLOW))(
  'a client that stops reading over %s gets a snapshot, not all it has missed',
  async (name) => {
    const harness = open({ model: fakeModel(({ index }) => (index ? `${'x'.repeat(500)} `.repeat(2000) : 'Hi.')) });
    const session = SLOW[name](harness).session('s');
    await session.run('Hi.');
    let behind = 0;
    for await (const frame of session.watch()) {
      if (!behind) await harness.session('s').run('Talk.');
      else if (frame.type === 'snapshot') break;
      behind += JSON.stringify(frame).length;
    }
    expect(behind).toBeLessThan(200_000);
  },
);

test('toNodeListener holds a stream back for a slow client, and cancels it when the client leaves', async () => {
  let [pulled, outgoing] = [0, undefined];
  const cancelled = Promise.withResolvers();
  const body = new ReadableStream({
    pull: (out) => (pulled++, out.enqueue(new Uint8Array(2 ** 16))),
    cancel: cancelled.resolve,
  });
  const listener = toNodeListener(() => new Response(body));
  const { url } = await listen(undefined, (...args) => listener(args[0], (outgoing = args[1])));
  const [response] = await once(request(url).end(), 'response');
  await soon(() => expect(outgoing.writableNeedDrain).toBe(true));
  response.destroy();
  await cancelled.promise;
  expect(pulled).toBeLessThan(1000);
});

test('toNodeListener works behind a body parser', async () => {
  const listener = toNodeListener(serve(open({ model: fakeModel(['ok']) })).handler);
  const parsing = async (incoming, outgoing) =>
    listener(Object.assign(incoming, { body: await json(incoming) }), outgoing);
  const { url } = await listen(undefined, parsing);
  expect(
    (
      await connect({ url, headers: { 'x-user': 'ann' } })
        .session('s')
        .run('Hi.')
    ).text,
  ).toBe('ok');
});

test('a store is shared by handles, keeps unchanged items, and watches only while it has subscribers', async () => {
  let watches = 0;
  const client = serve(open({ model: fakeModel(() => 'ok') })).as(
    'ann',
    (send, { op }) => ((watches += op === 'watch'), send()),
  );
  const { subscribe, getSnapshot } = client.session('s').store();
  expect(client.session('s').store().subscribe).toBe(subscribe);
  await client.session('s').run('One.');
  expect([watches, getSnapshot() === getSnapshot()]).toEqual([0, true]);
  const leave = [subscribe(() => {}), subscribe(() => {})];
  await soon(() => expect(getSnapshot().items).toHaveLength(3));
  const [first] = getSnapshot().items;
  for (const unsubscribe of leave) unsubscribe();
  await client.session('s').run('Two.');
  observe(client.session('s'));
  await soon(() => expect(shown(getSnapshot())).toContain('input Two.'));
  expect([watches, getSnapshot().items[0] === first]).toEqual([2, true]);
});

test('the published client bundles for a browser, from no other package, in under 10 kB', async () => {
  const entryPoints = [join(import.meta.dirname, '../../dist/client.js')];
  const { outputFiles, metafile } = await build({
    entryPoints,
    bundle: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => path.includes('node_modules'))).toEqual([]);
  expect(outputFiles[0].text).not.toMatch(/\b(Buffer|process)\./);
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThan(10_000);
});
