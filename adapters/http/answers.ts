import { HarnessError, type Actor, type Harness, type PendingRequest } from 'turnkeep';
import type { RemoteAnswer } from '../client/session.js';
import { need, type Entered } from './access.js';

const forbidden = (message: string) => new HarnessError('forbidden', message);

/** Throws unless the caller may give this answer. */
export async function checkAnswer(entered: Entered, requestId: string, answer: RemoteAnswer): Promise<void> {
  const { harness, session, view, visit, access, options } = entered;
  const { mayApprove } = options;
  if (!mayApprove && access === 'manage') return;
  const find = () => askedIn(harness, session.id, requestId);
  // An answer that is sent again finds its request only in the log.
  const request = view.pending.find(({ id }) => id === requestId) ?? (await find()).request;
  if (request.kind === 'approval' && mayApprove) {
    const verdict = await mayApprove({ ...visit, request });
    if (verdict !== true && verdict !== 'remember') throw forbidden('You may not answer this approval.');
    if ('remember' in answer && answer.remember && verdict !== 'remember')
      throw forbidden('You may answer this approval only for this call. Leave out "remember".');
    return;
  }
  need(entered, 'write');
  if (request.kind === 'approval' || access === 'manage') return;
  // The model acts on an answer with the authority of the turn's actor.
  const { actor = visit.actor } = await find();
  if (actor.id !== visit.actor.id) throw forbidden('This question is for someone else, whose turn asked it.');
}

/** A request of a session or of one of its children, and the actor of the turn that made it. */
async function askedIn(
  harness: Harness,
  sessionId: string,
  requestId: string,
): Promise<{ request: PendingRequest; actor?: Actor }> {
  const actors = new Map<string, Actor | undefined>();
  for await (const entry of harness.session(sessionId).entries()) {
    if (entry.type === 'input.accepted') actors.set(entry.id, entry.actor);
    else if (entry.type === 'request.opened' && entry.request.id === requestId)
      return { request: entry.request, actor: actors.get(entry.turnId) };
    else if (entry.type === 'child.reported' && entry.pending?.some(({ id }) => id === requestId))
      return askedIn(harness, entry.id, requestId);
  }
  throw new HarnessError('not_found', `Session "${sessionId}" has no request "${requestId}".`);
}
