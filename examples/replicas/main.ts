/** A front end that only submits, and two replicas that run the turn. Needs DATABASE_URL. */

import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { openAgent } from './agent.ts';

const MESSAGE = 'Please fulfil order A-1001.';

const { harness, label } = await openAgent();
const session = harness.session(randomUUID());
console.log(`Model: ${label}`);

const replicas = ['A', 'B'].map((name) =>
  fork(join(import.meta.dirname, 'replica.ts'), [name]).on('exit', (code, signal) => {
    if (signal === 'SIGKILL')
      console.log(`\n3. Replica ${name} was killed in mid-turn. Once its lease lapses, the other takes over, unasked.`);
    // A replica that failed has said why, and the answer may never come.
    else if (code) void harness.close();
  }),
);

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
