import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { runExample } from './run-example.ts';

test('hello world answers from its tool, and says that its model is scripted', async () => {
  const output = await runExample('hello-world.ts');
  expect(output).toContain('scripted');
  expect(output).toMatch(/It is \d\d:\d\d:\d\d in Oslo/);
});

test('the support agent refunds once, through a duplicate, an approval and a crash', async () => {
  const output = await runExample('support-agent/main.ts');
  expect(output).toMatch(/scripted[^]*duplicate: true[^]*Approve refund[^]*SIGKILL[^]*refund unknown[^]*is settled/);
  expect(output).toContain('database: [{"orderId":"A-1001","cents":4900}]');
});

test.each([
  ['anthropic', (url) => ({ ANTHROPIC_API_KEY: 'test', ANTHROPIC_BASE_URL: url })],
  ['openai', (url) => ({ OPENAI_API_KEY: 'test', OPENAI_BASE_URL: url })],
  ['compatible', (url) => ({ MODEL_BASE_URL: url, MODEL: 'local' })],
])('the support agent runs on an endpoint of the kind %s', async (provider, env) => {
  const server = new LLMock({ port: 0 });
  const refund = { name: 'refund', arguments: JSON.stringify({ orderId: 'A-1001', cents: 100 }) };
  server.on({ predicate: ({ messages }) => messages.some(({ role }) => role === 'tool') }, { content: 'From HTTP.' });
  server.on({ predicate: () => true }, { toolCalls: [refund] });
  const url = await server.start();
  onTestFinished(() => server.stop());

  const output = await runExample('support-agent/main.ts', env(`${url}/v1`));
  expect(output).toMatch(new RegExp(`^Model: .*\\(${provider}[^]*SIGKILL[^]*Agent: From HTTP`));
  expect(output).toContain('database: [{"orderId":"A-1001","cents":100}]');
});

test('an endpoint without a model name says what is missing', async () => {
  await expect(runExample('hello-world.ts', { MODEL_BASE_URL: 'unused' })).rejects.toThrow('set MODEL too');
});
