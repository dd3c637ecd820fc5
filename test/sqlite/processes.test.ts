import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sqliteStore } from 'turnkeep/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { folder } from '../support/kit.js';
import { desk, until } from '../support/sessions.js';

const script = join(import.meta.dirname, '../support/sqlite-process.js');
const run = (...args) =>
  new Promise((resolve, reject) => {
    const child = execFile(process.execPath, [script, ...args], (error, stdout) => {
      if (!error) resolve(JSON.parse(stdout));
      else if (error.signal) resolve(error.signal);
      else reject(error);
    });
    onTestFinished(() => void child.kill());
  });
const payments = (root) => readFileSync(join(root, 'payments'), 'utf8').trim().split('\n').length;

test('a write that was killed in flight is not repeated, and its outcome is unknown', async () => {
  const root = folder();
  expect(await run(root, 'die-in-tool')).toBe('SIGKILL');
  expect(await run(root, 'healthy')).toMatchObject({ status: 'completed', text: expect.stringMatching(/unknown/i) });
  expect(payments(root)).toBe(1);
});

test('a turn that has killed its process three times fails', async () => {
  const root = folder();
  for (let n = 0; n < 3; n++) expect(await run(root, 'die-in-model')).toBe('SIGKILL');
  expect(await run(root, 'die-in-model')).toEqual({ status: 'crash_loop' });
});

test('another process can cancel a turn', async () => {
  const root = folder();
  const result = run(root, 'hang');
  await until(() => existsSync(join(root, 'payments')));
  await desk({ store: sqliteStore(join(root, 'agent.db')) }).session.cancel();
  expect((await result).status).toBe('cancelled');
});

test('processes that create and share a file run each command once', async () => {
  const root = folder();
  const results = await Promise.all(['a', 'a', 'b', 'b'].map((id) => run(root, 'healthy', id)));
  expect(results.map(({ text }) => text)).toEqual(['paid', 'paid', 'paid', 'paid']);
  expect(payments(root)).toBe(2);
});

test('an afterTurn hook that keeps killing its process is given up', async () => {
  const root = folder();
  const endings = [];
  for (let n = 0; n < 5; n++) endings.push(await run(root, 'die-after-turn'));
  expect(endings[0]).toBe('SIGKILL');
  expect(endings.at(-1)).toMatchObject({ status: 'completed' });
});
