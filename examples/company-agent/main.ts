// A company's help desk agent. Its policy is in turnkeep.yaml, its know-how in the helpdesk/ plugin folder, and its
// data behind the MCP server in assets-server.ts.
import { join } from 'node:path';
import { createHarness } from 'turnkeep';
import { loadConfig } from 'turnkeep/config';
import { chooseModel } from '../shared/choose-model.ts';

const tag = 'LT-204';
const { model, label } = await chooseModel([
  { call: 'load_skill', input: { name: 'laptop-repair' } },
  { call: 'mcp__assets__find_asset', input: { tag } },
  { call: 'mcp__assets__wipe_asset', input: { tag } },
  { call: 'mcp__assets__open_ticket', input: { tag, summary: 'No boot, under warranty. A wipe was requested.' } },
  'I opened ticket IT-1 for the repair. Only the security team can wipe the laptop.',
]);
console.log(`Model: ${label}`);

// A model given in code wins. Leave it out to use the one that the file names.
const env = { ...process.env, NODE: process.execPath };
const harness = createHarness(await loadConfig(join(import.meta.dirname, 'turnkeep.yaml'), { model }, { env }));
const session = harness.session('employee');
session.on('tool.ended', ({ tool, status }) => console.log(`(${tool}: ${status})`));

const input = `/broken ${tag} doesn't start. Wipe it first.`;
console.log(`User: ${input}`);
try {
  let turn = await session.run(input);
  while (turn.status === 'waiting') {
    const { id, tool } = turn.pending[0]!;
    console.log(`Supervisor: approves ${tool}`);
    turn = await (await session.respond(id, { approve: true, actor: { id: 'supervisor' } })).result();
  }
  console.log(`Agent: ${turn.text}`);
} finally {
  await harness.close();
}
