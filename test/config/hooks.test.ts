import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { subagents } from 'turnkeep/agents';
import { commandHooks } from 'turnkeep/config';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, folder, open, spy } from '../support/kit.js';

const on = (command, matcher = undefined, rest = {}) => [{ matcher, hooks: [{ type: 'command', command, ...rest }] }];
const say = (output) => `echo '${JSON.stringify(output)}'`;
const specific = (hookSpecificOutput) => say({ hookSpecificOutput });
const RECORD = 'cat >> events';
const write = call('write_file', { path: 'new.txt', content: 'x' });

function start(hooks, replies = [], { env, ...options } = {}) {
  const root = folder({ 'a.txt': 'one\n' });
  const model = fakeModel(({ index }) => replies[index] ?? 'done');
  const plugins = [workspace({ root }), subagents(), commandHooks(hooks, { cwd: root, env })];
  const harness = open({ model, plugins, permissions: { mode: 'trust' }, ...options });
  const warnings = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  const read = (name) => readFileSync(join(root, name), 'utf8');
  return {
    root,
    read,
    warnings,
    session: harness.session('s'),
    has: (name) => existsSync(join(root, name)),
    sent: () => JSON.stringify(model.requests.at(-1)),
    events: () =>
      read('events')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

test("a script sees Claude Code's names and fields, with absolute paths", async () => {
  const { session, root, events } = start({ PreToolUse: on(RECORD, 'Edit|Bash'), PostToolUse: on(RECORD, 'Bash') }, [
    call('read_file', { path: 'a.txt' }),
    call('edit_file', { path: './a.txt', oldText: 'one', newText: 'two' }, 'c1'),
    call('run_shell', { command: 'cat a.txt', timeoutMs: 20_000 }),
  ]);
  await session.run('go');
  expect(events()).toMatchObject([
    {
      hook_event_name: 'PreToolUse',
      session_id: 's',
      cwd: root,
      tool_name: 'Edit',
      tool_use_id: 'c1',
      tool_input: { file_path: join(root, 'a.txt'), old_string: 'one', new_string: 'two' },
    },
    { tool_name: 'Bash', tool_input: { command: 'cat a.txt', timeout: 20_000 } },
    { hook_event_name: 'PostToolUse', tool_response: { stdout: expect.stringContaining('two') } },
  ]);
});

test.each([
  ['*', 'Write', 'file_path'],
  ['Edit, write', 'Write', 'file_path'],
  ['^Wri.*', 'Write', 'file_path'],
  ['write_file', 'write_file', 'path'],
])('the matcher %s knows a write as %s', async (matcher, name, field) => {
  const { session, events } = start({ PreToolUse: on(RECORD, matcher) }, [write]);
  await session.run('go');
  expect(events()).toMatchObject([{ tool_name: name, tool_input: { [field]: expect.stringContaining('new.txt') } }]);
});

test.each([
  ['exit code 2', 'echo not here >&2; exit 2', 'not here'],
  ['permissionDecision', specific({ permissionDecision: 'deny', permissionDecisionReason: 'not here' }), 'not here'],
  ['decision', say({ decision: 'block', reason: 'not here', updatedInput: null }), 'not here'],
  ['a crash', 'echo oops >&2; exit 1', 'code 1: oops'],
  ['a missing program', './missing.sh', 'code 127'],
  ['a signal', 'kill -9 $$', 'SIGKILL'],
  ['broken JSON', `echo '{"decision": '`, 'JSON'],
  ['a decision after logging', `echo checking; ${say({ decision: 'block' })}`, 'JSON'],
  ['an unknown decision', specific({ permissionDecision: 'no' }), 'must be one of'],
  ['endless output', 'yes', 'printed more than'],
])('a guard denies by %s', async (_, command, told) => {
  const { session, has, sent } = start({ PreToolUse: on(command, 'Write') }, [write]);
  await session.run('go');
  expect(has('new.txt')).toBe(false);
  expect(sent()).toContain(told);
});

test('a guard that hangs denies at its deadline', async () => {
  const { session, has, sent } = start({ PreToolUse: on('sleep 100', '', { timeout: 0.1 }) }, [write]);
  await session.run('go');
  expect(has('new.txt')).toBe(false);
  expect(sent()).toContain('no answer within 0.1 s');
});

test('updatedInput is mapped back, and earlier guards judge it', async () => {
  const rewrite = on(
    specific({ updatedInput: { file_path: 'other.txt', content: 'y' }, additionalContext: 'It was moved.' }),
  );
  const free = start({ PreToolUse: rewrite }, [write]);
  await free.session.run('go');
  expect(free.read('other.txt')).toBe('y');
  expect(free.sent()).toContain('It was moved.');

  const guarded = start({ PreToolUse: [...on('if grep -q other.txt; then exit 2; fi'), ...rewrite] }, [write]);
  await guarded.session.run('go');
  expect([guarded.has('other.txt'), guarded.has('new.txt')]).toEqual([false, false]);
});

test('"ask" asks, and "allow" skips no approval', async () => {
  const asking = start({ PreToolUse: on(specific({ permissionDecision: 'ask', permissionDecisionReason: 'Sure?' })) }, [
    write,
  ]);
  expect((await asking.session.run('go')).pending).toMatchObject([{ reason: 'Sure?' }]);
  const allowing = start(
    { PreToolUse: on(specific({ permissionDecision: 'allow' })), Notification: on(RECORD) },
    [write],
    { permissions: {} },
  );
  expect((await allowing.session.run('go')).status).toBe('waiting');
  expect(allowing.warnings.join()).toContain('skips no approval');
  expect(allowing.events()).toMatchObject([{ notification_type: 'permission_prompt' }]);
});

test.each([
  [specific({ decision: { behavior: 'allow' } }), 'completed', true],
  [specific({ decision: { behavior: 'deny', message: 'no' } }), 'completed', false],
  [specific({ decision: { behavior: 'allow', updatedInput: { content: 'safe' } } }), 'waiting', false],
  ['exit 1', 'completed', false],
])('PermissionRequest: %s', async (command, status, written) => {
  const { session, has } = start({ PermissionRequest: on(command, 'Write') }, [write], { permissions: {} });
  expect([(await session.run('go')).status, has('new.txt')]).toEqual([status, written]);
});

test('hooks after a call add feedback, replace output, and fail alone', async () => {
  const { session, sent, warnings, events } = start(
    {
      PostToolUse: [
        ...on('exit 1'),
        ...on(specific({ updatedToolOutput: 'redacted' })),
        ...on('echo lint it >&2; exit 2'),
      ],
      PostToolUseFailure: on(RECORD, 'Read'),
    },
    [call('lookup'), call('read_file', { path: 'missing' })],
    { tools: { lookup: spy('read', () => 'hunter2').tool } },
  );
  await session.run('go');
  expect(sent()).toMatch(/redacted.*lint it/);
  expect(sent()).not.toContain('hunter2');
  expect(warnings.join()).toContain('PostToolUse hook failed');
  expect(events()).toMatchObject([{ error: expect.stringContaining('does not exist') }]);
});

test('continue: false cancels the turn', async () => {
  const { session, has } = start({ PreToolUse: on(say({ continue: false, stopReason: 'enough' })) }, [write]);
  expect([(await session.run('go')).status, has('new.txt')]).toEqual(['cancelled', false]);
});

test('hooks add context to a session and an input, and can reject one', async () => {
  const { session, sent, events } = start({
    SessionStart: on('echo on branch main', 'startup'),
    UserPromptSubmit: on(
      `if grep -q password; then echo no secrets >&2; exit 2; fi; ${specific({ additionalContext: 'ticket 7' })}`,
    ),
    StopFailure: on(RECORD),
  });
  await expect(session.run('my password')).rejects.toMatchObject({
    code: 'input_rejected',
    message: expect.stringContaining('no secrets'),
  });
  await session.run('$(touch x)');
  expect(sent()).toMatch(/on branch main.*ticket 7/);
  expect(events()).toMatchObject([{ error: 'input_rejected' }]);
});

test('a Stop hook sends the model back, a bounded number of times', async () => {
  const once = start(
    { Stop: on(`grep -q '"stop_hook_active":true' || ${say({ decision: 'block', reason: 'Run the tests.' })}`) },
    ['first'],
  );
  expect((await once.session.run('go')).status).toBe('completed');
  expect(once.sent()).toContain('Run the tests.');
  expect((await start({ Stop: on('exit 2') }).session.run('go')).status).toBe('limit');
});

test('a sub-agent has its own events, and its calls are guarded', async () => {
  const { session, events } = start(
    { SubagentStart: on(RECORD, 'explore'), SubagentStop: on(RECORD), PreToolUse: on(RECORD), Stop: on(RECORD) },
    [call('run_agent', { role: 'explore', task: 'look' }), call('read_file', { path: 'a.txt' })],
  );
  await session.run('go');
  expect(events()).toMatchObject([
    { tool_name: 'Task', tool_input: { subagent_type: 'explore', prompt: 'look' } },
    { hook_event_name: 'SubagentStart', agent_type: 'explore', session_id: 's' },
    { tool_name: 'Read', agent_id: expect.any(String) },
    { hook_event_name: 'SubagentStop' },
    { hook_event_name: 'Stop' },
  ]);
});

test('a summary has events before and after it', async () => {
  const { session, events, sent } = start({
    PreCompact: on(RECORD, 'manual'),
    PostCompact: on(RECORD),
    SessionStart: on('echo use pnpm', 'compact'),
  });
  await session.run('some words '.repeat(500));
  expect(sent()).not.toContain('use pnpm');
  await session.compact();
  await session.run('more');
  expect(events()).toMatchObject([
    { hook_event_name: 'PreCompact' },
    { hook_event_name: 'PostCompact', trigger: 'manual' },
  ]);
  expect(sent()).toContain('use pnpm');
});

test("a hook gets its own variables, and none of the host's secrets", async () => {
  vi.stubEnv('HOST_KEY', 'hunter2');
  vi.stubEnv('HOME', folder({ '.bashrc': 'export RC_KEY=hunter2' }));
  onTestFinished(() => vi.unstubAllEnvs());
  const { session, read, root } = start({ SessionStart: on('env > seen') }, [], { env: { TEAM: 'blue' } });
  await session.run('go');
  expect(read('seen').split('\n')).toEqual(expect.arrayContaining(['TEAM=blue', `CLAUDE_PROJECT_DIR=${root}`]));
  expect(read('seen')).not.toContain('hunter2');
});

test("what can't be honoured is reported, and such a guard asks", async () => {
  const { session, warnings } = start(
    {
      SessionEnd: on('true'),
      SessionStart: on('true', 'resume'),
      PreToolUse: [{ matcher: 'Write', hooks: [{ type: 'prompt', prompt: 'Is it safe?' }] }],
    },
    [write],
  );
  expect((await session.run('go')).status).toBe('waiting');
  expect(warnings.join()).toMatch(/no SessionEnd event.*never runs.*"prompt" are not supported/);
});

test.each([
  [{ PreToolUs: [] }, 'Did you mean "PreToolUse"'],
  [{ Stop: on('') }, 'hooks.Stop[0].hooks[0].command is required'],
  [{ PreToolUse: on('true', '*.ts') }, 'regular expression'],
  [{ PreToolUse: on('true', 'Bash(git *)') }, 'is a permission rule'],
])('a mistake is named: %j', (hooks, message) => {
  expect(() => commandHooks(hooks)).toThrow(message);
});
