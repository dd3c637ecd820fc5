import { expect, test } from 'vitest';
import { runExample } from './run-example.ts';

test('the goal goes on past an early claim of success, until the tests pass', async () => {
  const output = await runExample('goal/main.ts');
  expect(output).toMatch(/scripted[^]*That should do it[^]*met after 2 turns: `node --test` exited with 0/);
});
