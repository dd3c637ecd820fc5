import { setTimeout as sleep } from 'node:timers/promises';
import { HarnessError, messageOf } from 'turnkeep';

/** After an outage, owners get this long to renew the leases that lapsed in it. It is more than the pause between tries. */
const RENEWAL_GRACE_MS = 2000;
const MAX_PAUSE_MS = 500;

// A stalled transaction, a serialisation failure and a deadlock: worth another try, but the database is there.
const CONFLICT_STATE = /^(25P03|40001|40P01)$/;
// Lost connections, shutdowns, too many connections, and a standby after a failover.
const OUTAGE_STATE = /^(08...|57P0[1235]|53300|25006)$/;
// ENOENT is the Unix socket of a server that is down.
const OUTAGE_ERRNO = /^(ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ENOENT)/;
// The driver's own errors have no code.
const OUTAGE_MESSAGE = /connection terminated|not queryable|read timeout|timeout exceeded when trying|timeout expired/i;

const ADVICE: Record<string, string> = {
  ERR_INVALID_URL: 'Percent-encode any "/", "?" or "#" in its password.',
  '42501': "The role must own the store's schemas, or be allowed to create them.",
};

export const codeOf = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code);

const isOutage = (error: unknown) =>
  OUTAGE_STATE.test(codeOf(error)) || OUTAGE_ERRNO.test(codeOf(error)) || OUTAGE_MESSAGE.test(messageOf(error));
const isPassing = (error: unknown) => isOutage(error) || CONFLICT_STATE.test(codeOf(error));

function failure(cause: unknown): HarnessError {
  const reason = [messageOf(cause) || codeOf(cause), ADVICE[codeOf(cause)]].filter(Boolean).join('. ');
  return new HarnessError('store_failed', `Postgres failed: ${reason}`, { cause });
}

/** What a replica knows of its database's absences, and how long it puts up with one. */
export class Outages {
  #limitMs: number;
  #down = false;
  #givenUp = false;
  #graceEnd = 0;

  constructor(limitMs: number) {
    this.#limitMs = limitMs;
  }

  /** How much longer a lapsed lease should count as held, since its owner may have had no way to renew it. */
  get graceMs(): number {
    return Math.max(0, Math.ceil(this.#graceEnd - performance.now()));
  }

  tolerate(limitMs: number): void {
    this.#limitMs = limitMs;
  }

  /** Fails the work that is paused, and pauses none until the database has answered again. */
  giveUp(): void {
    this.#givenUp = true;
  }

  noteAnswer(): void {
    if (this.#down) this.#graceEnd = performance.now() + RENEWAL_GRACE_MS;
    this.#down = this.#givenUp = false;
  }

  noteFailure(error: unknown): void {
    this.#down ||= isOutage(error);
  }

  /** Tries until it works, fails for good, or the outage has lasted too long. `work` learns whether it is a repeat. */
  async persist<T>(work: (again: boolean) => Promise<T>): Promise<T> {
    const began = performance.now();
    for (let attempt = 0; ; attempt++) {
      try {
        return await work(attempt > 0);
      } catch (error) {
        if (error instanceof HarnessError) throw error;
        if (!isPassing(error) || this.#givenUp || performance.now() - began > this.#limitMs) throw failure(error);
      }
      await sleep(Math.min(MAX_PAUSE_MS, 20 * 2 ** attempt) * (0.5 + Math.random()));
    }
  }
}
