/** One replica of the chaos run. It submits what it is sent, and acknowledges what is stored. */

import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createHarness, defineTool } from 'turnkeep';
import { postgresStore, startWorker } from 'turnkeep/postgres';
import { fakeModel } from 'turnkeep/testing';

export interface Message {
  sessionId: string;
  id: string;
}

const [url, effectsFile] = process.argv.slice(2) as [string, string];

const pay = defineTool({
  description: 'A side effect outside the database.',
  inputSchema: { type: 'object' },
  async execute(input) {
    await sleep(20);
    appendFileSync(effectsFile, `${(input as { id: string }).id}\n`);
    await sleep(20);
    return 'paid';
  },
});
const model = fakeModel(({ prompt, inputs }) => {
  model.requests.length = 0;
  const id = inputs.at(-1)!;
  return [{ delayMs: 20 }, prompt.at(-1)!.role === 'tool' ? `Settled ${id}` : { call: 'pay', input: { id } }];
});
const harness = createHarness({ model, tools: { pay }, permissions: { allow: ['pay'] }, store: postgresStore(url) });

process.on('disconnect', () => process.exit());
await startWorker(harness, { onError() {} });
process.on('message', async ({ sessionId, id }: Message) => {
  await harness.session(sessionId).submit(id, { id });
  process.send!(id);
});
process.send!('ready');
