import { HarnessError, type PluginState, type Session, type SessionView } from 'turnkeep';
import type { ChatMessage } from './platform.js';
import { requesterOf, respond, whisper } from './press.js';
import { chatViewOf, extrasKey, meaningKey, sessionOf, withState, type Extras, type Setup } from './records.js';
import { readReply } from './requests.js';

const REMEMBERED_MESSAGES = 100;
const STOP = /^(stop|cancel)[.!]*$/i;

/** What a message does depends on the moment. The first delivery decides it, so a retried "stop" can't hit the next turn. */
type Meaning = { is: 'input' } | { is: 'stop'; turnId?: string } | { is: 'answer'; requestId: string };

export async function receive(setup: Setup, message: ChatMessage): Promise<void> {
  const { thread, author: actor } = message;
  const view = await sessionOf(setup, thread).view();
  if (!message.addressed && !isFollowUp(setup, view, message)) return;
  if (!(await mayUse(setup, message)))
    return message.addressed ? tell(setup, message, "You can't use this bot.") : undefined;

  const { context } = setup.options;
  // `undefined` would leave the last speaker's context in place.
  const session = sessionOf(setup, thread, context && ((await context(message)) ?? null));
  const proposed = await meaningOf(setup, view, message);
  const meaning = await withState(setup, session, (state) => decide(state, message, proposed), actor);
  if (meaning.is === 'stop') {
    if (meaning.turnId === undefined) return tell(setup, message, 'Nothing is running.');
    return session.cancel({ turnId: meaning.turnId });
  }
  if (meaning.is === 'answer') {
    const request = view.pending.find(({ id }) => id === meaning.requestId);
    // Unless another answer came first, a question that is no longer pending was answered by this same message.
    if (!request || (await respond(session, request.id, { ...readReply(request, message.text), actor }))) return;
  }
  await submit(setup, session, view, message);
}

/** Whispers once, though a message may come twice, as each mention does from Slack. */
function tell(setup: Setup, { thread, id, author }: ChatMessage, text: string): void {
  const { whispered } = setup;
  const key = JSON.stringify([thread.tenant, thread.id, id]);
  if (whispered.has(key)) return;
  if (whispered.add(key).size > REMEMBERED_MESSAGES) whispered.delete(whispered.values().next().value!);
  whisper(setup, thread, author, text);
}

function isFollowUp(setup: Setup, view: SessionView, { author }: ChatMessage): boolean {
  const { followUps = 'participants' } = setup.options;
  if (!view.revision || followUps === 'none') return false;
  return followUps === 'anyone' || chatViewOf(setup, view).people.includes(author.id);
}

async function mayUse({ options: { users } }: Setup, message: ChatMessage): Promise<boolean> {
  if (typeof users === 'function') return (await users(message)) === true;
  return users ? users.includes(message.author.id) : !message.external;
}

async function meaningOf(setup: Setup, view: SessionView, message: ChatMessage): Promise<Meaning> {
  const { thread, author, files } = message;
  const text = message.text.trim();
  if (files?.length || !text) return { is: 'input' };
  if (STOP.test(text)) return { is: 'stop', turnId: view.turnId ?? view.queue[0]?.id };
  for (const { id, kind } of view.pending)
    if (kind === 'question' && (await requesterOf(setup, thread.tenant, view, id))?.id === author.id)
      return { is: 'answer', requestId: id };
  return { is: 'input' };
}

/** Records a message's meaning, unless another delivery of it has. */
async function decide(state: PluginState, message: ChatMessage, proposed: Meaning): Promise<Meaning> {
  const { id, author, files = [], addressed } = message;
  const key = meaningKey(id);
  if (state.get(key)) return state.get<Meaning>(key)!;
  const known = state.keys().filter((other) => other.startsWith(meaningKey('')));
  for (const old of known.slice(0, 1 - REMEMBERED_MESSAGES)) state.delete(old);
  state.update<Meaning>(key, (first) => first ?? proposed);
  if (!state.get<string[]>('people')?.includes(author.id))
    state.update<string[]>('people', (people = []) => [...new Set([...people, author.id])]);
  const extras: Extras = { files, midThread: addressed && !!message.midThread };
  if (proposed.is === 'input' && (files.length || extras.midThread)) state.set(extrasKey(id), extras);
  await state.save();
  return state.get<Meaning>(key)!;
}

async function submit(setup: Setup, session: Session, view: SessionView, message: ChatMessage): Promise<void> {
  const { id, author: actor, text } = message;
  try {
    const { duplicate } = await session.submit(text.trim() || '(no text)', { id, actor, whenBusy: 'steer' });
    if (!duplicate && view.status === 'waiting' && chatViewOf(setup, view).turn?.requester?.id !== actor.id)
      tell(setup, message, 'I\'ll get to this once the request above is answered. "stop" cancels that one.');
  } catch (error) {
    const code = error instanceof HarnessError && error.code;
    // A conflict is the same message, edited since.
    if (code === 'command_conflict') return;
    if (code !== 'queue_full' && code !== 'invalid_input') throw error;
    tell(setup, message, "I can't take that message: it is too long, or too many are waiting here.");
  }
}
