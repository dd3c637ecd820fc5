import { HarnessError, messageOf, type Actor, type Answer, type Session, type SessionView } from 'turnkeep';
import { warnProcess } from './delivery.js';
import type { ChatPress, ChatThread } from './platform.js';
import { chatViewOf, sessionOf, type Setup } from './records.js';
import { readButton } from './requests.js';

const SETTLED = 'That has been answered already, or no longer needs an answer.';

/** Nothing waits for a whisper: it is a courtesy, and the platform wants its acknowledgement. */
export function whisper({ platform }: Setup, thread: ChatThread, to: Actor, text: string): void {
  platform.whisper?.(thread, to, text).catch((error: unknown) => warnProcess(`A whisper failed: ${messageOf(error)}`));
}

/** Whose turn made a pending request. It comes from the log, never from the button. */
export async function requesterOf(
  setup: Setup,
  tenant: string,
  view: SessionView,
  requestId: string,
): Promise<Actor | undefined> {
  const sessions = setup.harness.tenant(tenant);
  const session = sessions.session(view.id);
  const { turn } = chatViewOf(setup, view);
  if (turn)
    for await (const entry of session.entries({ after: turn.after }))
      if (entry.type === 'request.opened' && entry.request.id === requestId)
        return entry.turnId === turn.id ? turn.requester : undefined;
  for await (const entry of session.entries())
    if (entry.type === 'child.reported' && entry.pending?.some(({ id }) => id === requestId))
      return chatViewOf(setup, await sessions.session(entry.id).view()).turn?.requester;
  return undefined;
}

/** Resolves to whether this answer is the one that counts. */
export async function respond(session: Session, requestId: string, answer: Answer): Promise<boolean> {
  try {
    await session.respond(requestId, answer);
    return true;
  } catch (error) {
    if (error instanceof HarnessError && error.code === 'request_settled') return false;
    throw error;
  }
}

export async function press(setup: Setup, { thread, actor, value, external }: ChatPress): Promise<void> {
  const session = sessionOf(setup, thread);
  const view = await session.view();
  const [request, answer] = readButton(value, view.pending) ?? [];
  if (!request || !answer) return whisper(setup, thread, actor, SETTLED);
  const requester = await requesterOf(setup, thread.tenant, view, request.id);
  const approvers = request.kind === 'approval' ? setup.options.approvers : undefined;
  // A test such as "anyone but the requester" must not let in an outsider whom `users` hasn't.
  const isStranger = external && !chatViewOf(setup, view).people.includes(actor.id);
  const allowed =
    typeof approvers === 'function'
      ? !isStranger && (await approvers({ actor, requester, request, thread }))
      : (approvers ?? [requester?.id]).includes(actor.id);
  if (allowed !== true)
    return whisper(
      setup,
      thread,
      actor,
      approvers ? "You can't decide this." : 'Only the person who asked can answer.',
    );
  if (!(await respond(session, request.id, { ...answer, actor }))) whisper(setup, thread, actor, SETTLED);
}
