import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { createHarness, type Answer, type PendingRequest } from 'turnkeep';
import { workspace } from 'turnkeep/workspace';
import { chooseModel } from '../shared/choose-model.ts';
import { script } from './script.ts';

const TASK = 'A test fails. Run `node --test`, and fix the code, not the test.';

const root = mkdtempSync(join(tmpdir(), 'turnkeep-coding-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));
cpSync(join(import.meta.dirname, 'project'), root, { recursive: true });

const { model, label } = await chooseModel(script);
// Commands get the Node that runs this example.
const PATH = `${dirname(process.execPath)}:${process.env.PATH ?? '/usr/bin:/bin'}`;
const harness = createHarness({
  model,
  plugins: [workspace({ root, env: { PATH }, fetch: false })],
  // The tests run code that the model wrote, with your rights. For more than a sample project, add a sandbox.
  permissions: { mode: 'edit', allow: ['run_shell(node --test)'], deny: ['edit_file(test.js)'] },
  onApproval: askAtTerminal,
});

try {
  const session = harness.session('fix');
  session.on('tool.started', ({ tool, input }) => console.log(`> ${tool} ${JSON.stringify(input)}`));
  session.on('tool.progress', ({ data }) => {
    if (data && typeof data === 'object' && 'diff' in data) console.log(`\n${data.diff}`);
  });

  console.log(`Model: ${label}\nTask: ${TASK}\nBefore: the tests ${runTests()}.\n`);
  const turn = await session.run(TASK);
  const outcome = runTests();
  console.log(`\nAgent: ${turn.text}\nAfter: the tests ${outcome}.`);
  if (outcome === 'fail') process.exitCode = 1;

  const { restored } = await session.rewind({ beforeTurn: turn.turnId });
  console.log(`\nsession.rewind restored ${restored.join(', ') || 'nothing'}: the tests ${runTests()}.`);
} finally {
  await harness.close();
}

/** The host's own check, whatever the agent says. */
function runTests(): 'pass' | 'fail' {
  return spawnSync(process.execPath, ['--test'], { cwd: root, env: {}, timeout: 60_000 }).status === 0
    ? 'pass'
    : 'fail';
}

async function askAtTerminal({ tool, input }: PendingRequest): Promise<Answer> {
  if (!process.stdin.isTTY) return { approve: false, reason: 'There is nobody to ask. Only `node --test` may run.' };
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`Approve ${tool} ${JSON.stringify(input)}? [y/N] `).catch(() => 'no');
  terminal.close();
  return { approve: /^y(es)?$/i.test(answer.trim()) };
}
