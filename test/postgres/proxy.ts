import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import type { PostgresServer } from './server.ts';

const NOTIFICATION = 'A'.charCodeAt(0);

/** Stands between one replica and the test's server, and breaks their connections on request. */
export async function startProxy(server: PostgresServer) {
  const sockets = new Set<Socket>();
  const proxy = {
    url: '',
    /** While true, no connection gets through. */
    refusing: false,
    /** A statement for which this holds reaches the server, but its connection breaks in place of the answer. */
    losesAnswer: (_sent: string) => false,
    lostAnswers: 0,
    /** While true, LISTEN succeeds but no notification arrives, as behind a pooler in transaction mode. */
    deaf: false,
    dropAll: () => sockets.forEach((socket) => socket.destroy()),
  };
  const listener = createServer({ noDelay: true }, (client) => {
    if (proxy.refusing) return void client.destroy();
    const upstream = connect({ port: server.port, host: '127.0.0.1', noDelay: true });
    const drop = () => [client, upstream].forEach((socket) => (socket.destroy(), sockets.delete(socket)));
    for (const socket of [client, upstream]) sockets.add(socket.on('error', drop).on('close', drop));
    let doomed = false;
    client.on('data', (data) => {
      doomed ||= proxy.losesAnswer(data.toString());
      upstream.write(data);
    });
    upstream.on('data', (data) => {
      if (doomed) return (proxy.lostAnswers++, drop());
      if (!proxy.deaf || data[0] !== NOTIFICATION) client.write(data);
    });
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => (listener.close(), proxy.dropAll()));
  proxy.url = server.url.replace(`:${server.port}`, `:${(listener.address() as AddressInfo).port}`);
  return proxy;
}
