import type { Ending, Fact, Outcome } from '../session/entries.js';
import { outputText } from '../session/messages.js';
import type { TurnState } from '../session/state.js';
import { failed, outcomeUnknown } from '../tools/call-host.js';
import type { DueHooks } from './after-turn.js';
import type { TurnRun } from './turn-run.js';

/** A result for each call that has none, telling those that never ran from those that may have taken effect. */
export function closeCalls({ turn, unentered, reading }: TurnRun, because: string): Fact[] {
  return turn.calls
    .filter(({ result }) => !result)
    .map(({ id, tool, started, review }) => {
      const inFlight = reading.has(id) || (started && !unentered.has(id));
      const stopped = `The call was stopped while it ran, because ${because}.`;
      const result = !inFlight
        ? failed('cancelled', `Not run, because ${because}.`)
        : reading.has(id) || review?.internal
          ? failed('cancelled', stopped)
          : outcomeUnknown(stopped);
      return { type: 'call.ended', callId: id, tool, ...result };
    });
}

const CAUSES = {
  cancelled: 'the turn was cancelled',
  limit: 'the turn reached a limit',
  failed: 'the turn failed',
  completed: 'the turn ended',
};

/** Commits the end of a turn. */
export async function endTurn(run: TurnRun, ending: Ending): Promise<DueHooks | undefined> {
  const { log, epoch, turn } = run;
  if (ending.status !== 'completed') {
    const partial = run.partialReply?.();
    await log.commit(epoch, () => (partial ? [partial] : closeCalls(run, CAUSES[ending.status])));
    if (partial?.type === 'step.replied') await run.host.root?.charge(partial.usage, 1);
  }
  const hasHooks = !run.agent || run.hooks.afterTurn.length > 0;
  await log.commit(epoch, ({ inbox }) => {
    const ended: Fact = { type: 'turn.ended', outcome: outcomeOf(turn, ending) };
    return hasHooks || inbox.length || turn.children.size
      ? [ended]
      : [ended, { type: 'lease.released', status: 'idle' }];
  });
  return hasHooks ? { agent: run.agent } : undefined;
}

function outcomeOf({ id: turnId, text, usage, output, callResult }: TurnState, ending: Ending): Outcome {
  const outcome: Outcome = { ...ending, turnId, text, usage: { ...usage } };
  if (output && ending.status === 'completed') outcome.output = output.value;
  if (!callResult) return outcome;
  const { status: callStatus, output: result } = callResult;
  return {
    ...outcome,
    text: outputText(result),
    callStatus,
    ...(callStatus === 'ok' && { output: result.value as Outcome['output'] }),
  };
}
