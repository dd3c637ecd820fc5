import { once } from 'node:events';
import { MessageChannel } from 'node:worker_threads';
import { definePlugin, HarnessError } from 'turnkeep';
import { serveSocket } from 'turnkeep/http';
import { fakeModel } from 'turnkeep/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { call, open, spy } from '../support/kit.js';
import { codeOf, connect, listen, observe, serve, shown } from './kit.js';
import { soon } from '../support/sessions.js';

const identity = { actor: { id: 'ann' } };

/** Each gives a client, and a way to cut its connections. */
const TRANSPORTS = {
  async http(harness, options) {
    const { server, url } = await listen(serve(harness, options).handler);
    return {
      client: connect({ url, headers: async () => ({ 'x-user': 'ann' }) }),
      cut: () => server.closeAllConnections(),
    };
  },
  async websocket(harness, options) {
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    server.on('connection', (socket) => serveSocket(harness, socket, { identity, ...options }));
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const client = connect({ socket: () => new WebSocket(`ws://127.0.0.1:${server.address().port}`) });
    return { client, cut: () => server.clients.forEach((socket) => socket.terminate()) };
  },
  async port(harness, options) {
    let close;
    const socket = () => {
      const { port1, port2 } = new MessageChannel();
      close = serveSocket(harness, port1, { identity, ...options });
      return port2;
    };
    return { client: connect({ socket }), cut: () => close() };
  },
};

describe.each(Object.keys(TRANSPORTS))('over %s', (name) => {
  test('a remote session does what a local one does', async () => {
    const pay = spy('write', (_, { actor, session }) => `${actor.id} ${session.context.plan}`);
    const notes = definePlugin({ name: 'notes', commands: { echo: (input, { actor }) => [input, actor.id] } });
    const model = fakeModel(({ index }) => (index ? 'Paid – ünïcode.' : call('pay')));
    const harness = open({ model, tools: { pay: pay.tool, look: spy('read').tool }, plugins: [notes] });
    const options = { commands: ['notes.echo'], calls: ['look'], context: () => ({ plan: 'pro' }) };
    const { client } = await TRANSPORTS[name](harness, options);
    const [session, local] = [client.session('s'), harness.session('s')];
    expect(await session.view()).toEqual(await local.view());
    const snapshot = observe(session);

    const file = { type: 'file', data: Buffer.from('an invoice'), mediaType: 'text/plain' };
    const { pending } = await session.run([{ type: 'text', text: 'Pay.' }, file], { id: 'm1' });
    expect(model.requests[0].inputs[0]).toContain('an invoice');
    const receipt = await session.respond(pending[0].id, { approve: true });
    expect(await receipt.result()).toEqual(await local.result('m1'));
    expect(model.requests[1].results).toEqual(['ann pro']);
    await soon(async () =>
      expect(snapshot()).toEqual({ ...(await local.items()), view: await local.view(), connected: true }),
    );
    expect(await session.items()).toEqual(await local.items());
    expect(await session.messages()).toEqual(await local.messages());

    const conflict = await session.submit('Other.', { id: 'm1' }).catch((error) => error);
    expect([conflict instanceof HarnessError, conflict.code]).toEqual([true, 'command_conflict']);
    expect(await codeOf(session.respond(pending[0].id, { approve: false }))).toBe('request_settled');
    expect(await session.command('notes.echo', 1)).toEqual([1, 'ann']);
    expect((await (await session.call('look', {})).result()).callStatus).toBe('ok');

    const fork = await session.fork();
    await fork.compact();
    await session.rewind({ beforeTurn: 'm1' });
    await soon(() => expect(snapshot().items).toEqual([]));
    await session.delete();
    expect((await client.listSessions()).sessions).toMatchObject([{ id: fork.id, owner: 'ann' }]);
  });

  test('a cut connection ends neither the turn, nor the watch, nor the wait for the result', async () => {
    const gate = Promise.withResolvers();
    const model = fakeModel([['Working.', call('wait')], 'Done.']);
    const harness = open({ model, tools: { wait: spy('read', () => gate.promise).tool } });
    const { client, cut } = await TRANSPORTS[name](harness, {});
    const snapshot = observe(client.session('s'));
    const result = (await client.session('s').submit('Go.')).result();
    await soon(() => expect(shown(snapshot())).toContain('call running'));
    const connections = [];
    client
      .session('s')
      .store()
      .subscribe(() => connections.push(snapshot().connected));
    cut();
    await soon(() => expect(connections).toEqual([false, true]));
    gate.resolve('ok');
    expect((await result).text).toBe('Done.');
    await soon(() => expect(shown(snapshot()).at(-1)).toBe('end completed'));
  });

  test('a request over the limit is refused, and the next one works', async () => {
    const { client } = await TRANSPORTS[name](open({ model: fakeModel(['ok']) }), { maxBodyBytes: 1000 });
    expect(await codeOf(client.session('s').submit('x'.repeat(2_000_000)))).toBe('invalid_input');
    expect((await client.session('s').run('Short.')).text).toBe('ok');
  });
});

test('a client on one socket fails once that has closed', async () => {
  const { port1, port2 } = new MessageChannel();
  const close = serveSocket(open({ model: fakeModel([{ delayMs: 60_000 }]) }), port1, { identity });
  const result = (await connect({ socket: port2 }).session('s').submit('Go.')).result();
  close();
  expect(await codeOf(result)).toBe('closed');
});

test('waitUntil gets a promise that lasts until the queue is done', async () => {
  const work = [];
  const harness = open({ model: fakeModel(() => [{ delayMs: 20 }, 'ok']) });
  const session = serve(harness, { waitUntil: (promise) => work.push(promise) })
    .as('ann')
    .session('s');
  await Promise.all([session.submit('One.'), session.submit('Two.')]);
  await work[0];
  expect(shown(await harness.session('s').items()).filter((line) => line === 'end completed')).toHaveLength(2);
});

test("a message of the host's own on the socket ends no request", async () => {
  const { port1, port2 } = new MessageChannel();
  serveSocket(open({ model: fakeModel(['ok']) }), port1, { identity });
  const session = connect({ socket: port2 }).session('s');
  const snapshot = observe(session);
  await soon(() => expect(snapshot().connected).toBe(true));
  port2.postMessage('{"id":1,"type":"typing"}');
  await session.run('Hi.');
  await soon(() => expect(shown(snapshot())).toContain('end completed'));
});

test('mistakes in setting up are named', async () => {
  const harness = open({ model: fakeModel([]) });
  expect(() => serve(Promise.resolve(harness))).toThrow('must be a harness');
  await expect(serve(harness).handler({ method: 'POST', headers: {} })).rejects.toThrow('toNodeListener');
  await expect(connect({ url: '/api/agent' }).listSessions()).rejects.toThrow('must be absolute');
  for (const retry of [{ attempts: 'many' }, { atempts: 1 }])
    expect(() => connect({ url: '/api/agent', retry })).toThrow('attempts and baseDelayMs');
});
