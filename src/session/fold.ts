import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../common/json.js';
import type { Entry, FactOf } from './entries.js';
import { addInput, addMessage, addNote, applyEdit } from './history.js';
import { isHostCall, textOf, type ResultPart, type StoredMessage } from './messages.js';
import {
  APPROVAL_KEY,
  callKey,
  grantKey,
  steers,
  SUBMIT_RESULT,
  type CallState,
  type SessionState,
  type TurnState,
  contextOf,
} from './state.js';
import { addUsage, noUsage, type Usage } from './types.js';

type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** Advances `state` by one entry. It reads no clock and does no I/O, so a reopened session equals the live one. */
export function fold(state: SessionState, entry: Entry): void {
  state.seq = entry.seq;
  if (state.compacting && /^(context|lease|step|turn)\./.test(entry.type)) state.compacting = false;
  if (state.turn) keepTime(state.turn, entry);
  if (entry.type === 'lease.taken') {
    const interrupted = state.turn ?? state.last;
    if (state.lease && interrupted) interrupted.crashes++;
    // A live request ends with the process that made it.
    for (const call of state.turn?.calls ?? []) call.requests = call.requests.filter(({ live }) => !live);
    state.lease = { owner: entry.owner, epoch: `${state.uid}:${entry.seq}` };
  } else if (entry.type === 'lease.released') {
    state.lease = undefined;
    if (state.last && entry.status !== 'active') state.last.settled = true;
  } else {
    state.revision = entry.seq;
    foldSession(state, entry);
  }
}

function foldSession(state: SessionState, entry: Entry): void {
  const { turn } = state;
  switch (entry.type) {
    case 'session.created':
      return void Object.assign(state, {
        uid: entry.uid,
        owner: entry.owner,
        context: entry.context,
        lineage: entry.lineage,
      });
    case 'input.accepted':
      return acceptInput(state, entry);
    case 'input.requeued':
      return void (state.inbox = state.inbox.map((input) =>
        input.id === entry.id ? { ...input, whenBusy: undefined } : input,
      ));
    case 'compaction.started':
      return void (state.compacting = true);
    case 'history.appended':
      if (!turn) return addHistory(state, entry.messages);
      return void (state.deferred = state.deferred.concat(entry.messages));
    case 'cancel.requested':
      return cancel(state, entry.turnId);
    case 'turn.started':
      return startTurn(state, entry);
    case 'agent.changed':
      return void (state.agent = { digest: entry.digest, ...entry.tokens });
    case 'actor.described':
      return void state.contexts.set(entry.actorId, entry.context);
    case 'mode.set':
      return void (state.mode = entry.mode);
    case 'usage.added':
      return spend(state, turn?.id === entry.turnId ? turn : undefined, entry.usage, entry.steps);
    case 'child.created':
      state.children.add(entry.id);
      if (!entry.background) turn?.children.add(entry.id);
      return;
    case 'child.reported':
      if (entry.pending?.length) state.relayed.set(entry.id, entry.pending);
      else if (entry.pending) state.relayed.delete(entry.id);
      for (const key of entry.unknown ?? []) state.unknown.add(key);
      for (const [key, granted] of entry.grants ?? []) state.grants.set(key, granted);
      return;
    case 'state.set': {
      const values = state.plugins.get(entry.plugin) ?? new Map<string, Json>();
      if (entry.value === undefined) return void values.delete(entry.key);
      return void state.plugins.set(entry.plugin, values.set(entry.key, entry.value));
    }
    case 'context.edited':
      state.abridged ||= entry.edit.type !== 'strip';
      return applyEdit(state.history, entry.edit, turn?.id);
    default:
      if (turn) foldTurn(state, turn, entry);
  }
}

