import type { OAuthClientProvider } from '@modelcontextprotocol/sdk/client/auth.js';
import { shapes, type Actor, type Awaitable, type Shape } from 'turnkeep';

/** Whose credentials a server needs. */
export interface McpCaller {
  tenant: string;
  actor?: Actor;
}

/** A value, or a function that gives each caller's own. */
export type PerCaller<T> = T | ((caller: McpCaller) => Awaitable<T>);

/** A connected `Client` of `@modelcontextprotocol/sdk` 1 or `@modelcontextprotocol/client` 2. */
export interface McpClient {
  listTools(...args: never[]): Promise<unknown>;
  callTool(...args: never[]): Promise<unknown>;
  getServerCapabilities(): object | undefined;
}

/** An entry of `mcpServers` in `.mcp.json`. It has exactly one of `command`, `url` and `client`. */
export interface McpServer {
  /** Default: `stdio` for a command; for a URL, `http`, and `sse` if the server refuses that. */
  type?: 'stdio' | 'http' | 'streamable-http' | 'sse';
  command?: string;
  args?: string[];
  /** All that the process gets, besides `PATH`. */
  env?: PerCaller<Record<string, string>>;
  cwd?: string;
  url?: string;
  headers?: PerCaller<Record<string, string>>;
  /** A function gives each actor a connection of their own. */
  authProvider?: PerCaller<OAuthClientProvider>;
  /** The host connects it, handles its notifications and elicitations, and closes it. */
  client?: McpClient;
  /** Whether the server's read-only and idempotent hints count. Default: every tool is a write. */
  trusted?: boolean;
  /** Who uses one connection, where their settings match. Default: `tenant`. */
  share?: 'tenant' | 'actor' | 'session';
  /** The deadline of each call. Default: two minutes. */
  timeoutMs?: number;
  disabled?: boolean;
  /** A note for people. */
  description?: string;
}

/** The options of {@link mcp}. */
export interface McpOptions {
  /** By name. A server with a mistake in its settings is left out, with a warning. */
  servers: Record<string, McpServer>;
  /** The plugin's name, for a harness that has several. Default: `mcp`. */
  name?: string;
  /** Whether `${VAR}` in the servers is filled from `process.env`. Turn it off for values that are final. Default: `true`. */
  expand?: boolean;
  /** How long turns wait for a server's first connection. Its tools join when it is ready. Default: 10 seconds. */
  startupWaitMs?: number;
  /** A connection that is unused for this long closes, and opens again when needed. Default: 10 minutes. */
  idleMs?: number;
  /** Past this many connections, the least recently used idle ones close. Default: 100. */
  maxConnections?: number;
}

const strings = shapes.orFunction(shapes.map(shapes.string));

export const serverShape: Shape = shapes.object({
  type: shapes.oneOf('stdio', 'http', 'streamable-http', 'sse'),
  command: shapes.string,
  args: shapes.list(shapes.string),
  env: strings,
  cwd: shapes.string,
  url: shapes.string,
  headers: strings,
  authProvider: shapes.orFunction(shapes.orImplementation('tokens', { title: 'an OAuthClientProvider' })),
  client: shapes.orImplementation('callTool', { title: 'a connected MCP client' }),
  trusted: shapes.boolean,
  share: shapes.oneOf('tenant', 'actor', 'session'),
  timeoutMs: shapes.delay,
  disabled: shapes.boolean,
  description: shapes.string,
});

/** The shape of {@link McpOptions}. It lets a bad server pass, since that must not take the others with it. */
export const mcpShape: Shape = shapes.object(
  {
    servers: shapes.map({ ...serverShape, accepts: () => true }),
    name: shapes.string,
    expand: shapes.boolean,
    startupWaitMs: shapes.delay,
    idleMs: shapes.delay,
    maxConnections: shapes.count,
  },
  'servers',
);
