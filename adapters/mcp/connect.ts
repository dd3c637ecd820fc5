import { setTimeout as sleep } from 'node:timers/promises';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  ElicitRequestSchema,
  McpError,
  ResultSchema,
  ToolListChangedNotificationSchema,
  type CallToolResult,
  type ElicitRequestFormParams,
  type ElicitResult,
} from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from 'turnkeep';
import manifest from 'turnkeep/package.json' with { type: 'json' };
import { ProcessTransport } from './process-transport.js';
import type { Settings } from './settings.js';
import { isAnswer, type Wire } from './wire.js';

const CONNECT_TIMEOUT_MS = 60_000;
const GOODBYE_MS = 500;

export interface Listeners {
  /** Gives up an attempt to connect. */
  signal: AbortSignal;
  onToolsChanged: () => void;
  onQuestion: (params: ElicitRequestFormParams) => Promise<ElicitResult>;
  onClose: () => void;
}

const statusOf = (error: unknown) => (error instanceof StreamableHTTPError && error.code) || 0;

/** Connects over the transport that the settings name or imply. This module loads the SDK, so import it on first need. */
export async function connect(settings: Settings, listeners: Listeners): Promise<Wire> {
  if (settings.command) {
    const transport = new ProcessTransport(settings);
    return open(transport, listeners).catch((cause: unknown) => {
      throw new Error(`${messageOf(cause)}\n${transport.stderr}`.trim(), { cause });
    });
  }
  const url = new URL(settings.url!);
  const options = { requestInit: { headers: settings.headers }, authProvider: await settings.authProvider?.() };
  const overSse = () => open(new SSEClientTransport(url, options), listeners);
  if (settings.type === 'sse') return overSse();
  try {
    return await open(new StreamableHTTPClientTransport(url, options), listeners);
  } catch (error) {
    if (settings.type || ![400, 404, 405].includes(statusOf(error))) throw error;
    return overSse().catch(() => Promise.reject(error as Error));
  }
}

async function open(transport: Transport, { signal, onToolsChanged, onQuestion, onClose }: Listeners): Promise<Wire> {
  signal.throwIfAborted();
  const client = new Client(
    { name: 'turnkeep', version: manifest.version },
    { capabilities: { elicitation: { form: { applyDefaults: true } } } },
  );
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => onQuestion(params as ElicitRequestFormParams));
  client.setNotificationHandler(ToolListChangedNotificationSchema, onToolsChanged);

  const { promise: abandoned, reject } = Promise.withResolvers<never>();
  const giveUp = () => reject(new Error(signal.aborted ? 'it was closed.' : `no answer in ${CONNECT_TIMEOUT_MS} ms.`));
  const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
  signal.addEventListener('abort', giveUp);
  try {
    await Promise.race([client.connect(transport), abandoned]);
  } catch (error) {
    await transport.close();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
  client.onclose = onClose;
  if (!(transport instanceof ProcessTransport)) watchStreams(client);

  return {
    client,
    // The SDK's listTools rejects the whole list for one odd tool.
    listTools: (params) =>
      client.request({ method: 'tools/list', params }, ResultSchema) as ReturnType<Wire['listTools']>,
    callTool: (params, options) => client.callTool(params, undefined, options) as Promise<CallToolResult>,
    classify(error) {
      const status = statusOf(error);
      // The protocol says 404 for an unknown session, and the reference server says 400.
      if (transport.sessionId && (status === 404 || status === 400)) return 'expired';
      return isAnswer(error) || isRefusal(error) ? 'refused' : 'lost';
    },
    async close() {
      if (transport instanceof StreamableHTTPClientTransport)
        await Promise.race([
          transport.terminateSession().catch(() => {}),
          sleep(GOODBYE_MS, undefined, { ref: false }),
        ]);
      await transport.close();
    },
  };
}

const isRefusal = (error: unknown) =>
  error instanceof UnauthorizedError ||
  (statusOf(error) >= 400 && statusOf(error) < 500) ||
  (error as { cause?: { code?: string } } | undefined)?.cause?.code === 'ECONNREFUSED';

/** The SDK leaves calls pending when an HTTP stream breaks. Closing the client fails them, if the server has gone. */
function watchStreams(client: Client): void {
  let checking = false;
  client.onerror = (error) => {
    if (error instanceof SseError) return void client.close();
    if (checking || isRefusal(error)) return;
    checking = true;
    void client
      .ping()
      .catch((failure: unknown) => (failure instanceof McpError ? undefined : client.close()))
      .finally(() => (checking = false));
  };
}
