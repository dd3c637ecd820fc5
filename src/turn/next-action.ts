import type { Ending, Input, NoteReason } from '../session/entries.js';
import { pendingOf, steers, SUBMIT_RESULT, type SessionState, type TurnState } from '../session/state.js';
import type { LimitName, Limits } from '../session/types.js';

export const DEFAULT_LIMITS: Limits = { steps: 500, tokens: 30_000_000, timeMs: 3_600_000 };

/** For a turn that is one call, such as a whole workflow. Each child's turn has the usual limits as well. */
export const DEFAULT_CALL_LIMITS: Limits = { steps: 50_000, tokens: 300_000_000, timeMs: 86_400_000 };

export const MAX_CRASHES = 3;
const MAX_CONTINUATIONS = 3;
const MAX_REPAIRS = 3;
const NUDGE_AT_REPEATS = 3;
const STOP_AT_REPEATS = 6;

export type Action =
  | { type: 'take'; input: Input }
  | { type: 'note'; reason: NoteReason; text: string }
  | { type: 'step' }
  | { type: 'calls' }
  | { type: 'skip-calls' }
  | { type: 'wait' }
  | { type: 'stop' }
  | { type: 'end'; ending: Ending };

const NOTES = {
  continue:
    'Your reply was cut off at the output limit, and no tool call in it was run. Go on from exactly where it stopped, without repeating anything. Split a large call into smaller ones.',
  repair: `This turn needs its result as a call of ${SUBMIT_RESULT}. Call it now.`,
  loop: 'You are repeating the same calls and getting the same results. Try another way, or stop and say what is in the way.',
  closing:
    'You have reached the limit of steps for this turn. Call no more tools. Say what you have done, what you found, and what is left.',
};

const note = (reason: keyof typeof NOTES): Action => ({ type: 'note', reason, text: NOTES[reason] });
const stopAt = (limit: LimitName): Action => ({ type: 'end', ending: { status: 'limit', limit } });

/** An ending that stops the turn wherever it is. */
export function forcedEnding({ cancelled, crashes }: TurnState): Ending | undefined {
  if (cancelled) return { status: 'cancelled' };
  if (crashes < MAX_CRASHES) return undefined;
  const message = `The process died ${MAX_CRASHES} times in a row while it ran this turn, with no progress in between.`;
  return { status: 'failed', error: { code: 'crash_loop', message } };
}

/**
 * What a turn calls for next. `blockedOn` names the requests that held its calls up when they last ran.
 * `root` is the turn whose limits a child session shares.
 */
export function nextAction(state: SessionState, turn: TurnState, blockedOn: string[], root?: TurnState): Action {
  if (!turn.taken.length) return { type: 'take', input: turn.input };
  const steering = state.inbox.find((input) => steers(input, state));
  if (turn.calls.length) {
    const blocked = blockedOn.length > 0 && blockedOn.length === pendingOf(state).length;
    return { type: !blocked ? 'calls' : steering ? 'skip-calls' : 'wait' };
  }
  if (turn.callResult) return { type: 'end', ending: { status: 'completed' } };
  if (turn.notes.closing) return turn.finish ? stopAt('steps') : { type: 'step' };

  const spent = spentLimit(turn) ?? (root && spentLimit(root));
  // Steering that this turn has no room to answer stays queued, and gets a turn of its own.
  if (steering && !spent) return { type: 'take', input: steering };
  if (turn.output || (turn.finish === 'done' && !turn.input.output)) return { type: 'stop' };
  if (turn.rejectedOutputs + turn.notes.repair + Number(turn.finish === 'done') > MAX_REPAIRS) {
    const message = `The model gave no result that fits the output schema, after ${MAX_REPAIRS} repairs.`;
    return { type: 'end', ending: { status: 'failed', error: { code: 'invalid_output', message } } };
  }
  if (spent) return spent === 'steps' ? note('closing') : stopAt(spent);
  if (turn.finish === 'done') return note('repair');
  if (turn.finish) return turn.notes.continue < MAX_CONTINUATIONS ? note('continue') : stopAt('output');
  if (turn.repeats >= STOP_AT_REPEATS) return stopAt('loop');
  if (turn.repeats >= NUDGE_AT_REPEATS && !turn.notes.loop) return note('loop');
  return { type: 'step' };
}

function spentLimit({ limits, usage, steps }: TurnState): LimitName | undefined {
  if (usage.inputTokens + usage.outputTokens >= (limits.tokens ?? Infinity)) return 'tokens';
  if ((usage.costUsd ?? 0) >= (limits.costUsd ?? Infinity)) return 'cost';
  return steps >= (limits.steps ?? Infinity) ? 'steps' : undefined;
}
