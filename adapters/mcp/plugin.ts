import {
  checkOptions,
  createToolRegistry,
  definePlugin,
  messageOf,
  type Plugin,
  type Scope,
  type Tools,
} from 'turnkeep';
import type { Link } from './link.js';
import { mcpShape, type McpOptions } from './options.js';
import { Pool } from './pool.js';
import { promptCommands } from './prompts.js';
import { readServers, settingsFor } from './settings.js';
import { expandVariables } from './variables.js';

/** Gives a harness the tools, resources and prompts of MCP servers. Nothing connects until a turn needs it. */
export function mcp(options: McpOptions): Plugin {
  checkOptions(options, mcpShape, 'mcp');
  const { name = 'mcp', expand = true, startupWaitMs = 10_000, idleMs = 600_000, maxConnections = 100 } = options;
  const { servers, problems } = readServers(
    options.servers,
    expand ? (text) => expandVariables(text, process.env) : undefined,
  );

  async function linksOf(scope: Scope): Promise<Link[]> {
    const pool = scope.resource(`mcp ${maxConnections} ${idleMs}`, () => new Pool(maxConnections, idleMs));
    for (const problem of problems) scope.warn(problem);
    const links = await Promise.all(
      [...servers].map(async ([server, given]) => {
        const warn = (cause: string) => scope.warn(`The MCP server "${server}" is unavailable: ${cause}`);
        try {
          const { key, settings } = await settingsFor(server, given, scope);
          const link = pool.link(key, settings);
          await link.prepare(startupWaitMs);
          if (link.problem) warn(link.problem);
          return [link];
        } catch (error) {
          warn(messageOf(error));
          return [];
        }
      }),
    );
    return links.flat();
  }

  let latest: Merged = { parts: [], tools: {} };
  return definePlugin({
    name,
    async tools(scope) {
      const links = await linksOf(scope);
      let merged = latest;
      const list = () => {
        for (const { catalogue } of links) {
          for (const notice of catalogue.notices) scope.warn(notice);
          catalogue.notices.clear();
        }
        return (latest = merged = merge(links, merged)).tools;
      };
      // The core only lists a plugin's registry.
      return { ...createToolRegistry(), list };
    },
    commands: promptCommands(linksOf),
  });
}

interface Merged {
  parts: Tools[];
  tools: Tools;
}

function merge(links: Link[], previous: Merged): Merged {
  const parts = links.map(({ catalogue }) => catalogue.tools);
  if (parts.length === previous.parts.length && parts.every((part, index) => part === previous.parts[index]))
    return previous;
  return { parts, tools: Object.fromEntries(parts.flatMap((part) => Object.entries(part))) };
}
