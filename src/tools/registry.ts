import { HarnessError } from '../common/harness-error.js';
import { isRecord } from '../common/json.js';
import type { Tools } from './tool.js';

/** A set of tools that may change while turns run. A change takes effect at the next step. */
export interface ToolRegistry<Context = unknown> {
  /** The current tools. It must return the same object until they change. */
  list(): Readonly<Tools<Context>>;
  /** Adds a tool, or replaces the one of that name. */
  add(name: string, tool: Tools<Context>[string]): void;
  /** Whether there was such a tool. */
  remove(name: string): boolean;
}

/** The default registry. */
export function createToolRegistry<Context = unknown>(tools: Tools<Context> = {}): ToolRegistry<Context> {
  checkTools(tools);
  let current = { ...tools };
  return {
    list: () => current,
    add(name, tool) {
      checkTools({ [name]: tool });
      current = { ...current, [name]: tool };
    },
    remove(name) {
      if (!Object.hasOwn(current, name)) return false;
      current = Object.fromEntries(Object.entries(current).filter(([other]) => other !== name));
      return true;
    },
  };
}

export const isRegistry = (value: Tools | ToolRegistry): value is ToolRegistry => typeof value.list === 'function';

/** Throws unless every provider would accept these names, and every value is a tool. */
export function checkTools(tools: object): void {
  for (const [name, tool] of Object.entries(tools)) {
    if (!/^[A-Za-z_][\w-]{0,63}$/.test(name)) {
      const rule = 'must be 1 to 64 letters, digits, "_" or "-", and start with a letter or "_"';
      throw new HarnessError(
        'invalid_options',
        `The tool name ${JSON.stringify(name)} ${rule}. Give tools as { name: tool }.`,
      );
    }
    if (!isRecord(tool) || !tool.inputSchema) {
      throw new HarnessError(
        'invalid_options',
        `tools.${name} is not a tool: it has no inputSchema. Make it with defineTool.`,
      );
    }
  }
}