function foldTurn(state: SessionState, turn: TurnState, entry: Entry): void {
  switch (entry.type) {
    case 'input.taken':
      return takeInput(state, turn, entry);
    case 'note.added':
      addNote(state.history, entry.text);
      if (!entry.reason) return;
      turn.notes[entry.reason]++;
      turn.continuing = entry.reason === 'continue';
      turn.finish = turn.output = undefined;
      return;
    case 'step.replied':
      return takeReply(state, turn, entry);
    case 'step.failed':
      if (entry.window) state.windows.set(entry.model, entry.window);
      return entry.usage && spend(state, turn, entry.usage, 0);
    case 'request.opened': {
      const call = callOf(turn, entry.callId);
      call.requests = [
        ...call.requests.filter(({ key }) => key !== entry.key),
        { key: entry.key, request: entry.request, live: entry.live },
      ];
      if (entry.key === APPROVAL_KEY) call.approvals++;
      return void Object.assign(call, { review: entry.review, started: call.started && !!entry.live });
    }
    case 'request.answered':
      return takeAnswer(state, turn, entry);
    case 'call.started': {
      const call = Object.assign(callOf(turn, entry.callId), { review: entry.review, started: true });
      if (state.unknown.size) state.unknown.delete(keyOfCall(call));
      return;
    }
    case 'call.ended':
      return endCall(state, turn, entry);
    case 'turn.paused':
      return void (turn.paused = true);
    case 'turn.ended':
      state.last = { outcome: entry.outcome, input: turn.input, children: turn.children, settled: false, crashes: 0 };
      state.turn = undefined;
      return addHistory(state, state.deferred.splice(0));
    default:
  }
}

/** Time counts while the turn works: not while it waits for a person, and not while no process runs it. */
function keepTime(turn: TurnState, entry: Entry): void {
  if (entry.type === 'lease.taken' || entry.type === 'request.answered') turn.clock = entry.at;
  else if (/^(step|call|request)\./.test(entry.type)) {
    turn.elapsedMs += Math.max(0, entry.at - turn.clock);
    turn.clock = entry.at;
  }
}

function acceptInput(state: SessionState, input: FactOf<'input.accepted'>): void {
  const { inbox, turn } = state;
  if (input.whenBusy !== 'interrupt') inbox.push(input);
  else {
    const interrupted = turn ?? inbox.find((queued) => !queued.cancelled);
    if (interrupted) cancel(state, interrupted.id);
    const firstLive = state.inbox.findIndex((queued) => !queued.cancelled && queued.whenBusy !== 'interrupt');
    state.inbox.splice(firstLive < 0 ? inbox.length : firstLive, 0, input);
  }
  if (turn && steers(input, state)) turn.paused = false;
}

function cancel(state: SessionState, turnId: string): void {
  if (state.turn?.id === turnId) Object.assign(state.turn, { cancelled: true, paused: false });
  else state.inbox = state.inbox.map((input) => (input.id === turnId ? { ...input, cancelled: true } : input));
}

const takeFromInbox = ({ inbox }: SessionState, id: string) =>
  inbox.splice(
    inbox.findIndex((input) => input.id === id),
    1,
  )[0]!;

function startTurn(state: SessionState, { turnId, limits, seq, at }: EntryOf<'turn.started'>): void {
  const input = takeFromInbox(state, turnId);
  if (state.last) state.last.settled = true;
  if (input.context !== undefined) state.contexts.set(input.actor?.id, input.context);
  state.context = contextOf(state, input.actor);
  state.turn = {
    id: turnId,
    seq,
    input,
    limits,
    taken: [],
    calls: [],
    text: '',
    continuing: false,
    steps: 0,
    usage: noUsage(),
    notes: { continue: 0, 'stop-hook': 0, repair: 0, loop: 0, closing: 0 },
    rejectedOutputs: 0,
    recent: [],
    repeats: 0,
    elapsedMs: 0,
    clock: at,
    crashes: 0,
    cancelled: input.cancelled ?? false,
    paused: false,
    children: new Set(),
  };
}

function takeInput(state: SessionState, turn: TurnState, { id, content }: FactOf<'input.taken'>): void {
  const input = id === turn.id ? turn.input : takeFromInbox(state, id);
  turn.taken.push(id);
  Object.assign(turn, { finish: undefined, output: undefined, continuing: false, repeats: 0 });
  if (input.call) turn.calls = [{ id: `call_${turn.seq}`, ...input.call, requests: [], approvals: 0, started: false }];
  else addInput(state.history, turn.id, content ?? input.content, input.actor);
  state.started ||= !input.call;
}

