import { setTimeout as sleep } from 'node:timers/promises';
import { HarnessError } from '../common/harness-error.js';
import type { Json } from '../common/json.js';
import { retryDelay, type Failure } from '../model/failure.js';
import { renderHistory } from '../model/prompt.js';
import { Reply } from '../model/reply.js';
import { buildRequest } from '../model/request.js';
import { streamReply } from '../model/stream.js';
import type { Fact, FactOf } from '../session/entries.js';
import { holdsFiles } from '../session/messages.js';
import { HOST } from '../session/scope.js';
import { fitContext, rawTokens } from './fit-context.js';
import { refreshToolbox } from './toolbox.js';
import { TurnStopped, type TurnRun } from './turn-run.js';

const MAX_OVERFLOWS = 3;

/** What one step has tried so far. */
interface Tries {
  attempts: number;
  overflows: number;
  stripped: Failure['kind'][];
}

/** Gets one reply from the model, through retries, fallbacks and compaction, and runs its calls. */
export async function takeStep(run: TurnRun): Promise<void> {
  const { log, turn, hooks } = run;
  const tries: Tries = { attempts: 0, overflows: 0, stripped: [] };
  let overflow: Failure | undefined;
  let notedAt = -1;
  for (;;) {
    await fitContext(run, overflow ? 'overflow' : 'budget', overflow?.message);
    overflow = undefined;
    const { summaries } = log.state.history;
    if (hooks.beforeStep.length && notedAt !== summaries) {
      // A summary takes earlier notes with it, so plugins get to speak again after one.
      notedAt = summaries;
      if (await addNotes(run)) continue;
    }
    await refreshToolbox(run);
    const failure = unsuitable(run) ?? (await request(run));
    if (!failure) return;
    run.signal.throwIfAborted();
    if (!(await recover(run, failure, tries))) {
      // The closing answer is a courtesy. Without it, the turn still ends at its limit.
      if (turn.notes.closing) throw new TurnStopped({ status: 'limit', limit: 'steps' });
      const code = failure.kind === 'overflow' ? 'context_overflow' : 'model_failed';
      throw new HarnessError(
        code,
        `${run.target.name} failed${tries.attempts > 1 ? ` ${tries.attempts} times` : ''}: ${failure.message}`,
      );
    }
    if (failure.kind === 'overflow') overflow = failure;
  }
}

async function addNotes(run: TurnRun): Promise<boolean> {
  const fields = {
    turnId: run.turn.id,
    step: run.turn.steps,
    summaries: run.log.state.history.summaries,
    window: run.budget.window,
    mode: run.mode,
  };
  const notes: Fact[] = [];
  for (const hook of run.hooks.beforeStep) {
    const text = (await hook(fields))?.note;
    if (text) notes.push({ type: 'note.added', text });
  }
  await run.commit(notes);
  return notes.length > 0;
}

function unsuitable({ target, toolbox, turn }: TurnRun): Failure | undefined {
  if (turn.limits.costUsd !== undefined && !target.cost) {
    throw new HarnessError(
      'invalid_options',
      `limits.costUsd needs a price for ${target.name}. Give its prices through modelInfo.`,
    );
  }
  return target.tools === false && toolbox.specs.length
    ? { kind: 'fallback', message: "It can't call tools, and this session has some." }
    : undefined;
}

