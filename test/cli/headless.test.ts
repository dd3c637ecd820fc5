import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from '../support/kit.js';
import { calls, project } from './command.js';
import { until } from '../support/sessions.js';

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

test('--web takes up a turn that a killed process has left', async () => {
  const { run, requests } = await project([[{ content: 'Slowly.' }, { latency: 60_000 }]]);
  const killed = run(['-p', 'go']);
  await until(() => requests().length === 1);
  killed.child.kill('SIGKILL');
  await killed;
  run(['--web']);
  await until(() => requests().length === 2);
  expect(requests()[1]).toContain('go');
});

test('mistakes exit with 2 and say what to do; help and version need nothing', async () => {
  const { run } = await project();
  const { version } = JSON.parse(readFileSync(join(import.meta.dirname, '../../package.json'), 'utf8'));
  for (const [args, code, text] of [
    [['--version'], 0, version],
    [['--help'], 0, 'Exit codes'],
    [['help'], 0, 'Exit codes'],
    [['--web', '--port', '70000'], 2, '--port must be'],
    [['--modle', 'x'], 2, "Unknown option '--modle'"],
    [['sessions', '--mode', 'edit'], 2, "--mode doesn't go with sessions"],
    [['-p', 'go'], 2, 'No model is set'],
  ]) {
    const result = await run(args, { env: { ANTHROPIC_API_KEY: '' } });
    expect([result.code, code ? result.stderr : result.stdout]).toEqual([code, expect.stringContaining(text)]);
  }
});

test.each([
  [['-p', 'go', '--bad'], {}, "Unknown option '--bad'"],
  [['-p', '- a list'], {}, 'Put -- before a prompt'],
  [['-p', 'go', '--max-cost', '0'], {}, '--max-cost must be an amount'],
  [['-p', 'go', '--store', 'postgres://me:se#cret@127.0.0.1:x/app'], {}, "store's URL is malformed"],
  [['-p', 'go', '-m', 'local:m'], { env: { MODEL_BASE_URL: 'no-scheme' } }, 'MODEL_BASE_URL must be a URL'],
  [['-p', 'go'], { stdin: Buffer.from('\ufeffcafé', 'utf16le') }, "stdin isn't UTF-8"],
  [['replay', '--jsonl', '--step', '3'], {}, 'not both'],
])('with --json, the mistake in %j is JSON too, and reaches no model', async (args, options, text) => {
  const { run, requests } = await project();
  const { code, stdout, stderr } = await run([...args, '--json'], options);
  const error = { code: 'invalid_options', message: expect.stringContaining(text) };
  expect([code, JSON.parse(stdout), requests()]).toEqual([2, { status: 'failed', error }, []]);
  expect(stdout + stderr).not.toContain('cret');
});

test("a provider's missing package is named, with where it goes", async () => {
  const hide = `import { registerHooks } from 'node:module';
    registerHooks({ resolve: (name, context, next) => next(name.replace('@ai-sdk/anthropic', 'absent'), context) });`;
  const { run } = await project([], { 'hide.mjs': hide });
  const { code, stderr } = await run(['-p', 'go'], { env: { NODE_OPTIONS: '--import ./hide.mjs' } });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/npm install @ai-sdk\/anthropic\n.*--global/)]);
});

test('a command that fails is marked so, however long its output, and a warning shows once', async () => {
  const commands = ['seq 20; exit 3', String.raw`printf '10%%\r100%%\n'`, 'true'];
  const { run } = await project([calls(...commands.map((command) => ['run_shell', { command }])), 'One\r\ntwo']);
  const { stdout, stderr } = await run(['-p', 'go', '--mode', 'trust', '--deny', 'fetch_ur']);
  expect(stdout).toBe('One\ntwo\n');
  expect(stderr).toContain('✗ run_shell seq 20; exit 3 (Exit code 3)\n  1\n');
  expect(stderr).toMatch(/✓ run_shell printf.*\n {2}100%\n/);
  expect(stderr).not.toContain('Exit code 0');
  expect(stderr.match(/Warning: /g)).toHaveLength(1);
});

test('the state folder asks by way of $HOME too, and the advice names the options to repeat', async () => {
  const { run } = await project([calls(['run_shell', { command: 'cat "$HOME"/.turnkeep/x' }])]);
  const env = { HOME: folder(), TURNKEEP_HOME: '' };
  const { code, stderr } = await run(['-p', 'go', '--mode', 'trust', '--store', 'own.db'], { env });
  expect([code, stderr]).toEqual([3, expect.stringMatching(/turnkeep -r \w{12} \(and the same --store\)/)]);
});
