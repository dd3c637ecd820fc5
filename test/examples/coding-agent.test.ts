import { expect, test } from 'vitest';
import { runExample } from './run-example.ts';

test('the coding agent fixes a failing test, and a rewind takes the fix back', async () => {
  const output = await runExample('coding-agent/main.ts');
  expect(output).toMatch(/scripted[^]*Before: the tests fail[^]*\+ .*a - b[^]*as numbers\.\nAfter: the tests pass/);
  expect(output).toContain('restored median.js: the tests fail');
});