/** One request. Resolves to its failure, or to nothing once its reply is stored and its calls have run. */
async function request(run: TurnRun): Promise<Failure | undefined> {
  const { log, turn, target, toolbox, emit } = run;
  const { modelSettings, retry } = run.host.settings;
  const { instructions } = run.agent!;
  const { blobs } = run.services(HOST);
  if (log.state.agent?.digest !== toolbox.digest) {
    await run.commit([
      {
        type: 'agent.changed',
        digest: toolbox.digest,
        instructions,
        tools: toolbox.specs as unknown as Json[],
        tokens: { system: toolbox.instructionTokens, tools: toolbox.toolTokens },
      },
    ]);
  }
  const options = buildRequest(
    target,
    modelSettings,
    instructions,
    await renderHistory(log.state.history.items, target, blobs),
  );
  const closing = turn.notes.closing > 0;
  if (toolbox.specs.length)
    Object.assign(options, { tools: toolbox.specs, toolChoice: { type: closing ? 'none' : 'auto' } });

  run.signal.throwIfAborted();
  const scheduler = run.schedule();
  const reply = new Reply({
    usedIds: log.state.history.callIds,
    text: (text) => emit('text.delta', { text }),
    reasoning: (text) => emit('reasoning.delta', { text }),
    call: ({ toolCallId: id, toolName: tool, input }, malformed) =>
      closing || scheduler.add({ id, tool, input, malformed }),
  });
  const began = Date.now();
  run.partialReply = () => replyFact(run, reply, Date.now() - began, 'stopped');
  emit('step.started', { model: target.name });
  run.host.streaming = reply;
  await streamReply(target.model, options, reply, { signal: run.signal, idleTimeoutMs: retry.idleTimeoutMs });
  run.host.streaming = undefined;
  if (!reply.failure) await reply.storeFiles(blobs);
  run.signal.throwIfAborted();
  run.partialReply = undefined;

  const runsCalls = !reply.failure && reply.finish === 'done' && reply.hasCalls && !closing;
  if (!runsCalls) scheduler.stop();
  if (reply.failure) {
    const { message, window } = reply.failure;
    const usage = reply.counted ? reply.usage(target, 0) : undefined;
    await run.commit([{ type: 'step.failed', model: target.name, message, usage, window }]);
    if (usage) await run.host.root?.charge(usage, 0);
    return reply.failure;
  }
  const fact = replyFact(run, reply, Date.now() - began, reply.finish!, runsCalls);
  // The calls go on while the reply is written, so that their first facts share its commit.
  [, , run.blockedOn] = await Promise.all([
    run.commit([fact]),
    run.host.root?.charge(fact.usage, 1),
    runsCalls ? scheduler.finish() : [],
  ]);
  return undefined;
}

function replyFact(
  run: TurnRun,
  reply: Reply,
  ms: number,
  finish: FactOf<'step.replied'>['finish'],
  withCalls = false,
): FactOf<'step.replied'> {
  const estimate = rawTokens(run);
  const content = reply.content(withCalls);
  return {
    type: 'step.replied',
    model: run.target.name,
    content,
    finish,
    usage: reply.usage(run.target, estimate),
    estimate,
    window: run.budget.window,
    ms,
    malformed: reply.malformed,
  };
}

/** Does what gives the next try a chance, or says that nothing will. */
async function recover(run: TurnRun, failure: Failure, tries: Tries): Promise<boolean> {
  const { kind, message: reason } = failure;
  const delayMs = retryDelay(failure, ++tries.attempts, run.host.settings.retry);
  if (delayMs !== undefined) {
    run.emit('step.retried', { reason, delayMs });
    await sleep(delayMs, undefined, { signal: run.signal });
    return true;
  }
  if (kind === 'retry' || kind === 'fallback') {
    if (!(await run.fallBack())) return false;
    tries.attempts = 0;
  } else if (kind === 'overflow') {
    if (++tries.overflows > MAX_OVERFLOWS) return false;
    await run.chooseModel();
  } else if (kind !== 'final' && !tries.stripped.includes(kind) && holds(run, kind)) {
    tries.stripped.push(kind);
    await run.commit([{ type: 'context.edited', edit: { type: 'strip', parts: kind } }]);
  } else return false;
  run.emit('step.retried', { reason, delayMs: 0 });
  return true;
}

const holds = ({ log }: TurnRun, parts: 'reasoning' | 'files') =>
  log.state.history.items.some(({ message }) =>
    message.content.some((part) => (parts === 'reasoning' ? part.type === 'reasoning' : holdsFiles(part))),
  );
