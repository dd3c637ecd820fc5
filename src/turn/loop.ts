import { HarnessError, hasCode, messageOf } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { storeInput } from '../session/content.js';
import type { Ending, Fact, Input } from '../session/entries.js';
import { isFile, textOf } from '../session/messages.js';
import { HOST } from '../session/scope.js';
import { pendingOf, steers, type Epoch } from '../session/state.js';
import { tighter } from '../session/types.js';
import type { DueHooks } from './after-turn.js';
import { closeCalls, endTurn } from './ending.js';
import type { TurnHost } from './host.js';
import { DEFAULT_CALL_LIMITS, DEFAULT_LIMITS, nextAction } from './next-action.js';
import { closedError } from './run.js';
import { takeStep } from './step.js';
import { refreshToolbox } from './toolbox.js';
import { TurnRun, TurnStopped } from './turn-run.js';

const MAX_STOP_CONTINUATIONS = 8;

/**
 * Runs the session's unfinished turn, or starts the next, until it ends or waits for a person. Recovery is this same
 * function on a reopened log. Rejects only when the turn must be left as it is: the lease is lost, the store has
 * failed, or the harness is closing.
 */
export async function runTurn(host: TurnHost, epoch: Epoch): Promise<DueHooks | undefined> {
  const { log, settings } = host;
  if (host.closing.draining.aborted) throw closedError();
  if (!log.state.turn) {
    await log.commit(epoch, ({ inbox: [next], lineage }) => [
      {
        type: 'turn.started',
        turnId: next!.id,
        limits: finite(
          tighter(
            { ...(next!.call ? DEFAULT_CALL_LIMITS : DEFAULT_LIMITS), ...settings.limits, ...next!.limits },
            lineage?.limits,
          ),
        ),
      },
    ]);
  }
  const run = new TurnRun(host, epoch, log.state.turn!);
  let ending: Ending | undefined;
  try {
    run.startClock();
    ending = await run.perform(() => advance(run));
  } catch (error) {
    run.halt(error);
    if (hasCode(error, 'lease_lost', 'store_failed', 'closed')) throw error;
    ending = error instanceof TurnStopped ? error.ending : failure(error);
  } finally {
    run.stopClock();
  }
  return ending && endTurn(run, ending);
}

/** The loop. Resolves to how the turn ends, or to nothing once it is paused. */
async function advance(run: TurnRun): Promise<Ending | undefined> {
  const { turn, log, host } = run;
  const next = () => nextAction(log.state, turn, run.blockedOn, host.root?.state.turn);
  for (;;) {
    run.signal.throwIfAborted();
    const action = next();
    switch (action.type) {
      case 'take':
        await takeInput(run, action.input);
        break;
      case 'note':
        await run.commit([{ type: 'note.added', text: action.text, reason: action.reason }]);
        break;
      case 'step':
        await takeStep(run);
        break;
      case 'calls':
        await resumeCalls(run);
        break;
      case 'skip-calls':
        await run.commit(closeCalls(run, 'the user sent a new message instead of answering'));
        break;
      case 'wait':
        if (run.attended)
          await run.answered(pendingOf(log.state), () => log.state.inbox.some((input) => steers(input, log.state)));
        else if (await pause(run, () => next().type === 'wait')) return undefined;
        break;
      case 'stop': {
        const ending = await consultStopHooks(run);
        if (ending) return ending;
        break;
      }
      case 'end':
        return action.ending;
    }
  }
}

async function takeInput(run: TurnRun, input: Input): Promise<void> {
  const { hooks, turn, log } = run;
  const taken: Fact = { type: 'input.taken', id: input.id, turnId: turn.id };
  if (input.call) return run.commit([taken]);
  const notes: (string | undefined)[] = [];
  if (!log.state.started) for (const hook of hooks.onSessionStart) notes.push((await hook({}))?.note);
  try {
    for (const hook of hooks.onInput) {
      const said = await hook({ text: textOf(taken.content ?? input.content), commandId: input.id });
      if (said?.deny !== undefined) throw new HarnessError('input_rejected', `The input was rejected: ${said.deny}`);
      if (said?.input !== undefined) {
        const files = typeof said.input === 'string' ? (taken.content ?? input.content).filter(isFile) : [];
        taken.content = [...(await storeInput(said.input, run.services(HOST).blobs)), ...files];
      }
      notes.push(said?.note);
    }
  } catch (error) {
    // Rejected steering fails in a turn of its own, and leaves this one alone.
    if (input !== turn.input) return run.commit([{ type: 'input.requeued', id: input.id }]);
    throw error;
  }
  await run.commit([...notes.flatMap((text): Fact[] => (text ? [{ type: 'note.added', text }] : [])), taken]);
}

async function resumeCalls(run: TurnRun): Promise<void> {
  await refreshToolbox(run);
  const scheduler = run.schedule();
  for (const call of run.turn.calls) if (!call.result) scheduler.add(call);
  run.blockedOn = await scheduler.finish();
}

/** Gives up the lease, unless a command has changed things in the meantime. */
async function pause(run: TurnRun, stillWaits: () => boolean): Promise<boolean> {
  await run.host.root?.informed();
  for (const hook of run.hooks.beforeWait)
    await hook({ turnId: run.turn.id, pending: toJson(pendingOf(run.log.state)) }).catch(
      (error: unknown) => run.signal.aborted || run.emit('warning', { message: messageOf(error) }),
    );
  await run.commit([]);
  await run.log.commit(run.epoch, () => {
    run.pausing = stillWaits() && !run.signal.aborted;
    return run.pausing ? [{ type: 'turn.paused' }, { type: 'lease.released', status: 'waiting' }] : [];
  });
  if (run.pausing) run.emit('turn.waiting', { turnId: run.turn.id, pending: pendingOf(run.log.state) });
  return run.pausing;
}

async function consultStopHooks(run: TurnRun): Promise<Ending | undefined> {
  const continuations = run.turn.notes['stop-hook'];
  for (const hook of run.hooks.beforeStop) {
    const text = (await hook({ text: run.turn.text, continuations }))?.continue;
    if (!text) continue;
    if (continuations >= MAX_STOP_CONTINUATIONS) return { status: 'limit', limit: 'loop' };
    return void (await run.commit([{ type: 'note.added', text, reason: 'stop-hook' }]));
  }
  await run.commit([]);
  return { status: 'completed' };
}

const failure = (error: unknown): Ending => ({
  status: 'failed',
  error: { code: error instanceof HarnessError ? error.code : 'turn_failed', message: messageOf(error) },
});

/** JSON can't hold `Infinity`, and an absent limit means the same. */
const finite = (limits: object) =>
  Object.fromEntries(Object.entries(limits).filter(([, value]) => Number.isFinite(value)));