function addHistory(state: SessionState, messages: StoredMessage[]): void {
  const kinds = { user: 'input', assistant: 'reply', tool: 'results' } as const;
  for (const message of messages) addMessage(state.history, kinds[message.role], message);
}

function spend(state: SessionState, turn: TurnState | undefined, usage: Usage, steps: number): void {
  addUsage(state.usage, usage);
  if (!turn) return;
  addUsage(turn.usage, usage);
  turn.steps += steps;
}

function takeReply(state: SessionState, turn: TurnState, reply: EntryOf<'step.replied'>): void {
  const { content, model, usage, malformed } = reply;
  if (content.length) addMessage(state.history, 'reply', { role: 'assistant', content }).model = model;
  state.measured = { model, tokens: usage.inputTokens, estimate: reply.estimate, window: reply.window, at: reply.at };
  spend(state, turn, usage, 1);
  turn.text = (turn.continuing ? turn.text : '') + textOf(content);
  turn.continuing = false;
  turn.crashes = 0;
  turn.calls = content.filter(isHostCall).map(({ toolCallId: id, toolName: tool, input }) => ({
    id,
    tool,
    input,
    malformed: malformed && Object.hasOwn(malformed, id) ? malformed[id] : undefined,
    requests: [],
    approvals: 0,
    started: false,
  }));
  turn.finish = turn.calls.length ? undefined : reply.finish;
  if (reply.finish !== 'cut') turn.notes.continue = 0;
}

function takeAnswer(state: SessionState, turn: TurnState, { requestId, answer }: FactOf<'request.answered'>): void {
  turn.paused = false;
  for (const call of turn.calls) {
    const asked = call.requests.find(({ request }) => request.id === requestId);
    if (!asked) continue;
    asked.answer = answer;
    if (answer.remember && asked.key === APPROVAL_KEY) {
      state.grants.set(grantKey(turn, call.tool, call.review?.targets), answer.approve);
    }
  }
}

const callOf = (turn: TurnState, id: string) => turn.calls.find((call) => call.id === id)!;
const keyOfCall = (call: CallState) => callKey(call.tool, call.review?.input ?? call.input);

function endCall(
  state: SessionState,
  turn: TurnState,
  { callId, status, output, blob, review }: FactOf<'call.ended'>,
): void {
  const call = callOf(turn, callId);
  call.result = { status, output, blob };
  turn.crashes = 0;
  if (blob) state.abridged = true;
  if (status === 'unknown') state.unknown.add(keyOfCall(call));
  if (call.tool === SUBMIT_RESULT && turn.input.output) {
    if (status === 'ok') turn.output = { value: (review?.input ?? call.input).result ?? null };
    else turn.rejectedOutputs++;
  }
  if (turn.calls.every(({ result }) => result)) endStep(state, turn);
}

function endStep(state: SessionState, turn: TurnState): void {
  const { calls } = turn;
  turn.calls = [];
  if (turn.input.call) return void (turn.callResult = calls[0]!.result);
  const content = calls.map(({ id, tool, result }): ResultPart => ({
    type: 'tool-result',
    toolCallId: id,
    toolName: tool,
    output: result!.output,
  }));
  addMessage(state.history, 'results', { role: 'tool', content });
  // Matching either of the last two steps catches a model that repeats itself and one that bounces.
  turn.repeats = turn.recent.some((earlier) => sameStep(earlier, calls)) ? turn.repeats + 1 : 0;
  if (!turn.repeats) turn.notes.loop = 0;
  turn.recent = [calls, ...turn.recent.slice(0, 1)];
}

const sameStep = (a: CallState[], b: CallState[]) =>
  a.length === b.length &&
  a.every(
    ({ tool, input, result }, index) =>
      tool === b[index]!.tool &&
      isDeepStrictEqual(input, b[index]!.input) &&
      // A cut result names its own call, so the whole text is compared, by its blob.
      isDeepStrictEqual(result!.blob ?? result, b[index]!.result!.blob ?? b[index]!.result),
  );
