import { checkOptions, HarnessError, shapes, type Plugin, type Scope } from 'turnkeep';
import { partOf } from './content.js';
import type { Link } from './link.js';
import { allPages } from './wire.js';

/** An item of the `mcp.prompts` command's result. */
export interface McpPrompt {
  server: string;
  name: string;
  description?: string;
  arguments?: { name: string; description?: string; required?: boolean }[];
}

/** An item of the `mcp.prompt` command's result: an AI SDK message. */
export interface McpPromptMessage {
  role: 'user' | 'assistant';
  content: ({ type: 'text'; text: string } | { type: 'file'; data: string; mediaType: string })[];
}

const requestShape = shapes.object(
  { server: shapes.string, name: shapes.string, arguments: shapes.map(shapes.string) },
  'server',
  'name',
);

export function promptCommands(linksOf: (scope: Scope) => Promise<Link[]>): Plugin['commands'] {
  return {
    async prompts(_, scope): Promise<McpPrompt[]> {
      const links = (await linksOf(scope)).filter(({ problem }) => !problem);
      const lists = await Promise.allSettled(links.map((link) => promptsOf(link, scope)));
      return lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
    },
    async prompt(
      input: { server: string; name: string; arguments?: Record<string, string> },
      scope,
    ): Promise<McpPromptMessage[]> {
      checkOptions(input, requestShape, 'prompt');
      const { server, ...params } = input;
      const link = (await linksOf(scope)).find(({ settings }) => settings.name === server);
      if (!link) throw new HarnessError('not_found', `There is no usable MCP server "${server}".`);
      const { messages } = await link.request(scope, ({ client }) => client.getPrompt(params));
      return messages.map(({ role, content }) => ({ role, content: [partOf(content)] }));
    },
  };
}

async function promptsOf(link: Link, scope: Scope): Promise<McpPrompt[]> {
  const pages = await link.request(scope, async ({ client }) =>
    client.getServerCapabilities()?.prompts ? allPages((params) => client.listPrompts(params)) : [],
  );
  return pages.flatMap(({ prompts }) => prompts).map((prompt) => ({ ...prompt, server: link.settings.name }));
}
