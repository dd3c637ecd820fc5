import { messageOf, type LimitName, type ToolContext } from '../core.js';
import { parseArgs, workflowApi } from './api.js';
import { Engine, RunStopped } from './engine.js';
import { compileScript, requireClean } from './script/compile.js';
import { runScript } from './script/sandbox.js';
import type { ScriptLimits, Workflow } from './types.js';

/** How a run ended, as its call's result. */
export type RunEnd = { value?: unknown; limit?: LimitName; error?: string };

export interface RunOptions extends ScriptLimits {
  concurrency?: number;
  /** Whether the session goes on after the run, and so should forget its journal. */
  discard?: boolean;
}

/** Runs or resumes a workflow or a script, inside a call. */
export async function runWorkflow(
  source: Workflow | string,
  args: unknown,
  context: ToolContext,
  options: RunOptions,
): Promise<RunEnd> {
  const engine = new Engine(context, options.concurrency);
  const over = new AbortController();
  async function start(): Promise<unknown> {
    if (typeof source !== 'string')
      return source.run(workflowApi(engine, context, (await parseArgs(source.args, args)).value));
    const { code, mermaid } = requireClean(await compileScript(source));
    context.state.set('mermaid', mermaid);
    return runScript(code, workflowApi(engine, context, args), engine, { ...options, signal: over.signal });
  }
  try {
    return { value: await Promise.race([engine.stopped, start()]) };
  } catch (error) {
    return error instanceof RunStopped && error.limit ? { limit: error.limit } : { error: messageOf(error) };
  } finally {
    engine.close();
    over.abort();
    // A suspended run has been aborted too, and needs its journal.
    if (options.discard && !context.signal.aborted) engine.journal.discard();
  }
}
