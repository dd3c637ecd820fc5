import { startWorker } from 'turnkeep/postgres';
import { openAgent } from './agent.ts';

const { harness } = await openAgent(process.argv[2] ?? 'A');
const worker = await startWorker(harness);
process.once('SIGTERM', () => worker.stop().then(() => process.exit()));

// Only for the demonstration: main.ts learns whom to kill, and leaves no replica behind.
harness.on('tool.ended', ({ tool }) => process.send?.(tool));
process.once('disconnect', () => worker.stop());
