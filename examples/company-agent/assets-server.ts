// The company's asset register, as an MCP server on stdio.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const assets = new Map([['LT-204', { kind: 'laptop', underWarranty: true, wiped: false }]]);
const tickets: { tag: string; summary: string }[] = [];

const reply = (text: string) => ({ content: [{ type: 'text' as const, text }] });
function find(tag: string) {
  const asset = assets.get(tag);
  if (!asset) throw new Error(`There is no asset ${tag}.`);
  return asset;
}

const server = new McpServer({ name: 'assets', version: '1.0.0' });
const tag = z.string().describe('The asset tag, such as LT-100.');

server.registerTool('find_asset', { description: 'Looks up a device.', inputSchema: { tag } }, (input) =>
  reply(JSON.stringify(find(input.tag))),
);
server.registerTool(
  'open_ticket',
  { description: 'Opens a repair ticket.', inputSchema: { tag, summary: z.string() } },
  (input) => {
    find(input.tag);
    return reply(`Opened ticket IT-${tickets.push(input)}.`);
  },
);
server.registerTool('wipe_asset', { description: 'Erases a device.', inputSchema: { tag } }, (input) => {
  find(input.tag).wiped = true;
  return reply('Wiped.');
});

await server.connect(new StdioServerTransport());
