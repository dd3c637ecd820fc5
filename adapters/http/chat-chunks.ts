import type { UIMessage, UIMessageChunk } from 'ai';
import type { Item, PendingRequest, Projection } from 'turnkeep';

type Card = Extract<Item, { kind: 'call' }>;
type Chunks = Generator<UIMessageChunk, void>;

const FIELDS = ['reasoning', 'text'] as const;
/** Keeps the client from running a tool itself, or from sending its result back. */
const OURS = { providerExecuted: true };

/** The approvals that a person has answered in a message, and that the server may not know yet. */
export const answersIn = ({ parts }: UIMessage): { id: string; approved: boolean; reason?: string; callId: string }[] =>
  parts.flatMap((part) =>
    'approval' in part && part.approval && part.state === 'approval-responded'
      ? { ...part.approval, callId: part.toolCallId }
      : [],
  );

/** Turns the projections of one turn into the chunks of one assistant message. */
export class TurnChunks {
  finished = false;
  readonly #turnId: string;
  /** The message that goes on, until the first projection has been matched with it. */
  #shown: UIMessage | undefined;
  /** The items that the client has in full. */
  readonly #done = new Set<string>();
  /** The calls that the client has a part for. */
  readonly #opened = new Set<string>();
  /** The entry of the step that the client is in, or `draft` while that has none. */
  #step: number | 'draft' | undefined;
  #sent = { reasoning: '', text: '' };

  constructor(turnId: string, shown?: UIMessage) {
    [this.#turnId, this.#shown] = [turnId, shown];
  }

  /** What takes the client to this projection. */
  *upTo(projection: Projection): Chunks {
    const { view } = projection;
    const items = this.#itemsIn(projection);
    if (this.#shown) yield* this.#goOnFrom(this.#shown, items);
    for (const item of items) {
      if (this.#done.has(item.id)) continue;
      if (item.kind === 'reply') yield* this.#reply(item);
      else if (item.kind === 'call') yield* this.#call(item);
    }
    const last = items.at(-1);
    if (last?.kind === 'end') {
      yield* this.#dropDraft();
      if (last.status === 'failed') yield { type: 'error', errorText: last.error.message };
      const limit = last.status === 'limit' ? last.limit : undefined;
      yield* this.#finish(last.status === 'completed' ? 'stop' : limit === 'output' ? 'length' : 'other', last.status);
    } else if (view.turnId === this.#turnId && view.status === 'waiting') {
      yield* this.#requests(
        view.pending,
        items.filter((item): item is Card => item.kind === 'call' && !this.#done.has(item.id)),
      );
      yield* this.#finish('tool-calls', 'waiting');
    } else if (view.turnId !== this.#turnId && !view.queue.some(({ id }) => id === this.#turnId)) {
      yield* this.#finish('other');
    }
  }

  /** From after the turn's input to its end, as far as the projection reaches back. */
  #itemsIn({ items, view }: Projection): Item[] {
    const end = items.findLastIndex((item) => item.kind === 'end' && item.turnId === this.#turnId);
    if (end < 0 && view.turnId !== this.#turnId) return [];
    const until = end < 0 ? items : items.slice(0, end + 1);
    const start = until.findLastIndex((item) =>
      item.kind === 'end' ? item.turnId !== this.#turnId : item.kind === 'input' && item.commandId === this.#turnId,
    );
    return until.slice(start + 1);
  }

  /** The client has everything up to the step that waited, but for the results of that step's calls. */
  *#goOnFrom(shown: UIMessage, items: Item[]): Chunks {
    this.#shown = undefined;
    for (const part of shown.parts) if ('toolCallId' in part) this.#opened.add(part.toolCallId);
    const step = items.findLast((item) => item.kind === 'call' && this.#opened.has(item.callId))?.seq ?? 0;
    for (const { id, seq, kind } of items)
      if (id !== 'draft' && (seq < step || (seq === step && kind !== 'call'))) this.#done.add(id);
    this.#step = step || undefined;
    for (const { id, callId: toolCallId, approved } of answersIn(shown)) {
      if (id !== toolCallId) continue;
      yield approved
        ? { type: 'tool-output-available', toolCallId, output: 'Approved.', ...OURS }
        : { type: 'tool-output-denied', toolCallId };
    }
  }

  *#enter(step: number | 'draft'): Chunks {
    if (this.#step !== step && this.#step !== 'draft') {
      if (this.#step) yield { type: 'finish-step' };
      yield { type: 'start-step' };
    }
    this.#step = step;
  }

  /** Takes back the text of a step that has failed. */
  *#dropDraft(): Chunks {
    if (this.#sent.text || this.#sent.reasoning) yield { type: 'reset-step' };
    this.#sent = { reasoning: '', text: '' };
  }

  *#reply(item: Extract<Item, { kind: 'reply' }>): Chunks {
    yield* this.#enter(item.id === 'draft' ? 'draft' : item.seq);
    if (FIELDS.some((field) => item[field].slice(0, this.#sent[field].length) !== this.#sent[field]))
      yield* this.#dropDraft();
    for (const id of FIELDS) {
      const delta = item[id].slice(this.#sent[id].length);
      if (delta && !this.#sent[id]) yield { type: `${id}-start`, id };
      if (delta) yield { type: `${id}-delta`, id, delta };
      this.#sent[id] = item[id];
    }
    if (item.id === 'draft') return;
    for (const id of FIELDS) if (item[id]) yield { type: `${id}-end`, id };
    this.#sent = { reasoning: '', text: '' };
    this.#done.add(item.id);
  }

  *#call({ id, seq, callId: toolCallId, tool, input, status, output = '' }: Card): Chunks {
    if (!toolCallId) return;
    if (!this.#opened.has(toolCallId)) {
      yield* this.#dropDraft();
      yield* this.#enter(seq);
      yield { type: 'tool-input-available', toolCallId, toolName: tool, input, ...OURS };
      this.#opened.add(toolCallId);
    }
    if (status === 'running' || status === 'waiting') return;
    if (status === 'ok') yield { type: 'tool-output-available', toolCallId, output, ...OURS };
    else if (status === 'denied') yield { type: 'tool-output-denied', toolCallId };
    else yield { type: 'tool-output-error', toolCallId, errorText: output, ...OURS };
    this.#done.add(id);
  }

  /** An approval shows the whole input that would run. One that a call passes on from a child gets its own part. */
  *#requests(pending: PendingRequest[], open: Card[]): Chunks {
    const unasked = new Set(open);
    for (const request of pending) {
      const { id, kind, tool, input, reason } = request;
      if (kind === 'question') {
        yield { type: 'data-question', id, data: request };
        continue;
      }
      const card = open.find((one) => one.tool === tool && one.requestIds?.length === 1 && one.requestIds[0] === id);
      const toolCallId = card?.callId ?? id;
      unasked.delete(card!);
      yield { type: 'tool-input-available', toolCallId, toolName: tool, input, ...OURS };
      yield { type: 'tool-approval-request', toolCallId, approvalId: id, reason };
    }
    // The client sends its answers only when every other call of the step has an output.
    for (const { callId: toolCallId } of unasked)
      yield { type: 'tool-output-available', toolCallId, output: 'Waiting for an answer.', ...OURS };
  }

  *#finish(finishReason: 'stop' | 'length' | 'tool-calls' | 'other', status?: string): Chunks {
    if (this.#step) yield { type: 'finish-step' };
    yield { type: 'finish', finishReason, messageMetadata: { turnId: this.#turnId, status } };
    this.finished = true;
  }
}
