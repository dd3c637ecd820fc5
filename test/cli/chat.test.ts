import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { calls, project } from './command.js';

const [CTRL_C, CTRL_D] = ['\x03', '\x04'];
const ATTACKS = ['\x1b]0;title\x07', '\x1b[2J', '\x9b2J', '\u202e'];
const slow = [{ content: 'word '.repeat(3000) }, { latency: 20 }];

test('a chat streams, shows a diff, asks, keeps text from driving the terminal, and undoes', async () => {
  const attack = ATTACKS.join('');
  const { cwd, terminal, requests } = await project(
    [
      calls(['read_file', { path: 'sum.js' }], ['run_shell', { command: 'cat odd.txt' }]),
      calls(
        ['edit_file', { path: 'sum.js', oldText: 'a - b', newText: 'a + b' }],
        ['run_shell', { command: `touch bad #\rls ${attack}` }],
      ),
      calls(['ask_user', { question: `Tests?${attack}`, options: ['Now', 'Later'] }]),
      `It is **fixed**. a${attack} The end.`,
    ],
    { 'sum.js': 'a - b\n', 'odd.txt': attack, 'AGENTS.md': 'Mind the gap.' },
  );
  const chat = terminal();
  await chat.see('anthropic:claude-sonnet-4-5', '› ');
  chat.type('\x1b[200~Fix\rthis\x1b[201~\r');
  await chat.see('✓ read_file sum.js', 'Allow edit_file?', '│ -a - b', '│ +a + b', 'allow? ');
  chat.type('y\r');
  await chat.see('$ touch bad #\\u{d}ls \\u{1b}]0;title\\u{7}', '\\u{9b}2J\\u{202e}', 'allow? ');
  chat.type('Leave that\r');
  await chat.see('⊘ run_shell touch bad', '2. Later', 'answer: ');
  chat.type('2\r');
  await chat.see('It is fixed.', 'The end.', '› ');
  expect([readFileSync(join(cwd, 'sum.js'), 'utf8'), existsSync(join(cwd, 'bad'))]).toEqual(['a + b\n', false]);
  for (const sent of ['Mind the gap.', 'Fix\\nthis', 'Leave that', 'answered: Later'])
    expect(requests().at(-1)).toContain(sent);
  chat.type('/undo\r');
  await chat.see('restored sum.js', '› ');
  chat.type(CTRL_D);
  expect(await chat.exited).toBe(0);
  for (const sequence of ATTACKS) expect(chat.raw()).not.toContain(sequence);
});

test('Ctrl-C cancels a turn and then leaves, and a resumed chat takes up the approval that was left open', async () => {
  const { cwd, terminal } = await project([slow, calls(['write_file', { path: 'a', content: 'new' }]), 'Written.']);
  const first = terminal('Ramble');
  await first.see('word word');
  first.type(CTRL_C);
  await first.see('Cancelled.', '› ');
  first.type('Write\r');
  await first.see('allow? ');
  first.type(CTRL_D);
  await first.see('To go on: turnkeep -r');
  await first.exited;

  const second = terminal('-c');
  await second.see('› Ramble', 'Cancelled.', '│ +new', 'allow? ');
  second.type('y\r');
  await second.see('Written.', '› ');
  second.type(CTRL_C);
  await second.see('again to leave', '› ');
  second.type(CTRL_C);
  expect([await second.exited, readFileSync(join(cwd, 'a'), 'utf8')]).toEqual([0, 'new']);
});

test('Ctrl-C twice during a turn leaves, with the turn cancelled', async () => {
  const { terminal, run } = await project([slow]);
  const chat = terminal('Ramble');
  await chat.see('word word');
  chat.type(CTRL_C + CTRL_C);
  await chat.exited;
  expect(JSON.parse((await run(['replay', '--json'])).stdout).turns).toMatchObject([{ status: 'cancelled' }]);
});

test("a folder's config does nothing until it is trusted, and trust ends when it changes", async () => {
  const config = `permissions: { mode: trust }\nhooks:\n  SessionStart: [{ hooks: [{ type: command, command: touch hooked }] }]\n`;
  const { cwd, terminal, run } = await project([calls(['run_shell', { command: 'touch made' }]), 'Made.'], {
    'turnkeep.yaml': config,
  });
  const made = () => ['hooked', 'made'].map((name) => existsSync(join(cwd, name)));
  const chat = terminal();
  await chat.see('mode: trust', 'touch hooked', 'Trust it?');
  expect(made()).toEqual([false, false]);
  chat.type('y\r');
  await chat.see('trust mode', '› ');
  chat.type(CTRL_D);
  await chat.exited;
  expect([(await run(['-p', 'go'])).code, ...made()]).toEqual([0, true, true]);
  appendFileSync(join(cwd, 'turnkeep.yaml'), 'memory: true\n');
  expect(await run(['-p', 'go'])).toMatchObject({ code: 3, stderr: expect.stringContaining("isn't trusted") });
});

test('a slash command with words too many is refused, and a file too large to compare shows as replaced', async () => {
  const replies = [calls(['read_file', { path: 'big' }], ['write_file', { path: 'big', content: 'x' }]), 'One\r\ntwo'];
  const { terminal, requests } = await project(replies, { big: 'line\n'.repeat(500_000) });
  const chat = terminal('Shrink');
  await chat.see('│ -(all 2500000 bytes', '│ +x', 'allow? ');
  chat.type('n\r');
  await chat.see('One\ntwo', '› ');
  for (const [line, answer] of [
    ['/undo 3', '/undo takes no argument'],
    ['/compact keep the plan', '/compact takes no argument'],
    ['/mode plan now', '/mode takes only [mode]'],
  ]) {
    chat.type(`${line}\r`);
    await chat.see(answer, '› ');
  }
  chat.type('/quit\r');
  expect([await chat.exited, requests().length]).toEqual([0, 2]);
});

test('with its output redirected, the command is headless and takes --json', async () => {
  const { cwd, terminal } = await project(['Hello.']);
  expect(await terminal('Hi --json > out.json').exited).toBe(0);
  expect(JSON.parse(readFileSync(join(cwd, 'out.json'), 'utf8')).text).toBe('Hello.');
});
