import { createHarness, createWorkflowRunner, defineTool } from 'turnkeep';
import { goalOf, goals, subagents } from 'turnkeep/agents';
import { postgresStore } from 'turnkeep/postgres';
import { fakeModel } from 'turnkeep/testing';
import { defineWorkflow } from 'turnkeep/workflow';

/** An agent with every kind of work. Each kind calls `pay` with `n` 0, and then with `n` 1. */
export function openAgent(url: string, schema: string, onPay: (label: string) => unknown) {
  const pay = defineTool({
    description: 'Pays.',
    inputSchema: { type: 'object' },
    execute: async (input) => (await onPay(Object.values(input as object).join(' ')), 'paid'),
  });
  const model = fakeModel(({ inputs, step }) => {
    const kind = /kind:(\w+)/.exec(inputs.join())![1]!;
    if (kind === 'foreground' || kind === 'background') {
      const input = { role: 'general', task: `kind:${kind}Child`, background: kind === 'background' };
      return step ? 'done' : { call: 'run_agent', input };
    }
    return step < 2 ? { call: 'pay', input: { kind, n: step } } : 'done';
  });
  const harness = createHarness({
    model,
    tools: { pay },
    plugins: [subagents(), goals({ verify: ({ text }) => text === 'done' })],
    permissions: { mode: 'trust' },
    store: postgresStore(url, { schema }),
  });
  const workflow = defineWorkflow({ name: 'errand', run: ({ agent }) => agent('clerk').ask('kind:workflow') });
  const runner = createWorkflowRunner(harness, { workflows: [workflow] });
  return { harness, startWorkflow: () => runner.start(workflow, { id: 'run' }) };
}

// As a program, it starts one of each kind, and never gets past their first calls.
if (import.meta.filename === process.argv[1]) {
  const hang = (label: string) => new Promise(() => console.log(label));
  const { harness, startWorkflow } = openAgent(process.argv[2]!, process.argv[3]!, hang);
  await harness.tenant('acme').session('turn').submit('kind:turn');
  for (const kind of ['foreground', 'background']) await harness.session(kind).submit(`kind:${kind}`);
  await goalOf(harness.session('goal')).set({ objective: 'kind:goal' });
  await startWorkflow();
}
