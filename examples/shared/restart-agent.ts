import { createHarness, defineTool, type Harness } from 'turnkeep';
import { planning } from 'turnkeep/planning';
import { sqliteStore } from 'turnkeep/sqlite';
import { z } from 'zod';
import { chooseModel } from './choose-model.ts';

const restart = defineTool({
  description: 'Restarts a service.',
  inputSchema: z.object({ service: z.string() }),
  execute: ({ service }) => `This example has no real services, so ${service} was left as it is.`,
});

/** The agent behind both chat examples. Its tool asks for approval. */
export async function restartAgent(): Promise<Harness> {
  const { model, label } = await chooseModel(({ step, results }) =>
    step % 2 ? results.at(-1) : { call: 'restart', input: { service: 'search' } },
  );
  console.log(`Model: ${label}`);
  return createHarness({
    model,
    instructions: 'You help a team run its services. Be brief.',
    tools: { restart },
    plugins: [planning()],
    store: sqliteStore(process.env.BOT_DB ?? 'bot.db'),
  });
}
