import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from '../support/kit.js';
import { calls, project } from './command.js';

const touch = calls(['run_shell', { command: 'touch made' }]);

test('-p adds stdin to the prompt, and prints only the answer, made safe', async () => {
  const { run, requests, url } = await project([calls(['list_dir', {}]), 'Fine\x1b[2J.']);
  const env = { MODEL_BASE_URL: `${url}/v1`, TURNKEEP_MODEL: 'local:small' };
  const { code, stdout, stderr } = await run(['-p', 'Review'], { stdin: 'a diff', env });
  expect([code, stdout]).toEqual([0, 'Fine\\u{1b}[2J.\n']);
  expect(stderr).toContain('list_dir');
  expect(requests()[0]).toContain('Review\\n\\na diff');
});

test.each([
  ['waiting', 3, [touch], [], { pending: [{ tool: 'run_shell' }] }],
  ['limit', 4, [touch, 'Out of steps.'], ['--allow', 'run_shell(touch *)', '--max-steps', '1'], { limit: 'steps' }],
  ['failed', 1, [{ error: { message: 'No\x9b.' }, status: 401 }], [], { error: { code: 'model_failed' } }],
])('a turn that ends as %s exits with %i', async (status, code, replies, args, fields) => {
  const { run, cwd } = await project(replies);
  const result = await run(['-p', 'go', '--json', ...args]);
  expect([result.code, existsSync(join(cwd, 'made'))]).toEqual([code, status === 'limit']);
  expect(JSON.parse(result.stdout)).toMatchObject({ status, sessionId: expect.any(String), ...fields });
  expect(result.stdout + result.stderr).not.toContain('\x9b');
});

test('a signal cancels the turn', async () => {
  const { run, requests } = await project([[{ content: 'word '.repeat(3000) }, { latency: 20 }]]);
  const running = run(['-p', 'go', '--json']);
  await expect.poll(requests, { timeout: 25_000 }).toHaveLength(1);
  running.child.kill('SIGINT');
  const { code, stdout } = await running;
  expect([code, JSON.parse(stdout).status]).toEqual([130, 'cancelled']);
});

test('the store and the trust record ask, even in edit mode with the state folder in the workspace', async () => {
  const write = ['write_file', { path: '.turnkeep/projects/x/trusted', content: 'x' }];
  const { run, cwd } = await project([calls(write, ['read_file', { path: 'own.db' }])]);
  const env = { TURNKEEP_HOME: join(cwd, '.turnkeep') };
  const { stdout } = await run(['-p', 'go', '--json', '--mode', 'edit', '--store', 'own.db'], { env });
  expect(JSON.parse(stdout).pending.map(({ tool }) => tool)).toEqual(['write_file', 'read_file']);
  const exposed = await run(['-p', 'go'], { env: { TURNKEEP_HOME: join(cwd, 'state') } });
  expect(exposed).toMatchObject({ code: 2, stderr: expect.stringContaining('could reach') });
});

test('a command that names the state folder asks, even where a rule or the mode would allow it', async () => {
  const home = folder();
  const commands = [`cat ${home}/projects/x/sessions.db`, `echo x > ${home}/projects/x/trusted`];
  const { run } = await project([calls(...commands.map((command) => ['run_shell', { command }]))]);
  const args = ['-p', 'go', '--json', '--mode', 'trust', '--allow', 'run_shell(cat *)'];
  const { stdout } = await run(args, { env: { TURNKEEP_HOME: home } });
  expect(JSON.parse(stdout).pending.map(({ input }) => input.command)).toEqual(commands);
});

test('--web serves the workbench until a signal ends it', async () => {
  const running = (await project()).run(['--web']);
  const [line] = await once(running.child.stdout, 'data');
  const url = new URL(/http\S+/.exec(line)[0]);
  expect(url.hostname).toBe('127.0.0.1');
  expect((await fetch(url, { redirect: 'manual' })).status).toBeLessThan(400);
  running.child.kill('SIGTERM');
  expect((await running).code).toBe(0);
});

test('mistakes exit with 2 and say what to do; help and version need nothing', async () => {
  const { run } = await project();
  const { version } = JSON.parse(readFileSync(join(import.meta.dirname, '../../package.json'), 'utf8'));
  for (const [args, code, text] of [
    [['--version'], 0, version],
    [['--help'], 0, 'Exit codes'],
    [['--modle', 'x'], 2, "Unknown option '--modle'"],
    [['sessions', '--mode', 'edit'], 2, "--mode doesn't go with sessions"],
    [['-p', 'go'], 2, 'No model is set'],
  ]) {
    const result = await run(args, { env: { ANTHROPIC_API_KEY: '' } });
    expect([result.code, code ? result.stderr : result.stdout]).toEqual([code, expect.stringContaining(text)]);
  }
});
