import { setTimeout as sleep } from 'node:timers/promises';

/** Shares a tenant's allowance of edits between its threads: one draft is drawn in each interval, in turn. */
export class Pacer {
  readonly #intervalMs: number;
  readonly #lines = new Map<string, { waiting: Set<() => void>; timer: NodeJS.Timeout }>();
  readonly #heldUntil = new Map<string, number>();

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
  }

  /** Calls `draw` once when its turn comes, however often it is asked for until then. */
  request(tenant: string, draw: () => void): void {
    const line = this.#lines.get(tenant) ?? {
      waiting: new Set(),
      timer: setInterval(() => this.#tick(tenant), this.#intervalMs).unref(),
    };
    this.#lines.set(tenant, line);
    line.waiting.add(draw);
  }

  withdraw(tenant: string, draw: () => void): void {
    this.#lines.get(tenant)?.waiting.delete(draw);
  }

  /** Honours a rate limit, for all of the tenant's threads. */
  hold(tenant: string, ms: number): void {
    if (ms > this.#heldFor(tenant)) this.#heldUntil.set(tenant, Date.now() + ms);
  }

  async released(tenant: string, signal: AbortSignal): Promise<void> {
    for (let ms; (ms = this.#heldFor(tenant)) > 0;) await sleep(ms, undefined, { signal });
  }

  #heldFor(tenant: string): number {
    const ms = (this.#heldUntil.get(tenant) ?? 0) - Date.now();
    if (ms <= 0) this.#heldUntil.delete(tenant);
    return Math.max(0, ms);
  }

  #tick(tenant: string): void {
    const { waiting, timer } = this.#lines.get(tenant)!;
    const [next] = waiting;
    if (!next) {
      clearInterval(timer);
      this.#lines.delete(tenant);
    } else if (!this.#heldFor(tenant)) {
      waiting.delete(next);
      next();
    }
  }
}
