import { messageOf } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { MAX_DELAY_MS } from '../common/shape.js';
import { HOST } from '../session/scope.js';
import { pendingOf } from '../session/state.js';
import type { PendingRequest } from '../session/types.js';
import { answerFact, expiries } from '../tools/answers.js';
import type { ApprovalHandler } from './host.js';
import { nextAction } from './next-action.js';
import type { TurnRun } from './turn-run.js';

/**
 * Puts the pending requests to the host's `onApproval`, off the turn's clock. Resolves when all have an answer, from
 * there or from anyone else, or when steering has made them pointless.
 */
export async function askHandler(run: TurnRun, handler: ApprovalHandler): Promise<void> {
  const { log, turn, host } = run;
  const requests = pendingOf(log.state);
  const over = new AbortController();
  const signal = AbortSignal.any([run.signal, over.signal]);
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const check = () => {
    const stillPending = pendingOf(log.state).map(({ id }) => id);
    if (signal.aborted || nextAction(log.state, turn, stillPending).type !== 'wait') resolve();
  };
  const ask = async (request: PendingRequest) => {
    try {
      const answer = await handler(toJson(request), { session: run.services(HOST).session, signal });
      if (!signal.aborted) await log.transact((state) => answerFact(state, request.id, answer));
    } catch (error) {
      const reason = `Nobody could be asked: ${messageOf(error)}`;
      if (!signal.aborted) await log.transact((state) => answerFact(state, request.id, { approve: false, reason }));
    }
  };
  const timers = requests
    .filter(({ expiresAt = Infinity }) => expiresAt - Date.now() < MAX_DELAY_MS)
    .map(({ expiresAt }) => setTimeout(() => void log.transact(expiries).catch(reject), expiresAt! - Date.now() + 5));

  run.stopClock();
  log.listeners.add(check);
  signal.addEventListener('abort', check);
  for (const request of requests) ask(request).catch(reject);
  try {
    await host.idle(promise);
  } finally {
    log.listeners.delete(check);
    timers.forEach(clearTimeout);
    over.abort();
  }
  if (!run.signal.aborted) run.startClock();
}
