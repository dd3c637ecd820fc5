import { expect, test } from 'vitest';
import { runExample } from './run-example.ts';

test('the client approves a refund, which runs as the actor that the server names', async () => {
  const output = await runExample('web-server/main.ts');
  expect(output).toMatch(
    /scripted[^]*Approving refund[^]*Refunded A-17 for customer-1[^]*reply: Order A-17 is refunded/,
  );
});
