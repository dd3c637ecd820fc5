import { randomUUID } from 'node:crypto';
import {
  checkOptions,
  defineTool,
  HarnessError,
  shapes,
  type Actor,
  type Answer,
  type Harness,
  type LimitName,
  type Limits,
  type PendingRequest,
  type Plugin,
  type Session,
  type Usage,
} from '../core.js';
import { MAX_VALUE_TOKENS, parseArgs } from './api.js';
import { engineShapes, workflowShape } from './define.js';
import { progressOf } from './journal.js';
import type { RunEnd } from './run.js';
import type { ScriptCheck, ScriptLimits, Workflow } from './types.js';

export interface RunnerOptions extends ScriptLimits {
  /** How many asks, calls and steps of one run go on at once. Default: 8. */
  concurrency?: number;
  /** The workflows that this process may resume without having started them. Scripts need no listing. */
  workflows?: Workflow<never>[] | Workflow[];
}

export interface StartOptions<Args = unknown> {
  /** The same id resumes that run, or gives its result. */
  id?: string;
  /** JSON. */
  args?: Args;
  actor?: Actor;
  /** The session context of the run and its agents. */
  context?: unknown;
  /** For the whole run. */
  limits?: Limits;
}

export interface WorkflowResult<Value = unknown> {
  status: 'completed' | 'waiting' | 'cancelled' | 'limit';
  /** What the workflow returned, as JSON. */
  value?: Value;
  pending: PendingRequest[];
  limit?: LimitName;
  usage: Usage;
}

export interface WorkflowRun<Value = unknown> {
  id: string;
  /** The session that holds the run: its events, its view and its log. */
  session: Session;
  /** Resolves when the run ends or waits for a person. A workflow that throws rejects with `workflow_failed`. */
  result(): Promise<WorkflowResult<Value>>;
  respond(requestId: string, answer: Answer): Promise<void>;
  cancel(): Promise<void>;
}

/** Checks, starts and resumes workflows. */
export interface WorkflowRunner {
  /** Type-checks a script and draws its flow. It runs nothing. */
  check(script: string): Promise<ScriptCheck>;
  /** Resolves once the run is stored. Rejects a script that fails `check`, and an id that was used for something else. */
  start<Args = unknown, Value = unknown>(
    workflow: string | Workflow<Args, Value>,
    options?: StartOptions<Args>,
  ): Promise<WorkflowRun<Value>>;
}

const runnerShape = shapes.object({ ...engineShapes, workflows: shapes.list(workflowShape) });
const startShape = shapes.object({
  id: shapes.string,
  args: shapes.any,
  actor: shapes.any,
  context: shapes.any,
  limits: shapes.any,
});
const runSchema = { type: 'object' };

/** The default runner. Each run is the one turn of a session named `workflow/<id>`. */
export function createWorkflowRunner<Context>(harness: Harness<Context>, options: RunnerOptions = {}): WorkflowRunner {
  checkOptions(options, runnerShape, 'createWorkflowRunner');

  /** Lets this process run a workflow, or any script, and gives the tool that does it. */
  function register(workflow?: Workflow): string {
    const name = workflow ? `workflow_${workflow.name}` : 'workflow';
    const tool = defineTool<{ script?: string; args?: unknown }>({
      description: 'Runs a workflow.',
      inputSchema: runSchema,
      effect: 'idempotent',
      direct: true,
      internal: true,
      timeoutMs: Infinity,
      async execute({ script, args }, context) {
        const end = await (await import('./run.js')).runWorkflow(workflow ?? script!, args, context, options);
        if (end.error !== undefined) throw new Error(end.error);
        return end;
      },
    });
    harness.use({ name, tools: { [name]: tool }, view: progressOf } as Plugin<Context>);
    return name;
  }
  for (const workflow of [undefined, ...(options.workflows ?? [])]) register(workflow as Workflow | undefined);

  return {
    async check(script) {
      const { diagnostics, graph, mermaid } = await (await import('./script/compile.js')).compileScript(script);
      return structuredClone({ diagnostics, graph, mermaid });
    },
    async start<Args, Value>(source: string | Workflow<Args, Value>, given: StartOptions<Args> = {}) {
      checkOptions(given, startShape, 'start');
      const { id = randomUUID(), args, actor, context, limits } = given;
      const script = typeof source === 'string' ? source : undefined;
      await (typeof source === 'string' ? checkScript(source) : checkArgs(source as Workflow, args));
      const session = harness.session(`workflow/${id}`, { context: context as Context });
      const tool = register(script === undefined ? (source as Workflow) : undefined);
      const receipt = await session
        .call(tool, { script, args }, { id: 'run', actor, limits, resultTokens: MAX_VALUE_TOKENS })
        .catch((error: unknown) => {
          if (!(error instanceof HarnessError && error.code === 'command_conflict')) throw error;
          throw new HarnessError(
            error.code,
            `The run "${id}" was started with another workflow, other arguments or another actor. Give this one its own id.`,
          );
        });
      return {
        id,
        session,
        async result(): Promise<WorkflowResult<Value>> {
          const { status, pending, limit, usage, output, text } = await receipt.result();
          if (status !== 'completed') return { status, pending, limit, usage };
          if (typeof output !== 'object') {
            const cause = output ? 'Its value is over the limit of 10 MB.' : text.replace(`${tool} failed: `, '');
            throw new HarnessError('workflow_failed', `The run "${id}" failed: ${cause}`);
          }
          const end = output as RunEnd;
          return end.limit
            ? { status: 'limit', limit: end.limit, pending, usage }
            : { status, value: end.value as Value, pending, usage };
        },
        respond: async (requestId, answer) => void (await session.respond(requestId, answer)),
        cancel: () => session.cancel(),
      } satisfies WorkflowRun<Value>;
    },
  };
}

async function checkScript(script: string): Promise<void> {
  const { compileScript, requireClean } = await import('./script/compile.js');
  requireClean(await compileScript(script));
  await (await import('./script/sandbox.js')).locateQuickJs();
}

async function checkArgs(workflow: Workflow, args: unknown): Promise<void> {
  checkOptions(workflow, workflowShape, 'The workflow');
  const { problems } = await parseArgs(workflow.args, args === undefined ? args : JSON.parse(JSON.stringify(args)));
  if (problems)
    throw new HarnessError('invalid_input', `The arguments don't fit the workflow "${workflow.name}".\n${problems}`);
}
