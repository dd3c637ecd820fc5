import { startWorker } from 'turnkeep/postgres';
import { openAgent } from './agent.ts';

const { harness } = await openAgent(process.argv[2] ?? 'A');
const worker = await startWorker(harness);
process.once('SIGTERM', () => worker.stop().then(() => process.exit()));

// Only for the demonstration: the replica that charges dies at once, and none outlives main.ts.
harness.on('tool.ended', ({ tool }) => tool === 'charge' && process.kill(process.pid, 'SIGKILL'));
process.once('disconnect', () => worker.stop());
