import { once } from 'node:events';
import { get } from 'node:http';
import { createClient } from 'turnkeep/client';
import { startWorkbench } from 'turnkeep/workbench';
import { expect, test } from 'vitest';
import { bench } from './kit.ts';

/** Unlike fetch, it sends `host` and the path as they are given. */
async function statusOf(origin, path, headers) {
  const [response] = await once(get(origin, { path, headers }), 'response');
  return response.resume().statusCode;
}

test('the link is on loopback, with a new token in its fragment', async () => {
  const [one, other] = [await bench(), await bench()];
  expect(one.workbench.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}$/);
  expect(await statusOf(one.origin, '/api/sessions?limit=1', one.headers)).toBe(200);
  expect(await statusOf(one.origin, '/api/sessions?limit=1', other.headers)).toBe(401);
});

test('the token counts only in its header', async () => {
  const { origin, headers } = await bench();
  const token = headers.authorization.slice('Bearer '.length);
  for (const name of ['sessions', 'heading', 'timeline', 'request', 'runs', 'metrics', 'agent', 'missing'])
    expect(await statusOf(origin, `/api/${name}?token=${token}`, { cookie: `token=${token}` })).toBe(401);
});

test('a client runs turns with the token, and none without it', async () => {
  const { harness, origin, headers } = await bench(['Hello.']);
  const run = (id, given) =>
    createClient({ url: `${origin}/api/agent`, headers: given })
      .session(id)
      .run('Hi');
  await expect(run('refused')).rejects.toMatchObject({ code: 'unauthorized' });
  expect(await run('let-in', headers)).toMatchObject({ text: 'Hello.' });
  expect((await harness.listSessions()).sessions).toMatchObject([{ id: 'let-in', owner: 'workbench' }]);
});

test.each([
  [{ host: 'localhost:8080', origin: 'http://localhost:8080' }, 200],
  [{ host: 'example.test' }, 403],
  [{ host: '127.0.0.1.example.test' }, 403],
  [{ origin: 'http://example.test' }, 403],
  [{ origin: 'http://127.0.0.1:1' }, 403],
  [{ origin: 'null' }, 403],
])('with the token, the headers %j get %i', async (sent, status) => {
  const { origin, headers } = await bench();
  for (const path of ['/', '/api/sessions?limit=1'])
    expect(await statusOf(origin, path, { ...headers, ...sent })).toBe(status);
});

test('every answer has the content policy, and only the page and the reads are served', async () => {
  const { origin, headers } = await bench();
  for (const path of ['/', '/main.js', '/main.css', '/api/sessions']) {
    const response = await fetch(origin + path);
    expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(await response.text()).not.toBe('');
  }
  for (const path of ['/../../package.json', '/LICENSES.txt', '/api/constructor'])
    expect(await statusOf(origin, path, headers)).toBe(404);
  expect((await fetch(`${origin}/api/sessions?limit=1`, { method: 'POST', headers })).status).toBe(404);
});

test('bad arguments and a taken port are named', async () => {
  const { harness, origin } = await bench();
  await expect(startWorkbench({})).rejects.toThrow('a harness');
  await expect(startWorkbench(harness, { port: 70_000 })).rejects.toThrow('0 to 65535');
  await expect(startWorkbench(harness, { host: 'localhost' })).rejects.toThrow('host');
  await expect(startWorkbench(harness, { port: Number(new URL(origin).port) })).rejects.toThrow('Give another port');
});

test('closing frees the port for a workbench with another token, and so does closing the harness', async () => {
  const { harness, workbench, origin, headers } = await bench();
  const port = Number(new URL(origin).port);
  await workbench.close();
  await startWorkbench(harness, { port });
  expect(await statusOf(origin, '/api/sessions?limit=1', headers)).toBe(401);
  await harness.close();
  expect((await startWorkbench((await bench()).harness, { port })).url).toContain(origin);
});
