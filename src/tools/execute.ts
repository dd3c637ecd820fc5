import { HarnessError, messageOf } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { compileSchema } from '../common/schema.js';
import type { StateChanges } from '../session/state-changes.js';
import type { CallState } from '../session/state.js';
import { failed, OutcomeUnknown, outcomeUnknown, type Call, type CallHost, type CallResult } from './call-host.js';
import { toOutput } from './output.js';
import { decide, messagesOf, toTarget, type Assessed } from './review.js';
import type { ToolContext, WaitRequest } from './tool.js';

export const DEFAULT_TIMEOUT_MS = 120_000;

/** How one entry into a tool ended: with a result, or with requests that must be answered first. */
export type Execution =
  { result: CallResult; waits?: undefined } | { waits: Map<string, WaitRequest>; result?: undefined };

export interface RunningCall {
  done: Promise<Execution>;
  /** Aborts the tool's signal, and settles `done` without waiting for the tool. */
  stop(): void;
}

/** The parts of a tool's context that are costly to make, and that few tools read. Two carry the AI SDK's names. */
class LazyContext {
  readonly #controller: AbortController;
  readonly #host: CallHost;

  constructor(controller: AbortController, host: CallHost) {
    this.#controller = controller;
    this.#host = host;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get abortSignal(): AbortSignal {
    return this.signal;
  }

  get messages(): unknown[] {
    return messagesOf(this.#host);
  }
}

/** The second half of the pipeline: runs the tool under its deadline, and validates what it returns. */
export function startCall(
  host: CallHost,
  call: Call,
  assessed: Assessed,
  {
    changes,
    state,
    outputTokens,
    ask,
  }: { changes: StateChanges; state?: CallState; outputTokens: () => Promise<number>; ask: ToolContext['ask'] },
): RunningCall {
  const { ready, effect } = assessed;
  const { promise: done, resolve } = Promise.withResolvers<Execution>();
  const controller = new AbortController();
  let waits: Map<string, WaitRequest> | undefined;
  let settled = false;
  const settle = (execution: Execution, abort: boolean) => {
    if (settled) return;
    settled = true;
    clearTimeout(timer);
    resolve(waits ? { waits } : execution);
    if (abort || waits) controller.abort();
  };
  const { timeoutMs = DEFAULT_TIMEOUT_MS, internal } = ready.tool;
  const timeOut = () => {
    const cause = `${ready.name} timed out after ${timeoutMs} ms.`;
    settle(
      {
        result:
          effect === 'read' || internal ? failed('error', `${cause} Try a smaller request.`) : outcomeUnknown(cause),
      },
      true,
    );
  };
  const startTimer = () => (timeoutMs === Infinity || settled ? undefined : setTimeout(timeOut, timeoutMs));
  let timer = startTimer();
  let asking = 0;
  const { turn, log } = host;

  const context: ToolContext = Object.assign(new LazyContext(controller, host), host.services(ready.plugin), {
    actor: turn.input.actor,
    state: changes.of(ready.plugin),
    callId: call.id,
    toolCallId: call.id,
    turnId: turn.id,
    mode: host.mode,
    context: log.state.context,
    // A summary forgets the ids before it, so a provider may use one again.
    idempotencyKey: `${log.state.uid}-${turn.seq}-${log.state.history.summaries}-${call.id}`,
    outputTokens,
    progress(data) {
      if (!settled) host.emit('tool.progress', { callId: call.id, tool: call.tool, data: toJson(data) });
    },
    check: (targets) => decide(host, { ...assessed, targets: [targets].flat().map(toTarget) }),
    async ask(request) {
      controller.signal.throwIfAborted();
      if (!asking++) clearTimeout(timer);
      return ask(request).finally(() => --asking || (timer = startTimer()));
    },
    wait(key, request) {
      if (!key) throw new HarnessError('invalid_input', 'wait needs a key that names the request within this call.');
      const answer = state?.requests.find((asked) => asked.key === key)?.answer;
      if (answer) return Promise.resolve(answer);
      if (!waits) setImmediate(() => settle({ waits: waits! }, true));
      (waits ??= new Map()).set(key, request);
      return new Promise(() => {});
    },
  } satisfies Partial<ToolContext> & Record<'toolCallId' | 'context', unknown>);

  host.emit('tool.started', { callId: call.id, tool: call.tool, input: assessed.input });
  void enter(assessed, context).then((result) => settle({ result }, false));
  return { done, stop: () => settle({ result: failed('cancelled', 'The call was cancelled.') }, true) };
}

async function enter({ ready: { name, tool }, value, effect }: Assessed, context: ToolContext): Promise<CallResult> {
  let returned: unknown;
  try {
    returned = await (tool.execute ?? askHost)(value, context);
    if (isAsyncIterable(returned)) for await (const update of returned) context.progress((returned = update));
  } catch (error) {
    if (error instanceof OutcomeUnknown && effect !== 'read') return outcomeUnknown(messageOf(error));
    return failed('error', `${name} failed: ${messageOf(error)}`);
  }
  try {
    if (tool.outputSchema) {
      const { problems } = await (await compileSchema(tool.outputSchema)).parse(returned ?? null);
      if (problems !== undefined) throw new Error(`it doesn't fit the tool's outputSchema.\n${problems}`);
    }
    const shaped =
      tool.toModelOutput && (await tool.toModelOutput({ toolCallId: context.callId, input: value, output: returned }));
    const output = await toOutput(shaped ?? returned, context.blobs, !!shaped);
    return { status: output.type.startsWith('error') ? 'error' : 'ok', output };
  } catch (error) {
    const warning = effect === 'read' ? '' : '\nThe call itself did run, so do not repeat it.';
    return failed('error', `The result of ${name} can't be used: ${messageOf(error)}${warning}`);
  }
}

/** An AI SDK tool without `execute` is one that the host answers. */
async function askHost(_: never, { wait }: ToolContext): Promise<unknown> {
  const answer = await wait('result', {});
  if (answer.approve === false) throw new Error(answer.reason ?? 'the user declined to answer');
  return answer.value;
}

const isAsyncIterable = (value: unknown): value is AsyncIterable<unknown> =>
  typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
