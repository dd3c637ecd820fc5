import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { CallToolRequest, CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { McpClient } from './options.js';

export type Page = { nextCursor?: string };

/** A connected client, with what differs between its kinds evened out. */
export interface Wire {
  client: Pick<
    Client,
    'getServerCapabilities' | 'listResources' | 'listResourceTemplates' | 'readResource' | 'listPrompts' | 'getPrompt'
  >;
  listTools(params: { cursor?: string }): Promise<Page & { tools?: unknown }>;
  callTool(params: CallToolRequest['params'], options: RequestOptions): Promise<CallToolResult>;
  /** What a failed request says of its work: `refused` and `expired` ones never ran, and a `lost` one may have. */
  classify(error: unknown): 'refused' | 'expired' | 'lost';
  close(): Promise<void>;
}

const CONNECTION_CLOSED = -32000;
const TIMED_OUT = -32001;
const MAX_PAGES = 1000;

/** Whether this is the server's own JSON-RPC error. */
export function isAnswer(error: unknown): boolean {
  const { code, message = '' } = (error ?? {}) as { code?: unknown; message?: string };
  // Servers use the SDK's code for a closed connection as a general one.
  if (code === CONNECTION_CLOSED) return !message.endsWith('Connection closed');
  return typeof code === 'number' && code < -1 && code !== TIMED_OUT;
}

/** The wire of a client that the host owns. */
export function borrow(given: McpClient): Wire {
  const client = given as Client;
  // The second generation dropped the schema argument of callTool.
  const secondGeneration = 'getProtocolEra' in given;
  return {
    client,
    listTools: (params) => client.listTools(params.cursor ? params : undefined),
    callTool: (params, options) =>
      (secondGeneration
        ? given.callTool(params as never, options as never)
        : client.callTool(params, undefined, options)) as Promise<CallToolResult>,
    classify: (error) => (isAnswer(error) ? 'refused' : 'lost'),
    close: () => Promise.resolve(),
  };
}

/** Every page of a list. A cursor that comes round again ends it. */
export async function allPages<P extends Page>(read: (params: { cursor?: string }) => Promise<P>): Promise<P[]> {
  const pages = [await read({})];
  const seen = new Set<string>();
  for (let cursor; (cursor = pages.at(-1)!.nextCursor) && !seen.has(cursor); seen.add(cursor)) {
    if (pages.length >= MAX_PAGES) throw new Error(`its list has more than ${MAX_PAGES} pages.`);
    pages.push(await read({ cursor }));
  }
  return pages;
}
