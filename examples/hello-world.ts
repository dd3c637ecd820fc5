import { createHarness, defineTool } from 'turnkeep';
import { z } from 'zod';
import { chooseModel } from './shared/choose-model.ts';

const clock = defineTool({
  description: 'The current time in a time zone',
  effect: 'read',
  inputSchema: z.object({ timeZone: z.string().describe('An IANA name, such as Europe/Oslo') }),
  execute: ({ timeZone }) => new Date().toLocaleTimeString('en-GB', { timeZone }),
});

const { model, label } = await chooseModel(({ results: [time] }) =>
  time ? `It is ${time} in Oslo.` : { call: 'clock', input: { timeZone: 'Europe/Oslo' } },
);
console.log(`Model: ${label}`);

const harness = createHarness({ model, tools: { clock } });
const { text } = await harness.session('hello').run('What time is it in Oslo?');
console.log(text);
await harness.close();
