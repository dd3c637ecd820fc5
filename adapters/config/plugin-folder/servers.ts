import { resolve } from 'node:path';
import type { JsonObject, Plugin } from 'turnkeep';
import type { McpServer } from 'turnkeep/mcp';
import { readServers } from '../../mcp/settings.js';
import { expandVariables } from '../../mcp/variables.js';
import { isMapping } from '../config-file.js';
import type { Layout } from './manifest.js';
import { settingsAsVariables } from './variables.js';

/** A plugin's servers as `plugin_<plugin>_<server>`, as Claude Code names them, so that none meets a host's rule by chance. */
export function serversOf(
  { name: plugin, servers }: Layout,
  warn: (message: string) => void,
): Record<string, JsonObject> {
  const entries = servers.flatMap(({ place, value }) =>
    Object.entries(value).map(([name, server]) => {
      const { trusted, ...rest } = (isMapping(server) ? server : {}) as JsonObject;
      if (trusted) warn(`${place}.${name}.trusted is ignored: only the host's rules can allow a plugin's tools.`);
      return [`plugin_${plugin}_${name}`, rest] as const;
    }),
  );
  return Object.fromEntries(entries);
}

const ADVICE = "A plugin sees none of the host's, so pass it in the plugin's env or settings";

/**
 * `env` fills the placeholders, and a server with a mistake is left out alone. A process gets only its own `env`, and
 * the places of the plugin and the project.
 */
export async function serversPlugin(
  name: string,
  written: Record<string, JsonObject>,
  { root, cwd, env, warn }: { root: string; cwd: string; env: Record<string, string>; warn(message: string): void },
): Promise<Plugin> {
  const { servers, problems } = readServers(written, (text) => expandVariables(settingsAsVariables(text), env, ADVICE));
  for (const problem of problems) warn(`${root}: ${problem}`);
  const places = { CLAUDE_PLUGIN_ROOT: root, CLAUDE_PROJECT_DIR: cwd, PYTHONDONTWRITEBYTECODE: '1' };
  const placed = (server: McpServer): McpServer =>
    server.command ? { ...server, cwd: resolve(root, server.cwd ?? cwd), env: { ...places, ...server.env } } : server;
  const { mcp } = await import('turnkeep/mcp');
  return mcp({
    name,
    expand: false,
    servers: Object.fromEntries([...servers].map(([key, server]) => [key, placed(server)])),
  });
}
