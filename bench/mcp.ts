/** The cost of an MCP call over the bare client's, and of a step with 500 tools beside one with 10. */

import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { createHarness, type HarnessOptions } from 'turnkeep';
import { mcp, type McpServer } from 'turnkeep/mcp';
import { fakeModel } from 'turnkeep/testing';
import { medianTimes } from './support/timing.ts';

const STEPS = 20;
const ROUNDS = 60;
const WARM_UP = 15;

function server(extraTools: number): { command: string; args: string[]; env: Record<string, string> } {
  const tools = Array.from({ length: extraTools }, (_, index) => ({
    name: `get_record_${index}`,
    description: `Gets a record of kind ${index} from the archive, by its id.`,
    inputSchema: { type: 'object', properties: { id: { type: 'string' } } },
  }));
  const args = [join(import.meta.dirname, '../test/mcp/odd-server.js')];
  return { command: process.execPath, args, env: { TOOLS: JSON.stringify(tools) } };
}

const closers: (() => Promise<void>)[] = [];

/** A turn of `STEPS` calls, in a new session. */
function turnWith(settings: McpServer): () => Promise<unknown> {
  const model = fakeModel(({ step }) =>
    step < STEPS ? { call: 'mcp__s__get_record_0', input: { id: `${step}` } } : 'done',
  );
  const options: HarnessOptions = {
    model,
    plugins: [mcp({ servers: { s: settings } })],
    permissions: { mode: 'trust' },
  };
  const harness = createHarness(options);
  harness.on('tool.ended', ({ status }) => {
    if (status !== 'ok') failures++;
  });
  closers.push(() => harness.close());
  let count = 0;
  return async () => {
    await harness.session(`s${count++}`).run('go');
    model.requests.length = 0;
  };
}

let failures = 0;
const client = new Client({ name: 'bench', version: '1' });
await client.connect(new StdioClientTransport(server(1)));
closers.push(() => client.close());

// The server has nine tools of its own.
const cases = {
  async bare() {
    for (let step = 0; step < STEPS; step++)
      await client.callTool({ name: 'get_record_0', arguments: { id: `${step}` } });
  },
  ten: turnWith(server(1)),
  many: turnWith(server(491)),
};
const turnMs = await medianTimes(cases, { rounds: ROUNDS, warmUp: WARM_UP });
await Promise.all(closers.map((close) => close()));
if (failures) throw new Error(`${failures} calls failed.`);

const [bare, ten, many] = [turnMs.bare / STEPS, turnMs.ten / STEPS, turnMs.many / STEPS];
console.log(
  `bare call ${bare.toFixed(3)} ms; whole step with 10 tools ${ten.toFixed(3)} ms, with 500 ${many.toFixed(3)} ms`,
);
console.log(`a call, with its whole step, over the bare client: ${(ten - bare).toFixed(3)} ms (target: under 0.5)`);
console.log(`a step with 500 tools over one with 10: ${(many / ten).toFixed(2)}x (target: under 1.2)`);
