import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, folder, open, play } from '../support/kit.js';
import { soon } from '../support/sessions.js';

const shell = (command, rest = {}) => call('run_shell', { command, ...rest });
const trusted = (root, rest = {}) => ({ plugins: [workspace({ root, ...rest })], permissions: { mode: 'trust' } });
const eventually = (check) => soon(check);

/** Starts a child that writes its pid to the file `pid`, and goes on once it has. */
const child = (setup = '') => `bash -c '${setup}echo $$ > pid; exec sleep 60' & until [ -s pid ]; do sleep 0.01; done`;

/** A dead process that nobody has reaped is still listed, in state Z. */
function childRuns(root) {
  const pid = readFileSync(join(root, 'pid'), 'utf8').trim();
  expect(pid).toMatch(/^\d+$/);
  return new RegExp(`^ *${pid} +[^Z ]`, 'm').test(execFileSync('ps', ['-A', '-o', 'pid=,stat='], { encoding: 'utf8' }));
}

/** A harness in which `use` makes one call, in a turn of its own, and gives the result. */
function driven(root) {
  const replies = [];
  const model = fakeModel(() => replies.shift() ?? 'done');
  const harness = open({ model, ...trusted(root) });
  const use = async (reply, session = 's') => {
    replies.push(reply);
    await harness.session(session).run('go');
    return model.requests.at(-1).results.at(-1);
  };
  const startJob = async (command, rest = {}) =>
    /job-\w+/.exec(await use(shell(command, { background: true, ...rest })))[0];
  return { harness, use, startJob };
}

