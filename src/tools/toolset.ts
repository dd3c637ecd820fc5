import type { JSONSchema7, LanguageModelV4FunctionTool, LanguageModelV4ProviderTool } from '@ai-sdk/provider';
import { HarnessError, messageOf } from '../common/harness-error.js';
import { digest, toJson, type Awaitable } from '../common/json.js';
import { compileSchema, type CompiledSchema } from '../common/schema.js';
import { estimateTokens } from '../common/text.js';
import type { ToolTraits } from '../permissions/policy.js';
import { checkTools } from './registry.js';
import type { Tool, Tools } from './tool.js';

export type ToolSpec = LanguageModelV4FunctionTool | LanguageModelV4ProviderTool;

/** A tool with the fields that an AI SDK tool may add. */
export interface AnyTool extends Omit<Tool, 'execute' | 'description'> {
  description?: string | ((options: { context: unknown }) => string);
  execute?: Tool['execute'];
  type?: string;
  id?: `${string}.${string}`;
  args?: Record<string, unknown>;
  strict?: boolean;
  inputExamples?: LanguageModelV4FunctionTool['inputExamples'];
  providerOptions?: LanguageModelV4FunctionTool['providerOptions'];
  replay?: 'never' | 'safe';
  needsApproval?: boolean | ((input: unknown, options: object) => Awaitable<boolean>);
  toModelOutput?: (options: { toolCallId: string; input: unknown; output: unknown }) => unknown;
}

/** A tool with its schemas converted. */
export interface ReadyTool extends ToolTraits {
  name: string;
  /** The plugin whose state and values it uses. */
  plugin: string;
  tool: AnyTool;
  input: CompiledSchema;
  spec: ToolSpec;
  digest: string;
  tokens: number;
}

/** Tools from one plugin, or from the host. */
export interface ToolSource {
  plugin: string;
  tools: Readonly<Tools>;
}

const readied = new WeakMap<object, ReadyTool>();

/** The tools of all sources, sorted by name so that their order never changes a cached prompt. */
export async function readyTools(sources: ToolSource[], context: unknown): Promise<Map<string, ReadyTool>> {
  const all: ReadyTool[] = [];
  for (const { plugin, tools } of sources) {
    for (const [name, tool] of Object.entries(tools)) {
      const known = readied.get(tool);
      all.push(
        known?.name === name && known.plugin === plugin ? known : await ready(name, plugin, tool as AnyTool, context),
      );
    }
  }
  const byName = new Map<string, ReadyTool>();
  for (const tool of all.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const other = byName.get(tool.name);
    if (other)
      throw new HarnessError(
        'invalid_options',
        `Both ${other.plugin} and ${tool.plugin} have a tool named ${tool.name}. Rename one.`,
      );
    byName.set(tool.name, tool);
  }
  return byName;
}

export const traitsOf = (tool: Tools[string]): ToolTraits => {
  const { targets, prepare, matches } = tool as AnyTool;
  return { hasTargets: !!(targets ?? prepare), matches };
};

async function ready(name: string, plugin: string, tool: AnyTool, context: unknown): Promise<ReadyTool> {
  checkTools({ [name]: tool });
  const input = await compileSchema(tool.inputSchema).catch((error: unknown) => {
    throw new HarnessError('invalid_options', `The inputSchema of ${name} can't be used: ${messageOf(error)}`, {
      cause: error,
    });
  });
  const { type, id, args, description, strict, inputExamples, providerOptions } = tool;
  const spec = toJson<ToolSpec>(
    type === 'provider'
      ? { type, name, id, args }
      : {
          type: 'function',
          name,
          description: typeof description === 'function' ? description({ context }) : description,
          inputSchema: { type: 'object', ...input.json } as JSONSchema7,
          ...{ strict, inputExamples, providerOptions },
        },
  );
  if (spec.type === 'function' && spec.inputSchema.type !== 'object') {
    throw new HarnessError(
      'invalid_options',
      `The inputSchema of ${name} must describe an object, since providers accept nothing else.`,
    );
  }
  const text = JSON.stringify(spec);
  const result = {
    name,
    plugin,
    tool,
    input,
    spec,
    digest: digest(text),
    tokens: estimateTokens(text),
    ...traitsOf(tool as Tool),
  };
  if (typeof description !== 'function') readied.set(tool, result);
  return result;
}
