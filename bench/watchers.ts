/**
 * The time from a model's delta to a client's frame, with 1,000 watchers of 100 streaming sessions on loopback. Each
 * watcher has a connection of its own, and all of them share one other process. The argument is deltas a second.
 */

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { json } from 'node:stream/consumers';
import type { LanguageModelV4, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import { createHarness, type Harness } from 'turnkeep';
import { createClient } from 'turnkeep/client';
import { createHandler, serveSocket, toNodeListener } from 'turnkeep/http';
import { WebSocketServer } from 'ws';
import { instantModel } from './support/instant-model.ts';

const SESSIONS = 100;
const WATCHERS = 1000;
const WARM_UP_SECONDS = 3;
const SECONDS = 8;

/** Microseconds on a clock that all processes share. */
const now = () => Number(process.hrtime.bigint() / 1000n);

/** Each delta is the time at which it was made, or 0 during the warm-up. */
function clockModel(rate: number): LanguageModelV4 {
  const instant = instantModel(() => []);
  async function* parts(end: ReadableStream<LanguageModelV4StreamPart>): AsyncGenerator<LanguageModelV4StreamPart> {
    const start = performance.now() + (Math.random() * 1000) / rate;
    for (let n = 0; n < (WARM_UP_SECONDS + SECONDS) * rate; n++) {
      await sleep(Math.max(0, start + (n * 1000) / rate - performance.now()));
      yield { type: 'text-delta', id: 't', delta: `${n < WARM_UP_SECONDS * rate ? 0 : now()} ` };
    }
    for await (const part of end) if (part.type === 'finish') yield part;
  }
  return {
    ...instant,
    doStream: async (options) => ({ stream: ReadableStream.from(parts((await instant.doStream(options)).stream)) }),
  };
}

async function watchAll(url: string): Promise<void> {
  const delays: number[] = [];
  let connected = 0;
  const watchers = Array.from({ length: WATCHERS }, async (_, index) => {
    const client = createClient(url.startsWith('ws') ? { socket: () => new WebSocket(url) } : { url });
    for await (const frame of client.session(`s${index % SESSIONS}`).watch()) {
      if (frame.type === 'snapshot' && ++connected === WATCHERS) process.send!('ready');
      for (const change of frame.type === 'changes' ? frame.changes : []) {
        if (change.op === 'append' && change.text !== '0 ') delays.push(now() - Number(change.text));
        if (change.op === 'put' && change.item.kind === 'end') return client.close();
      }
    }
  });
  await Promise.all(watchers);
  const sorted = Float64Array.from(delays).sort();
  const ms = (share: number) => Number((sorted[Math.floor((sorted.length - 1) * share)]! / 1000).toFixed(1));
  process.send!({ deltas: sorted.length, 'p50 ms': ms(0.5), 'p99 ms': ms(0.99), 'max ms': ms(1) }, () =>
    process.exit(),
  );
}

/** The floor: one watch for each session, written straight to the sockets, with no checks and no back-pressure. */
function bareListener(harness: Harness): RequestListener {
  const audiences = new Map<string, ServerResponse[]>();
  return async (request, response) => {
    const { session } = (await json(request)) as { session: string };
    const audience = [
      ...(audiences.get(session) ?? []),
      response.writeHead(200, { 'content-type': 'text/event-stream' }),
    ];
    audiences.set(session, audience);
    if (audience.length < WATCHERS / SESSIONS) return;
    for await (const frame of harness.session(session).watch()) {
      const bytes = Buffer.from(`data: ${JSON.stringify({ frame })}\n\n`);
      for (const watcher of audience) watcher.write(bytes);
    }
  };
}

async function measure(scheme: 'http' | 'ws', rate: number, bare = false): Promise<object> {
  const identity = { actor: { id: 'bench' } };
  const harness = createHarness({ model: clockModel(rate) });
  const sessions = Array.from({ length: SESSIONS }, (_, n) => harness.session(`s${n}`, { owner: identity.actor.id }));
  for (const session of sessions) await session.append([{ role: 'user', content: 'Hello.' }]);
  const server = createServer(
    bare ? bareListener(harness) : toNodeListener(createHandler(harness, { authorize: () => identity })),
  );
  new WebSocketServer({ server }).on('connection', (socket) => serveSocket(harness, socket, { identity }));
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: WATCHERS }), 'listening');

  const child = fork(import.meta.filename, [
    'watch',
    `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`,
  ]);
  await once(child, 'message');
  const before = process.cpuUsage();
  const [[figures]] = await Promise.all([once(child, 'message'), ...sessions.map((session) => session.run('Talk.'))]);
  const { user, system } = process.cpuUsage(before);
  server.close().closeAllConnections();
  await harness.close();
  const frames = WATCHERS * rate * (WARM_UP_SECONDS + SECONDS);
  return { ...(figures as object), 'server CPU µs a frame': Math.round((user + system) / frames) };
}

const [argument = '20', url] = process.argv.slice(2);
if (url) await watchAll(url);
else {
  const rate = Number(argument);
  console.log(
    `${WATCHERS} watchers, ${SESSIONS} sessions at ${rate} deltas a second: ${WATCHERS * rate * SECONDS} to deliver`,
  );
  console.table({
    'bare node:http': await measure('http', rate, true),
    'server-sent events': await measure('http', rate),
    WebSocket: await measure('ws', rate),
  });
}
