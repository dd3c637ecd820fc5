import { expect, test } from 'vitest';
import { runExample } from './run-example.ts';

test('both reviewers start before either ends, and the lead ranks their findings', async () => {
  const output = await runExample('review-workflow/main.ts');
  expect(output.match(/started|done/g)).toEqual(['started', 'started', 'done', 'done', 'started', 'done']);
  expect(output).toContain('1. Line 2: The name allows SQL injection.\n2. Line 3: It makes one query per user.');
});
