import { messageOf, type HarnessEvent } from 'turnkeep';
import { Board, type Place } from './board.js';
import { layOut, noticeOf, type TurnEnd } from './layout.js';
import type { Pacer } from './pacer.js';
import type { Setup } from './records.js';
import type { Card } from './requests.js';
import { persist, retryAfter } from './retry.js';
import { isPending, Story, type Part, type RequestPart } from './story.js';

const DELIVER_FOR_MS = 6 * 60 * 60_000;

export interface ReplyOptions extends Place {
  /** The turn's entries come after this one. Absent if it ended before it took its input. */
  after?: number;
  /** A background child only asks in the thread. Its parent reports what it says. */
  requestsOnly: boolean;
}

/** Shows one turn in its thread, for as long as this process holds the session's lease. */
export class Reply {
  readonly turnId: string;
  /** Whether the turn is about to give up its lease. */
  pausing = false;
  readonly #setup: Setup;
  readonly #pacer: Pacer;
  readonly #options: ReplyOptions;
  readonly #board: Board;
  readonly #story = new Story();
  readonly #abandoned = new AbortController();
  #after: number | undefined;
  /** The reply that streams. A step that ends replaces the object. */
  #draft = { text: '' };
  #drawing: Promise<unknown> | undefined;
  #end: TurnEnd | undefined;
  #finished: Promise<void> | undefined;

  constructor(setup: Setup, pacer: Pacer, options: ReplyOptions) {
    [this.#setup, this.#pacer, this.#options] = [setup, pacer, options];
    ({ turnId: this.turnId, after: this.#after } = options);
    this.#board = new Board(setup, options);
  }

  get ended(): boolean {
    return !!this.#end;
  }

  hear(event: HarnessEvent): void {
    if (event.type === 'text.delta') this.#draft.text += event.text;
    else if (event.type.startsWith('step.')) this.#draft = { text: '' };
    if (event.type === 'step.started' || event.type === 'tool.started') this.pausing = false;
    if (!this.#end && !this.pausing) this.#pacer.request(this.#options.thread.tenant, this.#drawDraft);
  }

  /** Resolves when the turn's requests are in the thread. */
  pause(): Promise<void> {
    this.pausing = true;
    return this.#deliver();
  }

  /** Resolves when the whole turn is in the thread, or never can be. */
  finish(end: TurnEnd): Promise<void> {
    this.#end ??= end;
    return (this.#finished ??= this.#deliver());
  }

  abandon(): void {
    this.#pacer.withdraw(this.#options.thread.tenant, this.#drawDraft);
    this.#abandoned.abort();
  }

  /** A draft that fails is only late: another follows, and `#deliver` has the last word. */
  readonly #drawDraft = (): void => {
    const again = () => {
      if (!this.#end && !this.pausing && !this.#abandoned.signal.aborted)
        this.#pacer.request(this.#options.thread.tenant, this.#drawDraft);
    };
    if (this.#drawing) return again();
    this.#draw(false).catch((error: unknown) => retryAfter(this.#setup.platform, error) !== undefined && again());
  };

  async #deliver(): Promise<void> {
    const { thread, warn } = this.#options;
    const { signal } = this.#abandoned;
    this.#pacer.withdraw(thread.tenant, this.#drawDraft);
    await persist(this.#setup.platform, { forMs: DELIVER_FOR_MS, signal }, async () => {
      do {
        await this.#drawing;
        await this.#pacer.released(thread.tenant, signal);
      } while (this.#drawing);
      await this.#draw(true);
    }).catch((error: unknown) => {
      if (!signal.aborted) warn(`A reply could not be delivered to thread ${thread.id}: ${messageOf(error)}`);
    });
  }

  #draw(settled: boolean): Promise<void> {
    const drawn = (async () => {
      await this.#board.survey();
      const cards = this.#cardsOf(await this.#parts(), settled);
      await this.#board.show(cards, settled && this.#after !== undefined, this.#abandoned.signal);
    })();
    this.#drawing = drawn
      .catch((error: unknown) =>
        this.#pacer.hold(this.#options.thread.tenant, retryAfter(this.#setup.platform, error) ?? 0),
      )
      .finally(() => (this.#drawing = undefined));
    return drawn;
  }

  async #parts(): Promise<Part[]> {
    if (this.#after === undefined) return [];
    const draft = this.#draft;
    for await (const entry of this.#options.session.entries({ after: this.#after })) {
      this.#story.add(entry);
      this.#after = entry.seq;
    }
    // The step may have ended too late for that reading.
    if (draft !== this.#draft) return this.#parts();
    const { parts } = this.#story;
    return draft.text.trim() && !this.#end ? [...parts, { kind: 'text', text: draft.text }] : parts;
  }

  #cardsOf(parts: Part[], settled: boolean): Map<string, Card> {
    const shown = (part: RequestPart) => isPending(part) || this.#board.has(part.request.id);
    const requests = parts.filter((part) => part.kind === 'request');
    if (this.#options.requestsOnly) return layOut(requests, shown, false);
    const cards = layOut(parts, shown, !settled && !requests.some(isPending));
    const notice = this.#end && noticeOf(this.#end);
    return notice ? cards.set('end', { markdown: notice, buttons: [] }) : cards;
  }
}
