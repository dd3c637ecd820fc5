/**
 * The tools, resources and prompts of MCP servers.
 * @packageDocumentation
 */

export { mcp } from './plugin.js';
export {
  mcpShape,
  type McpCaller,
  type McpClient,
  type McpOptions,
  type McpServer,
  type PerCaller,
} from './options.js';
export type { McpPrompt, McpPromptMessage } from './prompts.js';
