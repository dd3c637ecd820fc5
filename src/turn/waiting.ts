import { messageOf } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { MAX_DELAY_MS } from '../common/shape.js';
import { HOST } from '../session/scope.js';
import { pendingOf } from '../session/state.js';
import type { Answer, PendingRequest } from '../session/types.js';
import { answerFact, expiries } from '../tools/answers.js';
import type { Run } from './run.js';

/**
 * Waits for requests without giving up the lease, and puts them to the host's `onApproval` if it has one. Resolves when
 * none is pending any more, whoever has answered, or when they have become `pointless`.
 */
export async function awaitAnswers(run: Run, requests: PendingRequest[], pointless: () => boolean): Promise<void> {
  const { log, host } = run;
  const { onApproval } = host.settings;
  const over = new AbortController();
  const signal = AbortSignal.any([run.signal, over.signal]);
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const open = () => pendingOf(log.state).filter(({ id }) => requests.some((request) => request.id === id));
  const check = () => (signal.aborted || !open().length || pointless()) && resolve();
  const ask = async (request: PendingRequest) => {
    const record = (answer: Answer) =>
      signal.aborted ? undefined : log.transact((state) => answerFact(state, request.id, answer));
    try {
      await record(await onApproval!(toJson(request), { session: run.services(HOST).session, signal }));
    } catch (error) {
      if (!signal.aborted)
        run.emit('warning', { message: `onApproval failed, so the request is declined: ${messageOf(error)}` });
      await record({ approve: false, reason: `Nobody could be asked: ${messageOf(error)}` });
    }
  };
  const timers = requests
    .filter(({ expiresAt = Infinity }) => expiresAt - Date.now() < MAX_DELAY_MS)
    .map(({ expiresAt }) => setTimeout(() => void log.transact(expiries).catch(reject), expiresAt! - Date.now() + 5));

  log.listeners.add(check);
  signal.addEventListener('abort', check);
  check();
  if (onApproval) for (const request of open()) ask(request).catch(reject);
  else if (open().length) run.emit('turn.waiting', { turnId: log.state.turn!.id, pending: pendingOf(log.state) });
  try {
    await host.idle(promise);
  } finally {
    log.listeners.delete(check);
    timers.forEach(clearTimeout);
    over.abort();
  }
}
