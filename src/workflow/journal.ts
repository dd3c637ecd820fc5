import { hash } from 'node:crypto';
import type { Json, PluginState } from '../core.js';

/** How a node ended. */
export type Settlement = { value?: Json; error?: undefined } | { error: string; value?: undefined };

/** A node on record. `order` is set once it has settled, and is its place among those that have. */
export type NodeRecord = Settlement & { input: string; order?: number };

/** A run in `view().plugins`, under its plugin's name. */
export type Progress = { done: number; running: string[]; mermaid?: string };

export const fingerprint = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 16);

/** The nodes of one run, kept as plugin state in the session's log. */
export class Journal {
  /** Tells this run's agents from those of other runs in the session. */
  readonly runId: string;
  /** The ids of the nodes that had settled when it was opened, in their order. */
  readonly settled: string[] = [];
  readonly #state: PluginState;
  readonly #prefix: string;
  #count: number;

  constructor(state: PluginState, idempotencyKey: string) {
    this.#state = state;
    this.runId = fingerprint(idempotencyKey);
    this.#prefix = `node ${this.runId} `;
    for (const key of this.#keys()) {
      const { order } = state.get<NodeRecord>(key)!;
      if (order !== undefined) this.settled[order] = key.slice(this.#prefix.length);
    }
    this.#count = this.settled.length;
  }

  get(id: string): NodeRecord | undefined {
    return this.#state.get<NodeRecord>(this.#prefix + id);
  }

  /** Puts on record that a side effect is about to start. */
  start(id: string, input: string): Promise<void> {
    this.#state.set(this.#prefix + id, { input });
    return this.#state.save({ sync: true });
  }

  settle(id: string, input: string, settlement: Settlement, running: string[]): Promise<void> {
    this.#state.set(this.#prefix + id, { input, order: this.#count++, ...settlement });
    this.#state.set('progress', { done: this.#count, running });
    return this.#state.save();
  }

  /** Lets a long-lived session forget a finished run. The log still has it. */
  discard(): void {
    for (const key of this.#keys()) this.#state.delete(key);
  }

  #keys(): string[] {
    return this.#state.keys().filter((key) => key.startsWith(this.#prefix));
  }
}

/** The latest run's progress. */
export function progressOf(state: Pick<PluginState, 'get'>): Progress | undefined {
  const progress = state.get<Progress>('progress');
  return progress && { ...progress, mermaid: state.get<string>('mermaid') };
}
