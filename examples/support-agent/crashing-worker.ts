// Approves a request, and is killed at the worst moment: the refund is paid, and its result is not yet stored.
import { openAgent } from './agent.ts';

const [folder, requestId] = process.argv.slice(2) as [string, string];
const { harness, session } = await openAgent(folder, {
  afterTool({ tool }) {
    if (tool === 'refund') process.kill(process.pid, 'SIGKILL');
  },
});
const receipt = await session.respond(requestId, { approve: true, actor: { id: 'supervisor' } });
await receipt.result();
await harness.close();
