/** A front end that only submits, and two replicas that run the turn. Needs DATABASE_URL. */

import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { openAgent } from './agent.ts';

const MESSAGE = 'Please fulfil order A-1001.';

const { harness, label } = await openAgent();
const session = harness.session(randomUUID());
console.log(`Model: ${label}`);

const replicas = ['A', 'B'].map((name) => {
  const replica = fork(join(import.meta.dirname, 'replica.ts'), [name]);
  return replica.on('message', (tool) => {
    if (tool !== 'charge') return;
    console.log(`\n3. Replica ${name} gets SIGKILL in the middle of the turn. The other takes over, unasked.`);
    replica.kill('SIGKILL');
  });
});

try {
  console.log(`\n1. A message is delivered twice: "${MESSAGE}"`);
  await session.submit(MESSAGE, { id: 'message-1' });
  const receipt = await session.submit(MESSAGE, { id: 'message-1' });
  console.log(`   duplicate: ${receipt.duplicate}`);

  let turn = await receipt.result();
  while (turn.pending[0]) {
    console.log(`\n2. The front end approves ${turn.pending[0].tool}, since this is sample data.`);
    turn = await (await session.respond(turn.pending[0].id, { approve: true })).result();
  }
  console.log(`\nAgent: ${turn.text}`);
  await session.delete();
} finally {
  for (const replica of replicas) replica.kill('SIGTERM');
  await harness.close();
}
