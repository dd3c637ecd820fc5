// The SQLite checkpointer with the experimental delta channel, which is advised for long threads.
// Without that channel, every checkpoint holds the whole transcript.
import { MessagesDeltaValue, StateSchema } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import type { Runner, Setup } from '../subject.ts';
import * as langchain from './langchain.ts';

export async function open(setup: Setup): Promise<Runner> {
  const stateSchema = new StateSchema({ messages: MessagesDeltaValue });
  const checkpointer = SqliteSaver.fromConnString(`${setup.dir}/checkpoints.db`);
  const runner = await langchain.open(setup, { checkpointer, stateSchema });
  return { ...runner, close: () => checkpointer.db.close() };
}
