import { globSync } from 'node:fs';
import type { SessionStore } from 'turnkeep';
import { expect, onTestFinished } from 'vitest';
import { ACTOR, ATTACHMENT, LONG_RESULT, ODD_TEXT, openAgent } from './agent.ts';

export const storedFiles = (extension: string) => globSync(`*.${extension}`, { cwd: import.meta.dirname });

/** Checks that all which `write.ts` stored is there, and finishes its waiting turn and its workflow. */
export async function finish(store: SessionStore) {
  const { harness, model, notes, effects, startRelease } = openAgent(store, ({ prompt, inputs }) => {
    const input = inputs.at(-1)!;
    if (prompt.at(-1)!.role === 'tool') return 'Done.';
    if (input.includes('Thanks.')) return { call: 'recall_history', input: { query: 'Ledger line 200' } };
    return input.includes('Check: Faster and smaller.') ? 'Approved.' : 'Hello again.';
  });
  onTestFinished(() => harness.close());
  const acme = harness.tenant('acme');
  const ticket = acme.session('ticket');

  const { pending, plugins } = await ticket.view();
  expect(pending).toMatchObject([{ tool: 'refund', input: { order: 'A-1' } }]);
  expect(plugins.planning).toMatchObject({ todos: [{ content: 'Refund A-1' }] });
  expect(await notes.list(acme, { user: ACTOR.id })).toMatchObject([{ name: 'units', text: 'Metric.' }]);
  expect(await ticket.result('first')).toMatchObject({ status: 'completed', text: 'The ledger is in order.' });

  const answered = await ticket.respond(pending[0]!.id, { approve: true });
  expect(await answered.result()).toMatchObject({ status: 'completed', text: 'Done.' });
  expect(await ticket.run('Thanks.', { id: 'third', actor: ACTOR })).toMatchObject({ status: 'completed' });
  const { prompt, inputs, results } = model.requests.at(-1)!;
  expect(inputs.filter((input) => input.includes('Thanks.'))).toHaveLength(1);
  expect(inputs[0]).toContain(ODD_TEXT.toWellFormed());
  expect(JSON.stringify(prompt)).toContain(ATTACHMENT.toString('base64'));
  const middle = LONG_RESULT.split('\n').slice(200, 202).join(' ');
  expect(results.at(-1)!.replaceAll('\n', ' ')).toContain(middle);

  await harness.session('summarised').run('Again.');
  expect(model.requests.at(-1)!.inputs.join()).toContain('They said hello.');

  const { value } = await (await startRelease()).result();
  expect(value).toEqual({ notes: 'Faster and smaller.', tag: 'v1', verdict: 'Approved.' });
  expect(effects).toEqual(['refund {"order":"A-1"}', 'publish']);
}
