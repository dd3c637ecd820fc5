import { HarnessError } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { compileSchema, type Schema } from '../common/schema.js';
import type { Outcome } from '../session/entries.js';
import type { SessionLog } from '../session/log.js';
import { allPending, needsAnswer, type SessionState } from '../session/state.js';
import { noUsage, type TurnResult } from '../session/types.js';
import type { LiveSession } from './live-session.js';
import { relayOf } from './reports.js';

/** Whether a command is queued, or part of the turn under way. */
export const isOpen = ({ turn, inbox }: SessionState, commandId: string): boolean =>
  turn?.id === commandId || !!turn?.taken.includes(commandId) || inbox.some(({ id }) => id === commandId);

/** Waits until the turn that takes a command ends, or the session waits for a person. */
export async function resultOf(
  live: LiveSession,
  commandId: string,
  { output, signal }: { output?: Schema; signal?: AbortSignal },
): Promise<TurnResult> {
  const { log } = live;
  if (!live.owned) await live.takeUp();
  let waiting: TurnResult | undefined;
  await live.until((state) => {
    if (!isOpen(state, commandId)) return true;
    const { turn } = state;
    if (turn?.paused && state.inbox.some(({ id, cancelled }) => cancelled && id === commandId)) {
      waiting = { turnId: commandId, status: 'cancelled', text: '', pending: [], usage: noUsage() };
    } else if (turn && needsAnswer(state))
      waiting = toJson({
        turnId: turn.id,
        status: 'waiting',
        text: turn.text,
        pending: allPending(state),
        usage: turn.usage,
      });
    return !!waiting;
  }, signal);
  if (waiting) return waiting;
  const outcome = toJson<Outcome>(await outcomeOf(log, commandId));
  if (outcome.status === 'failed') throw new HarnessError(outcome.error.code, outcome.error.message);
  if (!output || outcome.output === undefined) return { ...outcome, pending: [] };
  const parsed = await (await compileSchema(output)).parse(outcome.output);
  if (parsed.problems !== undefined)
    throw new HarnessError('invalid_output', `The result doesn't fit the output schema.\n${parsed.problems}`);
  return { ...outcome, output: parsed.value, pending: [] };
}

async function outcomeOf(log: SessionLog, commandId: string): Promise<Outcome> {
  const { last } = log.state;
  if (last?.outcome.turnId === commandId) return last.outcome;
  const turnId = (await log.find('input.taken', commandId))?.turnId ?? commandId;
  const ended = await log.find('turn.ended', turnId);
  if (!ended)
    throw new HarnessError(
      'not_found',
      `Session "${log.key.id}" has no command "${commandId}". It may have been deleted.`,
    );
  return ended.outcome;
}

/** An answer is a command too, and its result is that of its request's turn, which may be a background child's. */
export async function whereIs(log: SessionLog, commandId: string): Promise<{ turnId?: string; childId?: string }> {
  if (await log.find('input.accepted', commandId)) return {};
  const answered = await log.find('request.answered', commandId);
  return answered ? { turnId: answered.turnId } : { childId: await relayOf(log, commandId) };
}
