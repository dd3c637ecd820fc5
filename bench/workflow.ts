// Workflows: what an ask costs, how long a replay takes, how both grow, and how long a script takes to check.
// Usage: node bench/workflow.ts [asks...]
import { join } from 'node:path';
import { createHarness, createWorkflowRunner, memoryStore, type SessionStore } from 'turnkeep';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel } from 'turnkeep/testing';
import { defineWorkflow } from 'turnkeep/workflow';
import { temporaryFolder } from './support/folder.ts';
import { cpuMs, median } from './support/timing.ts';

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000];
const MAX_RUN_MS = 60_000;
const folder = temporaryFolder();

/** Ignores its prompt, so that all of the time is the harness's. */
const model = {
  ...fakeModel([]),
  doStream: () => fakeModel(['ok']).doStream({ prompt: [{ role: 'user', content: [{ type: 'text', text: 'go' }] }] }),
};

/** One process's share of a run: it ends, as in a crash, once the last ask has been answered. */
async function pass(store: SessionStore, asks: number, agents: number) {
  const harness = createHarness({ model, store });
  const answered = Promise.withResolvers<void>();
  const workflow = defineWorkflow({
    name: 'bench',
    async run({ agent }) {
      await Promise.all(Array.from({ length: asks }, (_, index) => agent(`a${index % agents}`).ask(`Item ${index}`)));
      answered.resolve();
      await new Promise(() => {});
    },
  });
  const [began, cpuBefore] = [performance.now(), cpuMs()];
  const limits = { steps: asks * 2, tokens: 1e12, timeMs: MAX_RUN_MS };
  const run = await createWorkflowRunner(harness).start(workflow, { id: 'bench', limits });
  const early = run.result().then(({ status, limit }) => Promise.reject(new Error(`It ended: ${status} ${limit}`)));
  await Promise.race([answered.promise, early]);
  const took = { ms: performance.now() - began, cpu: cpuMs() - cpuBefore };
  await harness.close();
  return took;
}

let files = 0;
const stores = {
  memory(store = memoryStore()) {
    return () => store;
  },
  sqlite(file = join(folder, `${++files}.db`)) {
    return () => sqliteStore(file);
  },
};

await pass(stores.sqlite()(), 300, 10);
for (const [name, create] of Object.entries(stores)) {
  for (const shape of ['one agent', 'an agent per ask']) {
    let first: { ask: number; replay: number } | undefined;
    for (const asks of SIZES) {
      const [open, agents] = [create(), shape === 'one agent' ? 1 : asks];
      const [live, replay] = [await pass(open(), asks, agents), await pass(open(), asks, agents)];
      const each = { ask: live.ms / asks, replay: replay.ms / asks };
      first ??= each;
      console.log(
        `${name}, ${shape}, ${asks} asks: ${each.ask.toFixed(2)} ms per ask (CPU ${(live.cpu / asks).toFixed(2)}), ` +
          `replay ${replay.ms.toFixed(0)} ms; per ask, ${(each.ask / first.ask).toFixed(2)}x and ` +
          `${(each.replay / first.replay).toFixed(2)}x of the first size`,
      );
    }
  }
}

const runner = createWorkflowRunner(createHarness({ model }));
const checks: number[] = [];
for (let index = 0; index < 31; index++) {
  const began = performance.now();
  const { diagnostics } = await runner.check(`type Finding${index} = { file: string; problem: string };
const found = await Promise.all(['api', 'ui'].map((m) => agent(m).ask<Finding${index}[]>('Review ' + m)));
return agent('lead').ask('Rank these: ' + JSON.stringify(found.flat()));`);
  if (diagnostics.length) throw new Error(diagnostics[0]!.message);
  checks.push(performance.now() - began);
}
console.log(
  `check of a new script: first ${checks[0]!.toFixed(0)} ms, warm median ${median(checks.slice(1)).toFixed(1)} ms`,
);
