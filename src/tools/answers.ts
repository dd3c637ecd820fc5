import { HarnessError } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { checkOptions, nameShape, shapes } from '../common/shape.js';
import type { Fact } from '../session/entries.js';
import { pendingOf, type SessionState } from '../session/state.js';
import type { Answer } from '../session/types.js';

export const actorShape = {
  ...shapes.object({ id: nameShape, name: shapes.string }, 'id'),
  additionalProperties: shapes.any,
};

export const answerShape = shapes.object({
  approve: shapes.boolean,
  reason: shapes.string,
  remember: shapes.boolean,
  value: shapes.any,
  actor: actorShape,
});

/** The fact that answers a request, or nothing if it is no longer pending. Throws if the answer doesn't suit it. */
export function answerFact(state: SessionState, requestId: string, answer: Answer): Fact[] {
  const request = pendingOf(state).find(({ id }) => id === requestId);
  if (!request || state.turn!.cancelled) return [];
  checkOptions(answer, answerShape, 'answer');
  if (
    request.kind === 'approval' ? answer.approve === undefined : answer.value === undefined && answer.approve !== false
  ) {
    const wanted =
      request.kind === 'approval'
        ? '{ approve: true } or { approve: false }'
        : '{ value }, or { approve: false } to decline';
    throw new HarnessError('invalid_input', `This ${request.kind} takes ${wanted}.`);
  }
  return [{ type: 'request.answered', requestId, turnId: state.turn!.id, answer: toJson(answer) }];
}

/** Declines the requests whose time has run out. */
export const expiries = (state: SessionState): Fact[] =>
  pendingOf(state)
    .filter(({ expiresAt = Infinity }) => expiresAt <= Date.now())
    .flatMap(({ id }) =>
      answerFact(state, id, { approve: false, reason: 'Nobody answered before the request expired.' }),
    );
