import { startWorkbench } from 'turnkeep/workbench';
import { onSignals, openAgent } from './agent.js';
import { EXIT, type Arguments } from './arguments.js';
import { distrust } from './headless.js';
import { visible } from './text.js';

/** Serves the workbench for this folder's agent, until a signal ends it. */
export async function web(args: Arguments): Promise<number> {
  const { harness, modelName } = await openAgent(args, distrust);
  harness.on('warning', ({ message }) => process.stderr.write(`Warning: ${visible(message)}\n`));
  const stopped = Promise.withResolvers<unknown>();
  const stopListening = onSignals(stopped.resolve);
  try {
    const workbench = await startWorkbench(harness, { port: args.port });
    // A store that is only being looked at may hold another agent's unfinished turns.
    if (args.store === undefined) await harness.recover();
    process.stdout.write(`Workbench: ${workbench.url}\n`);
    process.stderr.write(`The agent uses ${visible(modelName)}. Anyone with that link can run it. Ctrl-C stops.\n`);
    await stopped.promise;
    stopListening();
    await workbench.close();
    return EXIT.completed;
  } finally {
    stopListening();
    await harness.close();
  }
}
