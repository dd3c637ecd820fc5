import { randomUUID } from 'node:crypto';
import { HarnessError } from '../common/harness-error.js';
import { canonical, toJson, type Json } from '../common/json.js';
import { blobsOf, type Blobs } from '../session/blobs.js';
import type { Fact, Input, Lineage } from '../session/entries.js';
import type { StoredMessage } from '../session/messages.js';
import type { SubmitOptions } from '../session/session.js';
import type { SessionState } from '../session/state.js';
import type { Actor, Answer } from '../session/types.js';
import { answerFact, expiries } from '../tools/answers.js';
import type { LiveSession } from './live-session.js';
import { isOpen } from './results.js';

/** What a session is created with, should this command be its first. */
export interface Origin {
  context?: Json;
  /** The actor that the session must belong to. */
  owner?: string;
  lineage?: Lineage;
  /** Set on a handle for one existing session, which must not come back once deleted. */
  uid?: string;
}

export function creation({ uid, owner }: SessionState, origin: Origin, actor?: Actor): Fact[] {
  if (uid && origin.owner !== undefined && origin.owner !== owner)
    throw new HarnessError('not_found', "The session is someone else's.");
  if (origin.uid && origin.uid !== uid) throw new HarnessError('not_found', 'The session has been deleted.');
  return uid ? [] : [{ type: 'session.created', uid: randomUUID(), ...origin, owner: origin.owner ?? actor?.id }];
}

const conflict = (id: string) =>
  new HarnessError(
    'command_conflict',
    `The command id "${id}" was used before, for something else. Give each command its own id.`,
  );

/** The part of an input that makes it the same command. */
const essence = ({ content, call, actor, output }: Omit<Input, 'id'>) => canonical([content, call, actor?.id, output]);

/**
 * Stores input, and resolves to whether it was a duplicate. `prepare` runs in the log's own order, so that input keeps
 * the order in which it was submitted, however long its files take to store.
 */
export async function accept(
  live: LiveSession,
  id: string,
  prepare: (blobs: Blobs) => Promise<Omit<Input, 'id'>>,
  { id: chosenId, actor, whenBusy, ifRevision, origin, maxQueue }: SubmitOptions & { origin: Origin; maxQueue: number },
): Promise<boolean> {
  const { log } = live;
  let input: Omit<Input, 'id'> | undefined;
  let duplicate = false;
  await live.command(async (state) => {
    const created = creation(state, origin, actor);
    const earlier = chosenId && state.uid ? await log.find('input.accepted', id) : undefined;
    const expired = expiries(state);
    if (!earlier) {
      if (ifRevision !== undefined && ifRevision !== state.revision) {
        throw new HarnessError(
          'stale_revision',
          `The session is at revision ${state.revision}, not ${ifRevision}. Read its view again.`,
        );
      }
      if (whenBusy === 'reject' && (state.turn || state.inbox.length))
        throw new HarnessError('session_busy', `Session "${log.key.id}" has a turn under way.`);
      if (state.inbox.length >= maxQueue && state.inbox.filter(({ cancelled }) => !cancelled).length >= maxQueue)
        throw new HarnessError(
          'queue_full',
          `Session "${log.key.id}" has ${maxQueue} inputs waiting already. Send this one later.`,
        );
    }
    input ??= await prepare(blobsOf(log.store, log.key));
    duplicate = !!earlier;
    if (earlier && essence(earlier) !== essence(input)) throw conflict(id);
    if (earlier && !isOpen(state, id)) live.outputSchemas.delete(id);
    if (earlier) return expired;
    const accepted: Fact = { type: 'input.accepted', id, ...input };
    if (whenBusy === 'steer' || whenBusy === 'interrupt') accepted.whenBusy = whenBusy;
    if (origin.context !== undefined) accepted.context = origin.context;
    return [...created, ...expired, accepted];
  });
  return duplicate;
}

export async function appendHistory(
  live: LiveSession,
  id: string,
  prepare: (blobs: Blobs) => Promise<StoredMessage[]>,
  origin: Origin,
): Promise<void> {
  const { log } = live;
  let messages: StoredMessage[] | undefined;
  await log.transact(async (state) => {
    messages ??= await prepare(blobsOf(log.store, log.key));
    const earlier = await log.find('history.appended', id);
    if (earlier && canonical(earlier.messages) !== canonical(messages)) throw conflict(id);
    return earlier ? [] : [...creation(state, origin), { type: 'history.appended', id, messages }];
  });
}

/** Stores an answer, unless another came first. */
export async function respond(
  live: LiveSession,
  requestId: string,
  answer: Answer,
): Promise<{ turnId: string; duplicate: boolean }> {
  const { log } = live;
  let turnId: string | undefined;
  await live.command((state) => {
    const expired = expiries(state);
    const facts = expired.some((fact) => 'requestId' in fact && fact.requestId === requestId)
      ? []
      : answerFact(state, requestId, answer);
    turnId = facts.length ? state.turn!.id : undefined;
    return [...expired, ...facts];
  });
  if (turnId !== undefined) return { turnId, duplicate: false };
  const first = await log.find('request.answered', requestId);
  if (first && canonical(first.answer) === canonical(toJson(answer))) return { turnId: first.turnId, duplicate: true };
  if (first)
    throw new HarnessError(
      'request_settled',
      `The request has been answered already.${first.answer.reason ? ` ${first.answer.reason}` : ''}`,
    );
  if (await log.find('request.opened', requestId))
    throw new HarnessError('request_settled', 'The request no longer needs an answer: its call has ended.');
  throw new HarnessError('not_found', `Session "${log.key.id}" has no request "${requestId}".`);
}

/** Asks a turn to stop, and resolves to its id if it was the one under way. */
export async function requestCancel(live: LiveSession, turnId: string | undefined): Promise<string | undefined> {
  let underWay: string | undefined;
  await live.command(({ turn, inbox }) => {
    const open = turn ? [turn, ...inbox] : inbox;
    const target = turnId === undefined ? open[0] : open.find(({ id }) => id === turnId);
    underWay = target === open[0] ? target?.id : undefined;
    return target && !target.cancelled ? [{ type: 'cancel.requested', turnId: target.id }] : [];
  });
  return underWay;
}
