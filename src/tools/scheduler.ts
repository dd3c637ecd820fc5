import { randomUUID } from 'node:crypto';
import { messageOf } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import type { Fact, FactOf, Review } from '../session/entries.js';
import { HOST } from '../session/scope.js';
import { StateChanges } from '../session/state-changes.js';
import { APPROVAL_KEY, isWaiting, pendingOf, type CallState } from '../session/state.js';
import type { Answer, PendingRequest } from '../session/types.js';
import { answerFact } from './answers.js';
import { failed, type Call, type CallHost, type CallResult } from './call-host.js';
import { startCall, type RunningCall } from './execute.js';
import { afterTool, bound } from './output.js';
import { reviewCall, type Assessed, type Reviewed } from './review.js';
import type { WaitRequest } from './tool.js';

interface Slot {
  call: Call;
  /** `held`: reviewed, and behind an earlier call. `waiting`: for a person. */
  stage: 'reviewing' | 'held' | 'running' | 'asking' | 'waiting' | 'ending' | 'ended';
  reviewed?: Reviewed & { result?: undefined };
  /** How many side effects had run at its review. One more since then means that it is reviewed again. */
  reviewedAt: number;
  parallel: boolean;
  running?: RunningCall;
}

/**
 * Takes the calls of one reply through the pipeline. Reads run in parallel, and start while the model streams.
 * Any other call runs after every earlier one, before every later one, and only once the reply is complete.
 */
export class Scheduler {
  readonly #host: CallHost;
  readonly #slots: Slot[] = [];
  /** Resolves once the reply is on its way to the store, so that facts about its calls follow it. */
  readonly #reply = Promise.withResolvers<void>();
  #finished: PromiseWithResolvers<string[]> | undefined;
  #stopped = false;
  #effects = 0;

  constructor(host: CallHost) {
    this.#host = host;
  }

  add(call: Call): void {
    const slot: Slot = { call, stage: 'waiting', reviewedAt: 0, parallel: false };
    this.#slots.push(slot);
    const state = this.#stateOf(slot);
    if (!state || !isWaiting(state)) this.#work(this.#review(slot));
    else slot.parallel = state.review?.effect === 'read' || !!this.#host.tools.get(call.tool)?.tool.parallel;
  }

  /**
   * To be called once the reply's commit is queued. Resolves when every call has ended or is held up by a person,
   * with the ids of the requests that hold them up.
   */
  async finish(): Promise<string[]> {
    this.#finished = Promise.withResolvers();
    this.#host.log.listeners.add(this.#advance);
    this.#reply.resolve();
    this.#advance();
    try {
      return await this.#finished.promise;
    } finally {
      this.#host.log.listeners.delete(this.#advance);
    }
  }

  /** Aborts what runs. The calls of a reply that will never be stored get their terminal event here. */
  stop(): void {
    if (this.#stopped) return;
    this.#stopped = true;
    for (const { call, running } of this.#slots) {
      running?.stop();
      if (!running || this.#finished) continue;
      this.#host.emit('tool.ended', {
        callId: call.id,
        tool: call.tool,
        ...failed('cancelled', 'Its reply was dropped.'),
      });
    }
    this.#finished?.resolve([]);
  }

