import { outputText, type Entry, type Input, type JsonObject, type ReplyPart, type Review } from 'turnkeep';
import { addUsage, noUsage } from './log-source.js';
import type { TimelineCall, TimelineRequest, TimelineStep, TimelineTurn } from './timeline-types.js';

type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

const joined = (parts: ReplyPart[], type: 'text' | 'reasoning') =>
  parts.map((part) => (part.type === type ? part.text : '')).join('');

/** Builds one turn of a timeline from its entries, in order. */
export class TurnReader {
  readonly turn: TimelineTurn;
  readonly #inputs: Map<string, Input>;
  readonly #calls = new Map<string, TimelineCall>();
  readonly #open = new Map<string, { request: TimelineRequest; call: TimelineCall }>();
  #notes: string[] = [];

  /** `inputs` holds those that are accepted and not yet taken. */
  constructor({ turnId, seq, at }: EntryOf<'turn.started'>, inputs: Map<string, Input>) {
    this.#inputs = inputs;
    const lists = { inputs: [], steps: [], children: [], compactions: [] };
    this.turn = { turnId, seq, at, status: 'running', ...lists, usage: noUsage(), childSteps: 0, ms: 0, waitMs: 0 };
  }

  read(entry: Entry): void {
    const { turn } = this;
    // Entries come from several machines, whose clocks may differ.
    const passed = Math.max(0, entry.at - turn.at - turn.ms);
    turn.ms += passed;
    if (this.#open.size) turn.waitMs += passed;
    this.#apply(entry);
    if (entry.type === 'turn.ended') Object.assign(turn, entry.outcome, { callStatus: undefined });
    else turn.status = this.#open.size ? 'waiting' : 'running';
  }

  #apply(entry: Entry): void {
    const { turn } = this;
    const { seq, at } = entry;
    switch (entry.type) {
      case 'input.taken':
        return this.#take(entry);
      case 'note.added':
        return void this.#notes.push(entry.text);
      case 'step.replied':
        return this.#reply(entry);
      case 'step.failed': {
        const { model, message: error, usage = noUsage(), window } = entry;
        return this.#addStep(entry, { model, finish: 'failed', error, usage, window });
      }
      case 'usage.added':
        if (entry.turnId !== turn.turnId) return;
        turn.childSteps += entry.steps;
        return addUsage(turn.usage, entry.usage);
      case 'child.created':
        return void turn.children.push(entry.id);
      case 'context.edited':
        return void (entry.edit.type !== 'strip' && turn.compactions.push({ seq, at, kind: entry.edit.type }));
      case 'request.opened': {
        const call = this.#update(entry, 'waiting');
        const request = { ...entry.request, at };
        call.requests.push(request);
        return void this.#open.set(request.id, { request, call });
      }
      case 'request.answered':
        return this.#answer(entry);
      case 'call.started':
        return void this.#update(entry, 'running');
      case 'call.ended':
        return void Object.assign(this.#update(entry, entry.status), {
          output: outputText(entry.output),
          ms: entry.ms,
        });
      default:
    }
  }

  #take(entry: EntryOf<'input.taken'>): void {
    const { content, actor, call } = this.#inputs.get(entry.id)!;
    this.#inputs.delete(entry.id);
    const text = outputText({ type: 'content', value: entry.content ?? content });
    this.turn.inputs.push({ seq: entry.seq, at: entry.at, text, actor });
    if (call) this.#addStep(entry, { calls: [this.#addCall(`call_${this.turn.seq}`, call.tool, call.input)] });
  }

  #reply(entry: EntryOf<'step.replied'>): void {
    const { model, finish, usage, window, ms, content } = entry;
    const calls = content.flatMap((part) =>
      part.type === 'tool-call' ? this.#addCall(part.toolCallId, part.toolName, part.input) : [],
    );
    // A call that ran at the provider has its result in the reply.
    for (const part of content) {
      const call = part.type === 'tool-result' && this.#calls.get(part.toolCallId);
      if (!call) continue;
      call.status = part.output.type.startsWith('error') ? 'error' : 'ok';
      call.output = outputText(part.output);
    }
    const words = { text: joined(content, 'text'), reasoning: joined(content, 'reasoning') };
    this.#addStep(entry, { model, finish, ...words, calls, usage, window, ms });
  }

  #addStep({ seq, at }: Entry, fields: Partial<TimelineStep>): void {
    const blank = { finish: 'done' as const, text: '', reasoning: '', calls: [], usage: noUsage() };
    const step = { seq, at, notes: this.#notes, ...blank, ...fields };
    this.#notes = [];
    this.turn.steps.push(step);
    addUsage(this.turn.usage, step.usage);
  }

  #addCall(callId: string, tool: string, input: JsonObject): TimelineCall {
    const call: TimelineCall = { callId, tool, input, status: 'running', requests: [] };
    this.#calls.set(callId, call);
    return call;
  }

  #update({ callId, review }: { callId: string; review?: Review }, status: TimelineCall['status']): TimelineCall {
    const call = Object.assign(this.#calls.get(callId)!, { status });
    if (review) call.decision = review;
    if (status !== 'waiting') for (const { id } of call.requests) this.#open.delete(id);
    return call;
  }

  #answer({ requestId, answer, at }: EntryOf<'request.answered'>): void {
    const asked = this.#open.get(requestId);
    if (!asked) return;
    this.#open.delete(requestId);
    Object.assign(asked.request, { answer, answeredAt: at });
    if (!asked.call.requests.some(({ id }) => this.#open.has(id))) asked.call.status = 'running';
  }
}
