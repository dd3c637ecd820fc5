import { resolve } from 'node:path';
import { shapes, type Shape } from 'turnkeep';
import type { McpServer } from 'turnkeep/mcp';
import { variablesIn } from './values.js';

const LIVE_OBJECTS = ['client', 'authProvider'];

/** `mcp` lets a misspelt server pass and warns later. In a config file, that is a mistake like any other. */
export function serversShape(mcpShape: Shape): Shape {
  const fields = Object.entries(mcpShape.properties!.servers!.additionalProperties!.properties!);
  return shapes.map(shapes.object(Object.fromEntries(fields.filter(([key]) => !LIVE_OBJECTS.includes(key)))));
}

/** A server whose variables are expanded, in a form that `mcp` won't expand a second time. */
export function settledServer(name: string, server: McpServer, dir: string): McpServer {
  const { command, args, url, cwd, env, headers } = server;
  if (variablesIn([command, args, url, cwd]).length)
    throw new Error(`The server "${name}" has a literal \${...} outside env and headers. Move that value there.`);
  return {
    ...server,
    ...(command && { cwd: resolve(dir, cwd ?? '.') }),
    ...(typeof env === 'object' && { env: () => env }),
    ...(typeof headers === 'object' && { headers: () => headers }),
  };
}
