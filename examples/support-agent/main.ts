import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import type { PendingRequest } from 'turnkeep';
import { openAgent } from './agent.ts';

const MESSAGE = 'The kettle of order A-1001 arrived broken. Please refund it in full.';

const folder = mkdtempSync(join(tmpdir(), 'turnkeep-support-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

const { harness, session, shop, label } = await openAgent(folder);
try {
  console.log(`Model: ${label}`);

  console.log(`\n1. A message arrives: "${MESSAGE}"`);
  let turn = await session.run(MESSAGE, { id: 'message-1' });

  console.log('\n2. The same message is delivered again.');
  const { duplicate } = await session.submit(MESSAGE, { id: 'message-1' });
  console.log(`   duplicate: ${duplicate}, so no second turn starts.`);

  const [first] = turn.pending;
  if (first) {
    console.log('\n3. The turn waits in the store for an approval.');
    if (await approves(first)) await crashWhileRefunding(first);
    else await session.respond(first.id, { approve: false });
    // The same id leads to the same turn, whichever process has run it.
    turn = await session.run(MESSAGE, { id: 'message-1' });
  }
  // A real model may ask for more.
  while (turn.pending[0]) {
    const request = turn.pending[0];
    const approve = process.stdin.isTTY === true && (await approves(request));
    turn = await (await session.respond(request.id, { approve })).result();
  }

  console.log(`\nAgent: ${turn.text}`);
  console.log(`Refunds in the shop's database: ${JSON.stringify(shop.prepare('select * from refunds').all())}`);
} finally {
  await harness.close();
  shop.close();
}

async function approves({ tool, input }: PendingRequest): Promise<boolean> {
  const question = `   Approve ${tool} ${JSON.stringify(input)}? [Y/n] `;
  if (!process.stdin.isTTY) {
    console.log(`${question}yes (there is no terminal to ask, and this is sample data)`);
    return true;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(question).catch(() => 'no');
  terminal.close();
  return /^(y|yes)?$/i.test(answer.trim());
}

async function crashWhileRefunding(request: PendingRequest): Promise<void> {
  console.log('\n4. A second process takes the approval, and is killed just after it pays.');
  const worker = spawn(process.execPath, [join(import.meta.dirname, 'crashing-worker.ts'), folder, request.id], {
    stdio: 'inherit',
  });
  const [code, signal] = await once(worker, 'exit');
  console.log(`   Process ${worker.pid} ended with ${signal ?? `code ${code}`}.`);

  console.log('\n5. This process recovers the turn. The refund does not run again.');
  await harness.recover();
}
