import { resolve } from 'node:path';
import { checkOptions, shapes, type JsonObject, type Plugin } from 'turnkeep';
import type { McpServer } from 'turnkeep/mcp';
import type { Layout } from './manifest.js';
import { fillVariables } from './variables.js';

/** A plugin's servers as `plugin_<plugin>_<server>`, as Claude Code names them, so that none meets a host's rule by chance. */
export function serversOf(
  { name: plugin, servers }: Layout,
  warn: (message: string) => void,
): Record<string, JsonObject> {
  const entries = servers.flatMap(({ place, value }) =>
    Object.entries(value).map(([name, server]) => {
      checkOptions(server, shapes.map(shapes.any), `${place}.${name}`);
      const { trusted, ...rest } = server as JsonObject;
      if (trusted) warn(`${place}.${name}.trusted is ignored: only the host's rules can allow a plugin's tools.`);
      return [`plugin_${plugin}_${name}`, rest] as const;
    }),
  );
  return Object.fromEntries(entries);
}

/** `env` fills the placeholders. A process gets only its own `env`, and the places of the plugin and the project. */
export async function serversPlugin(
  name: string,
  written: Record<string, JsonObject>,
  { root, cwd, env }: { root: string; cwd: string; env: Record<string, string> },
): Promise<Plugin> {
  const places = { CLAUDE_PLUGIN_ROOT: root, CLAUDE_PROJECT_DIR: cwd, PYTHONDONTWRITEBYTECODE: '1' };
  const servers = Object.entries(written)
    .filter(([, { disabled }]) => disabled !== true)
    .map(([key, given]) => {
      const server = fillVariables(given, env, `${root}: the MCP server ${key}`);
      if (!server.command) return [key, server];
      const { cwd: own = cwd, env: variables = {} } = server;
      checkOptions(variables, shapes.map(shapes.any), `${root}: ${key}.env`);
      return [
        key,
        {
          ...server,
          cwd: typeof own === 'string' ? resolve(root, own) : own,
          env: { ...places, ...(variables as JsonObject) },
        },
      ];
    });
  const { mcp } = await import('turnkeep/mcp');
  return mcp({ name, servers: Object.fromEntries(servers) as Record<string, McpServer> });
}
