import type { OAuthClientProvider } from '@modelcontextprotocol/sdk/client/auth.js';
import { checkOptions, messageOf, type Scope } from 'turnkeep';
import { prefixOf } from './names.js';
import { serverShape, type McpServer } from './options.js';

/** A server's settings for one caller. */
export interface Settings extends Omit<McpServer, 'env' | 'headers' | 'authProvider'> {
  name: string;
  env?: Record<string, string>;
  headers?: Record<string, string>;
  authProvider?: () => Promise<OAuthClientProvider>;
}

/** The servers that can be used, with `expand` applied to their text, and what is wrong with each of the rest. */
export function readServers(
  given: Record<string, unknown>,
  expand: (text: string) => string = (text) => text,
): { servers: Map<string, McpServer>; problems: string[] } {
  const servers = new Map<string, McpServer>();
  const problems: string[] = [];
  for (const [name, server] of Object.entries(given as Record<string, McpServer>)) {
    try {
      if (server?.disabled === true) continue;
      checkOptions(server, serverShape, `servers.${name}`);
      const twin = [...servers.keys()].find((other) => prefixOf(other) === prefixOf(name));
      if (twin !== undefined) throw new Error(`its tools would have the same names as those of "${twin}". Rename one.`);
      servers.set(name, checkTransport(expandServer(server, expand)));
    } catch (error) {
      problems.push(`The MCP server "${name}" is disabled: ${messageOf(error)}`);
    }
  }
  return { servers, problems };
}

function expandServer(server: McpServer, expand: (text: string) => string): McpServer {
  const expandValues = (values: McpServer['env']) =>
    typeof values === 'object'
      ? Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value && expand(value)]))
      : values;
  try {
    return {
      ...server,
      command: server.command && expand(server.command),
      args: server.args?.map(expand),
      cwd: server.cwd && expand(server.cwd),
      url: server.url && expand(server.url),
      env: expandValues(server.env),
      headers: expandValues(server.headers),
    };
  } catch (cause) {
    throw new Error(`it ${messageOf(cause)}`, { cause });
  }
}

/** Throws unless the settings make up one way to reach the server. */
export function checkTransport(server: McpServer): McpServer {
  const { type, command, url, client } = server;
  if ([command, url, client].filter(Boolean).length !== 1)
    throw new Error('it needs exactly one of "command", "url" and "client".');
  const needed = type === 'stdio' ? 'command' : 'url';
  if (type && !server[needed]) throw new Error(`the type "${type}" needs a "${needed}".`);
  if (!url && (server.headers ?? server.authProvider)) throw new Error('"headers" and "authProvider" need a "url".');
  if (url && !(/^https?:\/\//i.test(url) && URL.canParse(url)))
    throw new Error('"url" must be a URL that starts with http:// or https://.');
  return server;
}

const identities = new WeakMap<object, number>();
let count = 0;

function identityOf(value: object | undefined): number | undefined {
  if (value && !identities.has(value)) identities.set(value, ++count);
  return value && identities.get(value);
}

/** The caller's settings, and a key that is the same for all who may use one connection. */
export async function settingsFor(
  name: string,
  server: McpServer,
  { session, actor }: Scope,
): Promise<{ key: string; settings: Settings }> {
  const caller = { tenant: session.tenant, actor };
  const { authProvider, client, share, ...rest } = server;
  const [env, headers] = await Promise.all(
    [server.env, server.headers].map(async (values) => (typeof values === 'function' ? values(caller) : values)),
  );
  checkOptions({ env, headers }, serverShape, `servers.${name}`);
  const plain = { ...rest, name, env, headers };
  const personal = share === 'actor' || share === 'session' || typeof authProvider === 'function';
  const users = [session.tenant, personal && actor?.id, share === 'session' && session.id];
  return {
    key: JSON.stringify([plain, client ? identityOf(client) : users, identityOf(authProvider)]),
    settings: {
      ...plain,
      client,
      authProvider:
        authProvider && (async () => (typeof authProvider === 'function' ? authProvider(caller) : authProvider)),
    },
  };
}
