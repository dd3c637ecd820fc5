// A chat that keeps only its latest turns in each request. The model finds the rest with recall_history.
import { createHarness } from 'turnkeep';
import { chooseModel } from '../shared/choose-model.ts';
import { slidingWindow } from './sliding-window.ts';

const { model, label } = await chooseModel(({ inputs, results }) => {
  if (!inputs.at(-1)?.endsWith('?')) return 'Noted.';
  if (!results.length) return { call: 'recall_history', input: { query: 'locker' } };
  return `Your locker is number ${/locker is number (\d+)/.exec(results[0]!)?.[1]}.`;
});
console.log(`Model: ${label}`);

const harness = createHarness({
  model,
  instructions: 'You keep notes for the user. Answer in one sentence.',
  contextStrategy: slidingWindow({ turns: 2 }),
});
const session = harness.session('notes');
session.on('context.compacted', () => console.log('(earlier turns dropped)'));
session.on('tool.started', ({ tool }) => console.log(`(${tool})`));

for (const input of [
  'My locker is number 417.',
  'The pool opens at seven.',
  'I swim on Tuesdays.',
  'My towel is green.',
  'Which locker is mine?',
]) {
  console.log(`User: ${input}`);
  console.log(`Agent: ${(await session.run(input)).text}`);
}
console.log('Tokens by layer:', (await session.view()).tokens);
await harness.close();
