import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Client as Client2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as Stdio2 } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { folder } from '../support/kit.js';
import { everything, program, rig } from './kit.js';

const SLOW = 'demo__trigger-long-running-operation';

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return server;
}

async function serve(transport, port) {
  if (!port) {
    const probe = await listen();
    port = probe.address().port;
    await once(probe.close(), 'close');
  }
  const child = spawn(everything.command, [...everything.args, transport], { env: { PORT: String(port) } });
  const exited = once(child, 'exit');
  const stop = () => (child.kill('SIGKILL'), exited);
  onTestFinished(stop);
  child.stdout.resume();
  await new Promise((resolve) => child.stderr.on('data', (text) => String(text).includes(port) && resolve()));
  return { port, stop, url: `http://127.0.0.1:${port}/${transport === 'sse' ? 'sse' : 'mcp'}` };
}

async function expectProgress({ harness, use }) {
  const progress = [];
  harness.on('tool.progress', ({ data }) => progress.push(data));
  expect(await use(SLOW, { duration: 0.3, steps: 3 })).toContain('completed');
  expect(progress[0]).toEqual({ progress: 1, total: 3 });
}

test('stdio: images, progress, resources and prompts', async () => {
  const made = rig({ demo: everything });
  const { use, model, harness } = made;
  await use('demo__get-tiny-image');
  expect(model.requests.at(-1).prompt.at(-1).content[0].output.value).toContainEqual(
    expect.objectContaining({ mediaType: 'image/png' }),
  );
  await expectProgress(made);
  const listed = await use('demo__list_resources');
  expect(listed).toContain('{resourceId}');
  expect(await use('demo__read_resource', { uri: /demo:\S+\.md/.exec(listed)[0] })).toMatch(/^# /);

  const session = harness.session('p');
  expect(await session.command('mcp.prompts')).toContainEqual(
    expect.objectContaining({ server: 'demo', name: 'args-prompt' }),
  );
  const messages = await session.command('mcp.prompt', {
    server: 'demo',
    name: 'args-prompt',
    arguments: { city: 'Oslo' },
  });
  await session.append(messages);
  expect(JSON.stringify(await session.messages())).toContain('Oslo');
  await expect(session.command('mcp.prompt', { server: 'nope', name: 'x' })).rejects.toThrow(/"nope"/);
});

test.each(['streamableHttp', 'sse'])('%s: found from a bare URL, and survives its server', async (transport) => {
  const first = await serve(transport);
  const { use, harness, statuses } = rig({ demo: { url: first.url } });
  expect(await use('demo__echo', { message: 'one' })).toBe('Echo: one');
  harness.on('tool.progress', () => void first.stop());
  await use(SLOW, { duration: 60, steps: 600 });
  await serve(transport, first.port);
  expect(await use('demo__echo', { message: 'two' })).toBe('Echo: two');
  expect(statuses).toEqual(['ok', 'unknown', 'ok']);
});

test("each actor's credentials are sent, and an expired session is replaced", async () => {
  let session = 1;
  const server = await listen(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
    const { authorization, 'x-team': team, 'mcp-session-id': given } = request.headers;
    if (given && given !== String(session)) return response.writeHead(404).end();
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'who', version: '1' } },
      'tools/list': { tools: [{ name: 'who' }] },
      'tools/call': { content: [{ type: 'text', text: `${authorization} ${team} ${given}` }] },
    }[method];
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': session });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
  });
  const authProvider = ({ actor }) => ({ tokens: () => ({ access_token: actor.id }) });
  const { use } = rig({
    s: { url: `http://127.0.0.1:${server.address().port}`, headers: { 'x-team': 'red' }, authProvider },
  });
  for (const id of ['a', 'b']) expect(await use('s__who', {}, { actor: { id } })).toBe(`Bearer ${id} red 1`);
  session++;
  expect(await use('s__who', {}, { actor: { id: 'a' } })).toBe('Bearer a red 2');
});

test.each([
  ['first', Client, StdioClientTransport],
  ['second', Client2, Stdio2],
])("a host's client of the %s generation works, and stays open", async (_, Kind, Transport) => {
  const client = new Kind({ name: 'host', version: '1' });
  await client.connect(new Transport({ ...everything, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  const made = rig({ demo: { client } });
  await expectProgress(made);
  expect(await made.use('demo__list_resources')).toContain('demo://');
  await made.harness.close();
  expect((await client.listTools()).tools).not.toHaveLength(0);
});

test('server-filesystem: hints count only if the server is trusted', async () => {
  const root = folder({ 'a.txt': 'alpha' });
  const files = { command: process.execPath, args: [program('mcp-server-filesystem'), root] };
  const { run, use, harness } = rig({ ours: { ...files, trusted: true }, theirs: files }, { permissions: {} });
  const path = join(root, 'a.txt');
  expect(await use('ours__read_text_file', { path })).toBe('alpha');
  expect((await run('theirs__read_text_file', { path }, { id: 'other' })).status).toBe('waiting');
  const { pending } = await run('ours__write_file', { path: join(root, 'b.txt'), content: 'beta' });
  expect(existsSync(join(root, 'b.txt'))).toBe(false);
  await (await harness.session('s').respond(pending[0].id, { approve: true })).result();
  expect(existsSync(join(root, 'b.txt'))).toBe(true);
});
