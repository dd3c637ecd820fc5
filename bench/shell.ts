/** The cost of `run_shell`: memory for 1 GB of output, time beside a bare spawn, and time to decide on a command. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHarness, createPermissionPolicy, type PermissionPolicy, type Tool } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { temporaryFolder } from './support/folder.ts';
import { median, medianTimes } from './support/timing.ts';

const root = temporaryFolder();
mkdirSync(join(root, 'src'));
writeFileSync(join(root, 'src/a.ts'), 'a\n');

const rules = createPermissionPolicy({
  mode: 'trust',
  allow: ['run_shell(npm test *)', 'run_shell(git add *)', 'run_shell(git commit *)'],
  deny: ['run_shell(git push *)', 'read_file(private/**)', 'edit_file(dist/**)'],
});

/** While it is set, commands are decided on and then denied, and each decision's time goes here. */
let decisions: number[] | undefined;
let preparing = 0;
const permissions: PermissionPolicy = {
  async decide(query) {
    const start = performance.now();
    const decision = await rules.decide(query);
    decisions?.push(preparing + performance.now() - start);
    return decisions ? { verdict: 'deny', rule: 'benchmark' } : decision;
  },
};

// A decision is the tool's `prepare`, which parses and resolves paths, and then the policy.
const plugin = workspace({ root });
const tools = plugin.tools as Record<string, Tool>;
const shell = tools.run_shell!;
const run_shell: typeof shell = {
  ...shell,
  async prepare(input, scope) {
    const start = performance.now();
    const prepared = await shell.prepare!(input, scope);
    preparing = performance.now() - start;
    return prepared;
  },
};

let command = '';
const model = fakeModel(({ index }) => (index % 2 ? 'done' : { call: 'run_shell', input: { command } }));
const harness = createHarness({ model, permissions, plugins: [{ ...plugin, tools: { ...tools, run_shell } }] });

let sessions = 0;
async function turn(text: string): Promise<void> {
  command = text;
  await harness.session(String(sessions++)).run('go');
  const result = String(model.requests.at(-1)!.results[0]);
  if (!decisions && !result.endsWith('[Exit code 0.]')) throw new Error(`${text} failed: ${result.slice(-200)}`);
}

async function bareSpawn(): Promise<void> {
  const child = spawn('bash', ['-c', 'echo hi'], { cwd: root, stdio: ['ignore', 'pipe', 'pipe'] });
  child.stdout.resume();
  await once(child, 'close');
}

try {
  // First, since the peak covers the whole life of the process. The baseline includes Node's TypeScript loader.
  await turn('echo hi');
  const peak = () => (process.resourceUsage().maxRSS * 1024) / 1e6;
  const before = peak();
  await turn('yes "a line of build output" | head -c 1000000000');
  await turn('head -c 1000000000 /dev/zero | tr "\\0" x');
  console.log(
    `1 GB of output: ${(peak() - before).toFixed(0)} MB more, peaking at ${peak().toFixed(0)} MB; ${(peak() / before).toFixed(2)}x the baseline (target: under 100 MB)`,
  );

  const { ours, bare } = await medianTimes({ ours: () => turn('echo hi'), bare: bareSpawn }, { rounds: 200 });
  console.log(
    `run_shell, whole turn: ${ours.toFixed(2)} ms, bare spawn ${bare.toFixed(2)} ms; ${(ours / bare).toFixed(2)}x (target: within 5 ms)`,
  );

  for (const text of ['npm test', 'cat src/a.ts | wc -l', 'git add src && git commit -m "fix it"']) {
    decisions = [];
    for (let round = 0; round < 1000; round++) await turn(text);
    const ms = median(decisions);
    console.log(`deciding on ${text}: ${ms.toFixed(3)} ms; ${(ms / 0.2).toFixed(2)}x the 0.2 ms target`);
  }
} finally {
  await harness.close();
}
