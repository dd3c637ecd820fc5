import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createHarness } from 'turnkeep';
import { goalOf, goals } from 'turnkeep/agents';
import { workspace } from 'turnkeep/workspace';
import { chooseModel } from '../shared/choose-model.ts';
import { script } from './script.ts';

const objective = 'Write slug.js, so that the tests in test.js pass.';

const root = mkdtempSync(join(tmpdir(), 'turnkeep-goal-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));
cpSync(join(import.meta.dirname, 'project'), root, { recursive: true });

const { model, label } = await chooseModel(script);
const harness = createHarness({
  model,
  plugins: [
    workspace({ root, fetch: false }),
    // The tests run code that the model wrote, with your rights. For more than a sample project, add a sandbox.
    goals({ verify: { command: 'node --test', root, env: { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` } } }),
  ],
  // The model can write one file, so it can't pass by changing the tests.
  permissions: { allow: ['write_file(slug.js)', 'edit_file(slug.js)'] },
  onApproval: () => ({ approve: false, reason: 'Change only slug.js. The tests run when you end your turn.' }),
});

try {
  const session = harness.session('slug');
  session.on('turn.started', () => process.stdout.write('\nTurn: '));
  session.on('text.delta', ({ text }) => process.stdout.write(text));

  console.log(`Model: ${label}\nGoal: ${objective}`);
  const goal = goalOf(session);
  await goal.set({ objective, budget: { turns: 5 } });
  const { status, spent, reason } = (await goal.result())!;
  console.log(`\n\nThe goal is ${status} after ${spent.turns} turns: ${reason}`);
  if (status !== 'met') process.exitCode = 1;
} finally {
  await harness.close();
}
