import { AsyncLocalStorage } from 'node:async_hooks';
import {
  checkOptions,
  compileSchema,
  followChild,
  HarnessError,
  shapes,
  type ChildAgent,
  type Receipt,
  type Schema,
  type Session,
  type ToolContext,
  type TurnResult,
} from '../core.js';
import { changed, RunStopped, type Engine, type NodeSpec } from './engine.js';
import { fingerprint } from './journal.js';
import type { WorkflowApi } from './types.js';

/** The most for a result that code, and no model, reads: about 10 MB. */
export const MAX_VALUE_TOKENS = 2_500_000;

const stepShape = shapes.object({ effect: shapes.oneOf('read', 'idempotent', 'write') });
const currentStep = new AsyncLocalStorage<{ engine: Engine; name: string }>();

function requireText(value: unknown, what: string): void {
  if (typeof value !== 'string') throw new Error(`${what} must be a string.`);
}

/** The three kinds of node, on one engine. Asks and tool calls run in child sessions, which survive a crash themselves. */
export function workflowApi(engine: Engine, context: ToolContext, args: unknown): WorkflowApi {
  const { actor, idempotencyKey, signal } = context;
  const { runId } = engine.journal;
  const agents = new Map<string, { options: ChildAgent; session?: Promise<Session> }>();

  /** A settled step doesn't run on resume, so a node inside it could never be replayed. */
  function node(spec: NodeSpec): Promise<never> {
    const step = currentStep.getStore();
    if (step?.engine === engine)
      throw new Error(
        `The ${spec.kind} "${spec.label}" is inside the step "${step.name}". Move it out: steps can't nest.`,
      );
    return engine.node(spec) as Promise<never>;
  }

  /** Submits a command to a child and awaits its turn. While that waits for a person, it takes no place under the cap. */
  async function turnOf(
    name: string,
    open: () => Promise<Session>,
    submit: (child: Session) => Promise<Receipt>,
  ): Promise<TurnResult> {
    const { child, receipt, first } = await engine.capped(async () => {
      const child = await open();
      const receipt = await submit(child).catch((error: unknown) => {
        const conflicts = error instanceof HarnessError && error.code === 'command_conflict';
        throw conflicts ? changed(`"${name}" has another input than before`) : error;
      });
      return { child, receipt, first: await receipt.result() };
    });
    const respond: Session['respond'] = (...answer) => engine.capped(() => child.respond(...answer));
    const result =
      first.status !== 'waiting'
        ? first
        : await followChild(engine, { ...child, respond }, { result: () => engine.capped(() => receipt.result()) });
    if (result.limit && result.limit !== 'loop' && result.limit !== 'output')
      throw new RunStopped(`The ${result.limit} limit was reached.`, result.limit);
    if (result.status !== 'completed')
      throw new Error(result.limit ? `The agent stopped at its ${result.limit} limit.` : 'The turn was cancelled.');
    return result;
  }

  return {
    args,
    agent(name, options) {
      requireText(name, 'The name of an agent');
      const agent = agents.get(name) ?? agents.set(name, { options: options ?? {} }).get(name)!;
      if (options && fingerprint(options) !== fingerprint(agent.options))
        throw new Error(`The agent "${name}" exists already, with other options. Give this one another name.`);
      const open = () =>
        (agent.session ??= context.child(`${runId}-${fingerprint(name)}`, { ...agent.options, background: false }));
      const ask = (prompt: string, output?: Schema) => {
        requireText(prompt, 'A prompt');
        return node({
          kind: 'ask',
          label: name,
          input: [prompt, agent.options],
          output,
          ordered: true,
          async run({ id }) {
            const result = await turnOf(name, open, (child) => child.submit(prompt, { id, actor, output }));
            return output ? result.output : result.text;
          },
        });
      };
      return { ask };
    },
    tool(name, input = {}) {
      requireText(name, 'The name of a tool');
      return node({
        kind: 'tool',
        label: name,
        input,
        async run({ id }) {
          const open = () => context.child(`${runId}-${fingerprint(id)}`);
          const { callStatus, output, text } = await turnOf(name, open, (child) =>
            child.call(name, input, { id, actor, resultTokens: MAX_VALUE_TOKENS }),
          );
          if (callStatus !== 'ok') throw new Error(text);
          return output;
        },
      });
    },
    step(name, run, options = {}) {
      requireText(name, 'The name of a step');
      checkOptions(options, stepShape, 'step');
      const { effect = 'write' } = options;
      return node({
        kind: 'step',
        label: name,
        input: null,
        run: ({ id, started, markStarted }) =>
          engine.capped(async () => {
            if (effect === 'write' && started) {
              throw new Error(
                `The process stopped during the step "${name}", so its outcome is unknown. If it is safe to repeat, give it { effect: 'idempotent' }.`,
              );
            }
            if (effect === 'write') await markStarted();
            signal.throwIfAborted();
            return currentStep.run({ engine, name }, run, {
              idempotencyKey: `${idempotencyKey}-${fingerprint(id)}`,
              signal,
            });
          }),
      });
    },
  };
}

/** Validates a run's arguments, and applies their schema's defaults. */
export async function parseArgs(
  schema: Schema | undefined,
  args: unknown,
): Promise<{ value?: unknown; problems?: string }> {
  return schema ? (await compileSchema(schema)).parse(args) : { value: args };
}
