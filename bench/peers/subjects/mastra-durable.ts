// Crash recovery on, with a fixed Memory and savePerStep, which Mastra's docs advise for small checkpoints.
import { setTimeout as sleep } from 'node:timers/promises';
import { createDurableAgent } from '@mastra/core/agent/durable';
import { Mastra } from '@mastra/core/mastra';
import { LibSQLStore } from '@mastra/libsql';
import { Memory } from '@mastra/memory';
import { MAX_STEPS as maxSteps, type Runner, type Setup } from '../subject.ts';
import { createAgent, drain } from './mastra.ts';

export async function open(setup: Setup): Promise<Runner> {
  const storage = new LibSQLStore({ id: 'bench', url: `file:${setup.dir}/mastra.db` });
  const agent = createDurableAgent({ agent: await createAgent(setup, new Memory()), maxSteps });
  const mastra = new Mastra({ agents: { agent }, storage, logger: false, recovery: { durableAgents: 'auto' } });
  return {
    async turn({ session, text, id, onText }) {
      const memory = { thread: session, resource: session };
      const input = [{ id, role: 'user' as const, content: text }];
      // The durable agent reads savePerStep, though its types leave it out.
      const options = { maxSteps, memory, savePerStep: true, runId: id };
      const { output, cleanup } = await agent.stream(input, options);
      return drain(output, onText).finally(cleanup);
    },
    async recover({ id, onText }) {
      for (;;) {
        try {
          return await drain((await agent.recover(id!)).output, onText);
        } catch (error) {
          if ((error as { id?: string }).id !== 'DURABLE_AGENT_RUN_ACTIVE') throw error;
          await sleep(250); // the dead process's claim has yet to lapse
        }
      }
    },
    close: () => mastra.shutdown(),
  };
}