describe('run_shell', () => {
  test('gives output and errors in order, then the exit code', async () => {
    const root = folder();
    const { results } = await play(trusted(root), shell('pwd; echo b >&2; printf é; exit 3'), shell('true'));
    expect(results).toEqual([`${root}\nb\né\n[Exit code 3.]`, '[No output. Exit code 0.]']);
  });

  test("passes on the given variables, and none of the host's secrets", async () => {
    vi.stubEnv('SOME_SETTING', 'HIDDEN');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { results } = await play(trusted(folder(), { env: { GIVEN: 'yes' } }), shell('env'));
    expect(results[0]).toContain('GIVEN=yes');
    expect(results[0]).toContain('GIT_PAGER=cat');
    expect(results[0]).not.toContain('HIDDEN');
  });

  test('can write to /dev/stderr and /dev/stdout by name', async () => {
    const { results } = await play(trusted(folder()), shell('echo a > /dev/stderr; echo b | tee /dev/stdout'));
    expect(results[0]).toBe('a\nb\nb\n[Exit code 0.]');
  });

  test('has no input and no terminal to wait on', async () => {
    const { results } = await play(trusted(folder()), shell('cat; read line || echo closed; tty'));
    expect(results[0]).toContain('closed\nnot a tty');
  });

  test('keeps the start and the end of one huge line', async () => {
    const { results } = await play(
      trusted(folder()),
      shell('printf START; head -c 50000000 /dev/zero | tr "\\0" x; printf END'),
    );
    expect(results[0]).toMatch(/^STARTx+\n.*left out.*\nx+END\n\[Exit code 0.\]$/s);
    expect(results[0].length).toBeLessThan(50_000);
  });

  test.each([5000, 200_000])('keeps %i numbered lines in order', async (count) => {
    const { results } = await play(trusted(folder()), shell(`seq ${count}`));
    const whole = Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('') + '[Exit code 0.]';
    const parts = results[0].split(/\n\[.*left out.*\n/);
    expect([whole.startsWith(parts[0]), whole.endsWith(parts.at(-1))]).toEqual([true, true]);
    expect(parts.at(-1).length).toBeGreaterThan(5000);
  });

  test('keeps a character that arrives in two pieces', async () => {
    const { results } = await play(trusted(folder()), shell("printf '\\xe2\\x82'; sleep 0.05; printf '\\xac'"));
    expect(results[0]).toBe('€\n[Exit code 0.]');
  });

  test('returns when the shell exits, and what it left running ends with the harness', async () => {
    const root = folder();
    const { results, harness } = await play(trusted(root), shell(`${child()}; echo back`));
    expect([results[0], childRuns(root)]).toEqual(['back\n[Exit code 0.]', true]);
    await harness.close();
    await eventually(() => expect(childRuns(root)).toBe(false));
  });

  test('a time-out kills a child that ignores TERM, and gives the output so far', async () => {
    const root = folder();
    const command = `echo early; ${child('trap "" TERM; ')}; wait`;
    const { results, statuses } = await play(trusted(root), shell(command, { timeoutMs: 1000 }));
    expect(results[0]).toMatch(/timed out after 1000 ms.*early/s);
    expect(statuses).toEqual(['unknown']);
    await eventually(() => expect(childRuns(root)).toBe(false));
  });

  test('a read that times out is a plain error', async () => {
    const root = folder();
    execFileSync('mkfifo', [join(root, 'pipe')]);
    const { results, statuses } = await play(trusted(root), shell('cat pipe', { timeoutMs: 50 }));
    expect([results[0], statuses]).toEqual([expect.stringContaining('timed out'), ['error']]);
  });

  test('cancelling the turn ends the whole group', async () => {
    const root = folder();
    const { harness, use } = driven(root);
    const turn = use(shell(`${child()}; wait`));
    await eventually(() => expect(childRuns(root)).toBe(true));
    await harness.session('s').cancel();
    await turn;
    await eventually(() => expect(childRuns(root)).toBe(false));
  });

  test('says why a command could not start', async () => {
    const root = folder();
    const { use } = driven(root);
    expect(await use(shell('echo \0'))).toContain('NUL');
    await use(shell('true'));
    rmSync(root, { recursive: true });
    expect(await use(shell('true'))).toContain(`could not start in ${root}`);
  });
});

describe('background jobs', () => {
  test('each read gives the new output, and the last one the exit code', async () => {
    const { use, startJob } = driven(folder());
    const id = await startJob('echo one; touch ready; until [ -e go ]; do sleep 0.01; done; echo two; exit 4');
    await use(shell('until [ -e ready ]; do sleep 0.01; done'));
    expect(await use(call('shell_job', { id }))).toBe('one\n[Still running.]');
    await use(shell('touch go'));
    expect(await use(call('shell_job', { id, waitMs: 20_000 }))).toBe('two\n[Exit code 4.]');
  });

  test.each(['stop', 'close'])('%s ends a job and its children', async (way) => {
    const root = folder();
    const { harness, use, startJob } = driven(root);
    const id = await startJob(`${child()}; wait`);
    await eventually(() => expect(childRuns(root)).toBe(true));
    await (way === 'stop' ? use(call('shell_job', { id, stop: true })) : harness.close());
    await eventually(() => expect(childRuns(root)).toBe(false));
  });

  test('a job keeps to its deadline', async () => {
    const { use, startJob } = driven(folder());
    const id = await startJob('sleep 60', { timeoutMs: 20 });
    expect(await use(call('shell_job', { id, waitMs: 20_000 }))).toContain('SIGTERM');
  });

  test('another session can neither read nor stop a job', async () => {
    const { use, startJob } = driven(folder());
    const id = await startJob('sleep 60');
    expect(await use(call('shell_job', { id, stop: true }), 'other')).toContain('There is no job');
    expect(await use(call('shell_job', { id }))).toContain('Still running');
  });

  test('a ninth job starts only once another has stopped', async () => {
    const root = folder();
    const { use, startJob } = driven(root);
    const ids = [];
    for (let count = 0; count < 8; count++) ids.push(await startJob(`sleep 6${count}`));
    expect(await use(shell('touch ninth', { background: true }))).toContain('the limit');
    await use(call('shell_job', { id: ids[0], stop: true }));
    expect(existsSync(join(root, 'ninth'))).toBe(false);
    expect(await use(shell('true', { background: true }))).toContain('Started');
  });

  test('a background command is never a read', async () => {
    const options = { plugins: [workspace({ root: folder() })], permissions: { mode: 'plan' } };
    const { statuses } = await play(options, shell('ls'), shell('ls', { background: true }));
    expect(statuses).toEqual(['ok', 'denied']);
  });
});
