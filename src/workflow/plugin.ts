import { z } from 'zod';
import { checkOptions, definePlugin, defineTool, shapes, type Plugin, type Shape, type Tools } from '../core.js';
import { engineShapes } from './define.js';
import { progressOf } from './journal.js';
import { runWorkflow } from './run.js';
import { compileScript, requireClean } from './script/compile.js';
import { SCRIPT_API } from './script/prelude.js';
import type { ScriptLimits } from './types.js';

export interface WorkflowsOptions extends ScriptLimits {
  /** How many asks and calls of one run go on at once. Default: 8. */
  concurrency?: number;
}

/** The shape of {@link WorkflowsOptions}. */
export const workflowsShape: Shape = shapes.object(engineShapes);

const DESCRIPTION = `Runs a TypeScript script that directs several agents. Use it when the same work is needed for many items, or when code should decide the order. For one or two tasks, it is too much. The script has top-level await and return, and no imports, clock or randomness. It is type-checked first, and you get what it returns. Its API:
${SCRIPT_API}`;

/** Adds `run_workflow`, through which the model runs a script of its own. It asks, and shows the script's flow. */
export function workflows(options: WorkflowsOptions = {}): Plugin {
  checkOptions(options, workflowsShape, 'workflows');
  const tool = defineTool({
    description: DESCRIPTION,
    inputSchema: z.object({ script: z.string().min(1), args: z.unknown().optional() }),
    effect: 'idempotent',
    internal: true,
    permission: 'ask',
    timeoutMs: Infinity,
    // The graph is always worked out here, so a model can't show the approver one of its own.
    prepare: async ({ script, args }) => ({
      input: { script, args, mermaid: requireClean(await compileScript(script)).mermaid },
    }),
    async execute({ script, args }, context) {
      const { value, limit, error } = await runWorkflow(script, args, context, { ...options, discard: true });
      if (limit || error !== undefined) throw new Error(limit ? `it stopped at the ${limit} limit.` : error);
      return value;
    },
  });
  return definePlugin({
    name: 'workflows',
    tools: ({ session }): Tools => (session.parentId ? {} : { run_workflow: tool }),
    view: progressOf,
  });
}
