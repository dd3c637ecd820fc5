import type { Tool as Definition } from '@modelcontextprotocol/sdk/types.js';
import { messageOf, type Tool } from 'turnkeep';
import { aliasOf } from './names.js';
import { isNode } from './schema.js';
import { resourceTools, toolOf, type Upstream } from './tools.js';
import { allPages, type Wire } from './wire.js';

/** A server's tools. The list and each tool stay the same objects until they change, as the core caches by identity. */
export class Catalogue {
  tools: Record<string, Tool> = {};
  /** Warnings that no session has given yet. */
  readonly notices = new Set<string>();
  readonly #link: Upstream;
  /** By the text of their definitions. Those set aside have no tool. */
  #known = new Map<string, Tool | undefined>();
  #resourceTools: Record<string, Tool> | undefined;

  constructor(link: Upstream) {
    this.#link = link;
  }

  report(problem: string): void {
    this.notices.add(`The MCP server "${this.#link.settings.name}" ${problem}`);
  }

  async load(wire: Wire): Promise<void> {
    const server = this.#link.settings.name;
    const capabilities = wire.client.getServerCapabilities();
    if (!capabilities) throw new Error("its client isn't connected.");
    const pages = capabilities.tools ? await allPages((params) => wire.listTools(params)) : [];
    const tools: Record<string, Tool> = {};
    const known = new Map<string, Tool | undefined>();
    if (capabilities.resources) {
      this.#resourceTools ??= resourceTools(this.#link);
      for (const [name, tool] of Object.entries(this.#resourceTools)) tools[aliasOf(server, name)] = tool;
    }
    for (const definition of pages.flatMap((page) => page.tools ?? [])) {
      const text = JSON.stringify(definition);
      const tool = this.#known.has(text) ? this.#known.get(text) : await this.#convert(definition);
      known.set(text, tool);
      if (tool) tools[aliasOf(server, (definition as Definition).name)] = tool;
    }
    this.#known = known;
    const names = Object.keys(tools);
    if (names.length !== Object.keys(this.tools).length || names.some((name) => tools[name] !== this.tools[name]))
      this.tools = tools;
  }

  async #convert(definition: unknown): Promise<Tool | undefined> {
    const name = isNode(definition) && typeof definition.name === 'string' ? definition.name : '';
    try {
      if (!name) throw new Error('it has no name');
      return await toolOf(this.#link, definition as Definition);
    } catch (error) {
      this.report(`has a tool "${name}" that is set aside: ${messageOf(error)}.`);
      return undefined;
    }
  }
}
