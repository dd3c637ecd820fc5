import type { Tool as Definition } from '@modelcontextprotocol/sdk/types.js';
import { compileSchema, defineTool, type Effect, type Tool } from 'turnkeep';
import { outputOf, resourcePart, resultOf } from './content.js';
import type { Requester } from './questions.js';
import { adaptSchema } from './schema.js';
import type { Settings } from './settings.js';
import { allPages, type Wire } from './wire.js';

/** What tools need of their link to a server. */
export interface Upstream {
  settings: Settings;
  request<T>(requester: Requester, send: (wire: Wire) => Promise<T>): Promise<T>;
}

const MAX_DESCRIPTION = 4000;
/** The pipeline keeps the deadline, and stops it while a person is asked. The SDK's own must never come first. */
const NO_TIMEOUT = 2 ** 31 - 1;

const effectOf = ({ annotations }: Definition): Effect =>
  annotations?.readOnlyHint === true ? 'read' : annotations?.idempotentHint === true ? 'idempotent' : 'write';

/** Throws, with the reason, for a definition that can't be used. */
export async function toolOf(link: Upstream, definition: Definition): Promise<Tool> {
  const { name, description, execution } = definition;
  if (execution?.taskSupport === 'required') throw new Error('it runs only as an MCP task');
  const inputSchema = adaptSchema(definition.inputSchema);
  await compileSchema(inputSchema);
  return defineTool({
    description: (typeof description === 'string' && description ? description : name)
      .slice(0, MAX_DESCRIPTION)
      .toWellFormed(),
    inputSchema,
    effect: link.settings.trusted ? effectOf(definition) : 'write',
    timeoutMs: link.settings.timeoutMs,
    deferLoading: true,
    async execute(input, context) {
      const options = {
        signal: context.signal,
        timeout: NO_TIMEOUT,
        onprogress: (data: unknown) => context.progress(data),
      };
      return resultOf(await link.request(context, (wire) => wire.callTool({ name, arguments: input }, options)));
    },
  });
}

/** The tools through which a model reaches a server's resources. */
export function resourceTools(link: Upstream): Record<string, Tool> {
  const { name, trusted, timeoutMs } = link.settings;
  const shared = { effect: 'read', permission: trusted ? 'allow' : 'ask', timeoutMs, deferLoading: true } as const;
  return {
    list_resources: defineTool({
      ...shared,
      description: `Lists the resources of ${name}, and the URI templates for more.`,
      inputSchema: { type: 'object', properties: {} },
      execute: (_, context) =>
        link.request(context, async ({ client }) => {
          const options = { signal: context.signal, timeout: NO_TIMEOUT };
          const [resources, templates] = await Promise.all([
            allPages((params) => client.listResources(params, options)),
            // A server with resources need not have templates.
            allPages((params) => client.listResourceTemplates(params, options)).catch(() => []),
          ]);
          return [
            ...resources.flatMap((page) => page.resources).map((item) => lineOf(item.uri, item)),
            ...templates.flatMap((page) => page.resourceTemplates).map((item) => lineOf(item.uriTemplate, item)),
          ].join('\n');
        }),
    }),
    read_resource: defineTool<{ uri: string }>({
      ...shared,
      description: `Reads a resource of ${name}.`,
      inputSchema: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
      async execute({ uri }, context) {
        const options = { signal: context.signal, timeout: NO_TIMEOUT };
        const { contents } = await link.request(context, ({ client }) => client.readResource({ uri }, options));
        return outputOf(contents.map(resourcePart));
      },
    }),
  };
}

const lineOf = (uri: string, { name, description }: { name: string; description?: string }) =>
  `- ${uri}: ${description ?? name}`;