  readonly #advance = (): void => {
    if (this.#stopped) return;
    let [anyOpen, orderedOpen, busy] = [false, false, false];
    for (const slot of this.#slots) {
      if (slot.stage === 'waiting' && !isWaiting(this.#stateOf(slot)!)) this.#work(this.#review(slot));
      if (slot.stage === 'held') {
        const mayStart = this.#finished || slot.reviewed!.assessed.effect === 'read';
        if (mayStart && !(slot.parallel ? orderedOpen : anyOpen)) this.#work(this.#run(slot));
      }
      if (slot.stage === 'ended') continue;
      busy ||= slot.stage !== 'held' && slot.stage !== 'waiting';
      // A call that ends without having run holds nobody up.
      if (slot.stage === 'ending' && !slot.running) continue;
      anyOpen = true;
      orderedOpen ||= !slot.parallel || slot.stage === 'reviewing';
    }
    if (busy || !this.#finished) return;
    this.#stopped = true;
    this.#finished.resolve(anyOpen ? pendingOf(this.#host.log.state).map(({ id }) => id) : []);
  };

  /** Only a commit can fail, and commits follow `finish`. */
  #work(work: Promise<void>): void {
    work.then(this.#advance, (error: unknown) => this.#finished?.reject(error));
  }

  #resultTokens(): number {
    return this.#host.resultTokens(Math.max(this.#slots.length, this.#host.turn.calls.length));
  }

  readonly #outputTokens = (): Promise<number> => this.#reply.promise.then(() => this.#resultTokens());

  #stateOf({ call }: Slot): CallState | undefined {
    return this.#host.turn.calls.find(({ id }) => id === call.id);
  }

  async #review(slot: Slot): Promise<void> {
    slot.stage = 'reviewing';
    slot.reviewedAt = this.#effects;
    const reviewed = await reviewCall(this.#host, slot.call, this.#stateOf(slot), slot.reviewed?.review);
    if (reviewed.result) return this.#end(slot, reviewed.result, reviewed.review);
    const { assessed, review } = (slot.reviewed = reviewed);
    slot.parallel = assessed.effect === 'read' || !!assessed.ready.tool.parallel;
    if (review.verdict === 'allow') return void (slot.stage = 'held');
    return this.#ask(slot, new Map([[APPROVAL_KEY, { kind: 'approval', reason: review.hint }]]));
  }

  async #run(slot: Slot): Promise<void> {
    if (slot.reviewedAt !== this.#effects) return this.#review(slot);
    slot.stage = 'running';
    const host = this.#host;
    const { call } = slot;
    const { assessed, review } = slot.reviewed!;
    if (assessed.effect !== 'read') {
      host.unentered.add(call.id);
      await host.commit([{ type: 'call.started', callId: call.id, review }]);
      if (this.#stopped) return;
      host.unentered.delete(call.id);
    } else host.reading.add(call.id);
    const changes = new StateChanges(host.log, (facts) => host.commit(facts()));
    const began = Date.now();
    slot.running = startCall(host, call, assessed, {
      changes,
      state: this.#stateOf(slot),
      outputTokens: this.#outputTokens,
      ask: (request) => this.#askLive(slot, request),
    });
    const { result, waits } = await slot.running.done;
    if (!this.#stopped) host.reading.delete(call.id);
    if (assessed.effect !== 'read') this.#effects++;
    if (waits) return this.#ask(slot, waits, changes);
    return this.#end(slot, result, assessed.effect === 'read' ? review : undefined, {
      assessed,
      changes,
      ms: Date.now() - began,
    });
  }

  async #ask(slot: Slot, waits: Map<string, WaitRequest>, changes?: StateChanges): Promise<void> {
    slot.stage = 'asking';
    await this.#reply.promise;
    if (this.#stopped) return;
    const host = this.#host;
    const opened = [...waits].map(([key, request]) => this.#opening(slot, key, request));
    await host.commit([...(changes?.take() ?? []), ...opened]);
    for (const { request } of opened) await this.#offer(request);
    slot.stage = 'waiting';
  }

  async #askLive(slot: Slot, asked: WaitRequest): Promise<Answer> {
    await this.#reply.promise;
    if (this.#stopped || slot.stage !== 'running') throw new Error('The call has ended.');
    const opened = {
      ...this.#opening(slot, randomUUID(), asked),
      live: this.#host.attended ? ('attended' as const) : ('unattended' as const),
    };
    await this.#host.commit([opened]);
    const call = this.#stateOf(slot)!;
    await this.#offer(opened.request);
    await this.#host.answered([opened.request]);
    return (
      call.requests.find(({ key }) => key === opened.key)?.answer ?? { approve: false, reason: 'The call has ended.' }
    );
  }

  #opening({ call, reviewed }: Slot, key: string, asked: WaitRequest): FactOf<'request.opened'> {
    const { assessed, review } = reviewed!;
    const {
      kind = 'question',
      tool = call.tool,
      input = assessed.input,
      reason,
      expiresInMs = this.#host.requestTtlMs,
    } = asked;
    const request = toJson<PendingRequest>({
      id: randomUUID(),
      kind,
      tool,
      input,
      reason,
      expiresAt: expiresInMs && Date.now() + expiresInMs,
    });
    return {
      type: 'request.opened',
      turnId: this.#host.turn.id,
      callId: call.id,
      key,
      request,
      review: { ...review, input: assessed.input },
    };
  }

  async #offer(request: PendingRequest): Promise<void> {
    const host = this.#host;
    try {
      for (const hook of host.hooks.onRequest) {
        const answer = await hook({ request: toJson(request) });
        if (answer) return await host.log.transact((state) => answerFact(state, request.id, answer));
      }
    } catch (error) {
      host.emit('warning', { message: `An onRequest hook failed, so the request stays pending: ${messageOf(error)}` });
    }
  }

  async #end(
    slot: Slot,
    result: CallResult,
    review?: Review,
    ran?: { assessed: Assessed; changes: StateChanges; ms: number },
  ): Promise<void> {
    slot.stage = 'ending';
    if (!ran) this.#advance();
    await this.#reply.promise;
    if (this.#stopped) return;
    const host = this.#host;
    const { id: callId, tool } = slot.call;
    const hooked = ran && host.hooks.afterTool.length > 0;
    const full = hooked
      ? await afterTool(host, { callId, tool, input: ran.assessed.input, effect: ran.assessed.effect }, result)
      : result.output;
    const { output, whole } = bound(full, this.#resultTokens(), callId);
    const blob = whole && (await host.services(HOST).blobs.put(Buffer.from(whole)));
    const ended: Fact = { type: 'call.ended', callId, tool, status: result.status, output, blob, review, ms: ran?.ms };
    await host.commit(ran ? [...ran.changes.take(), ended] : [ended]);
    slot.stage = 'ended';
  }
}
