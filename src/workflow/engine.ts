import { setImmediate as nextTick } from 'node:timers/promises';
import PQueue from 'p-queue';
import {
  compileSchema,
  HarnessError,
  messageOf,
  type Json,
  type LimitName,
  type Schema,
  type ToolContext,
} from '../core.js';
import { fingerprint, Journal, type Settlement } from './journal.js';

const DEFAULT_CONCURRENCY = 8;
const MAX_NODES = 100_000;
/** How long a resumed run may take to come to the node that settled next. */
const MAX_REPLAY_GAP_MS = 5000;

/** Ends a run, whatever its code catches. */
export class RunStopped extends Error {
  readonly limit: LimitName | undefined;

  constructor(message: string, limit?: LimitName) {
    super(message);
    this.limit = limit;
  }
}

/** An ask, a tool call or a step. */
export interface NodeSpec {
  kind: 'ask' | 'tool' | 'step';
  label: string;
  /** What must be the same when the run resumes. */
  input: unknown;
  /** The shape of its result, which must stay the same too. */
  output?: Schema;
  /** Whether it starts only after the last node of the same kind and label has settled. */
  ordered?: boolean;
  run(node: { id: string; started: boolean; markStarted(): Promise<void> }): Promise<unknown>;
}

/**
 * Runs the nodes of one workflow. A result reaches the workflow only once it is on record, and results arrive one at
 * a time in the order of the record. So a resumed run sees exactly what the first one saw, races included.
 */
export class Engine {
  readonly journal: Journal;
  /** Rejects when the run must end. */
  readonly stopped: Promise<never>;
  /** Set by a workflow that runs elsewhere: resolves when it has reacted to every result so far. */
  caughtUp: () => Promise<unknown> = nextTick;
  readonly #context: ToolContext;
  readonly #stop: (error: unknown) => void;
  readonly #queue: PQueue;
  readonly #counts = new Map<string, number>();
  readonly #lastOf = new Map<string, Promise<unknown>>();
  readonly #running = new Map<string, string>();
  /** Nodes that the workflow awaits, by id. */
  readonly #issued = new Map<string, () => void>();
  /** The ids of settled nodes in order, and how many of them have been released. */
  readonly #order: string[];
  #released = 0;
  #releasing = false;
  #recording = 0;
  #gap: NodeJS.Timeout | undefined;
  #stuck: PromiseWithResolvers<void> | undefined;
  #nodes = 0;
  #over = false;

  constructor(context: ToolContext, concurrency = DEFAULT_CONCURRENCY) {
    this.#context = context;
    this.journal = new Journal(context.state, context.idempotencyKey);
    this.#order = [...this.journal.settled];
    this.#queue = new PQueue({ concurrency });
    const { promise, reject } = Promise.withResolvers<never>();
    this.stopped = promise;
    this.#stop = (error) => (this.close(), reject(error));
    promise.catch(() => {});
    context.signal.addEventListener('abort', () => this.#stop(context.signal.reason));
  }

  node(spec: NodeSpec): Promise<Json | undefined> {
    const name = `${spec.kind} ${fingerprint(spec.label)}`;
    const count = this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1).get(name)!;
    const [id, given] = [`${name} ${count}`, fingerprint(spec.input)];
    const record = this.journal.get(id);
    if (++this.#nodes > MAX_NODES) this.#stop(new RunStopped(`The workflow passed ${MAX_NODES} nodes.`, 'steps'));
    const { promise: result, resolve, reject } = Promise.withResolvers<Json | undefined>();
    const issue = async () => {
      const input = spec.output ? fingerprint([given, (await compileSchema(spec.output)).json]) : given;
      if (record && record.input !== input)
        this.#stop(changed(`${spec.kind} ${count} of "${spec.label}" has another input than before`));
      this.#issued.set(id, () => {
        const { value, error } = this.journal.get(id)!;
        return error === undefined ? resolve(structuredClone(value)) : reject(new Error(error));
      });
      void this.#release();
      return input;
    };
    const issued = issue();
    issued.catch(this.#stop);
    // A node that fails after it has lost a race is awaited by nobody.
    result.catch(() => {});
    if (record?.order === undefined) {
      const previous = (spec.ordered && this.#lastOf.get(name)) || Promise.resolve();
      const work = previous.then(async () => this.#run(spec, id, await issued, !!record)).catch(this.#stop);
      if (spec.ordered) this.#lastOf.set(name, work);
    }
    return result;
  }

  /** Does part of a node's work under the run's cap. */
  capped<T>(work: () => Promise<T>): Promise<T> {
    return this.#queue
      .add(() => (this.#over ? this.stopped : work()))
      .finally(() => void (this.#stuck && this.#release()));
  }

  /** As the call's `wait`, but only once nothing else can go on, since it suspends the whole run. */
  readonly wait: ToolContext['wait'] = async (key, request) => {
    const { promise } = (this.#stuck ??= Promise.withResolvers());
    void this.#release();
    await promise;
    return this.#context.wait(key, request);
  };

  close(): void {
    this.#over = true;
    clearTimeout(this.#gap);
  }

  async #run({ kind, label, run }: NodeSpec, id: string, input: string, started: boolean): Promise<void> {
    if (this.#over) return;
    this.#running.set(id, label);
    this.#context.progress({ kind, label, status: 'started' });
    let settlement: Settlement;
    try {
      const text = JSON.stringify(await run({ id, started, markStarted: () => this.journal.start(id, input) })) as
        string | undefined;
      settlement = text === undefined ? {} : { value: JSON.parse(text) as Json };
    } catch (error) {
      // What went wrong with the process is no result of the node.
      if (
        error instanceof RunStopped ||
        (error instanceof HarnessError && /^(closed|store_failed|lease_lost)$/.test(error.code))
      )
        throw error;
      settlement = { error: messageOf(error) };
    }
    this.#running.delete(id);
    if (this.#over) return;
    this.#recording++;
    const running: string[] = [];
    for (const other of this.#running.values()) if (running.push(other) >= 10) break;
    await this.journal.settle(id, input, settlement, running);
    this.#recording--;
    this.#order.push(id);
    this.#context.progress({ kind, label, status: settlement.error === undefined ? 'done' : 'failed' });
    void this.#release();
  }

  /** Hands results over in order, and lets the workflow react to each before the next. */
  async #release(): Promise<void> {
    if (this.#releasing) return;
    this.#releasing = true;
    clearTimeout(this.#gap);
    for (await this.caughtUp(); !this.#over && this.#issued.has(this.#order[this.#released]!); await this.caughtUp()) {
      const id = this.#order[this.#released++]!;
      this.#issued.get(id)!();
      this.#issued.delete(id);
    }
    this.#releasing = false;
    if (this.#over) return;
    if (this.#released < this.#order.length) {
      this.#gap = setTimeout(
        () => this.#stop(changed('it no longer comes to a node that it had settled')),
        MAX_REPLAY_GAP_MS,
      );
    } else if (this.#stuck && !this.#recording && !this.#queue.size && !this.#queue.pending) {
      this.#stuck.resolve();
      this.#stuck = undefined;
    }
  }
}

export const changed = (how: string) =>
  new RunStopped(
    `The workflow has changed since this run began: ${how}. Keep what varies inside steps, or start a new run with another id.`,
  );
