// An agent behind HTTP, and a client that approves a refund. In a real app, the client is in a browser.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createHarness, defineTool } from 'turnkeep';
import { createClient } from 'turnkeep/client';
import { createHandler, toNodeListener } from 'turnkeep/http';
import { z } from 'zod';
import { chooseModel } from '../shared/choose-model.ts';

const { model, label } = await chooseModel([{ call: 'refund', input: { order: 'A-17' } }, 'Order A-17 is refunded.']);
console.log(`Model: ${label}`);

const refund = defineTool({
  description: 'Refunds an order.',
  inputSchema: z.object({ order: z.string() }),
  execute: ({ order }, { actor }) => `Refunded ${order} for ${actor?.id}.`,
});
const harness = createHarness({ model, tools: { refund } });

const token = `Bearer ${randomUUID()}`;
const users = new Map([[token, { tenant: 'shop', actor: { id: 'customer-1' } }]]);
const handler = createHandler(harness, { authorize: ({ headers }) => users.get(headers.get('authorization') ?? '') });
const server = createServer(toNodeListener(handler)).listen(0, '127.0.0.1');
await once(server, 'listening');

const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const client = createClient({ url, headers: { authorization: token } });
const session = client.session('support');

let turn = await session.run('Please refund order A-17.');
while (turn.pending[0]) {
  const { id, tool, input } = turn.pending[0];
  console.log(`Approving ${tool} ${JSON.stringify(input)}`);
  turn = await (await session.respond(id, { approve: true })).result();
}
for (const item of (await session.items()).items) {
  if (item.kind === 'call') console.log(`${item.tool}: ${item.output}`);
  else if ('text' in item) console.log(`${item.kind}: ${item.text}`);
}

client.close();
server.close();
await harness.close();
