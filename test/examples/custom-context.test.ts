import { expect, test } from 'vitest';
import { runExample } from './run-example.ts';

test('the sliding window drops old turns once, and the model recalls one of them', async () => {
  const output = await runExample('custom-context/main.ts');
  expect(output).toContain('mine?\n(earlier turns dropped)\n(recall_history)\nAgent: Your locker is number 417.');
  expect(output.match(/dropped/g)).toHaveLength(1);
});
