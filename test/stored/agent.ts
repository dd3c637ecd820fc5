// The host program behind the stored files. It writes them once, and every later version finishes what they hold.
import { createHarness, createWorkflowRunner, defineTool, type SessionStore } from 'turnkeep';
import { memory } from 'turnkeep/memory';
import { planning } from 'turnkeep/planning';
import { fakeModel, type FakeScript } from 'turnkeep/testing';
import { defineWorkflow } from 'turnkeep/workflow';

export const ACTOR = { id: 'u1' };
export const ODD_TEXT = 'Zażółć 你好 🙂, a \0 and a \ud800';
export const ATTACHMENT = Buffer.from('%PDF-1.4 an invoice'.repeat(400));
export const LONG_RESULT = Array.from({ length: 400 }, (_, line) => `Ledger line ${line}`).join('\n');

export function openAgent(store: SessionStore, script: FakeScript) {
  const effects: string[] = [];
  const inputSchema = { type: 'object' } as const;
  const tools = {
    ledger: defineTool({ description: 'Reads the ledger', effect: 'read', inputSchema, execute: () => LONG_RESULT }),
    refund: defineTool({
      description: 'Refunds an order',
      inputSchema,
      execute: (input) => (effects.push(`refund ${JSON.stringify(input)}`), 'Refunded.'),
    }),
  };
  const release = defineWorkflow({
    name: 'release',
    async run({ agent, step }) {
      const notes = await agent('writer').ask('Write the notes.');
      const tag = await step('tag', () => (effects.push('tag'), 'v1'));
      const verdict = await agent('checker').ask(`Check: ${notes}`);
      await step('publish', () => void effects.push('publish'));
      return { notes, tag, verdict };
    },
  });
  const [model, notes] = [fakeModel(script), memory()];
  const contextStrategy = { resultTokens: 300 };
  const harness = createHarness({ model, store, tools, contextStrategy, plugins: [notes, planning()] });
  const runner = createWorkflowRunner(harness, { workflows: [release] });
  return { harness, model, notes, effects, startRelease: () => runner.start(release, { id: 'release-1' }) };
}
