import { setTimeout as sleep } from 'node:timers/promises';

const GRACE_MS = 1000;
const KILL_POLL_MS = 10;
const LEFTOVER_POLL_MS = 500;

const live = new Set<ProcessGroup>();
const killAll = () => live.forEach((group) => group.signal('SIGKILL'));

/** A detached process and its descendants. They end when the host exits, even if nobody closed the harness. */
export class ProcessGroup {
  readonly #id: number;
  readonly #ending = Promise.withResolvers<void>();
  readonly ended = this.#ending.promise;
  #watch: NodeJS.Timeout | undefined;

  constructor(leaderPid: number) {
    this.#id = leaderPid;
    if (!live.size) process.on('exit', killAll);
    live.add(this);
  }

  /** Whether any process got the signal. An empty group is never signalled again, as its id may be reused. */
  signal(signal: NodeJS.Signals | 0): boolean {
    if (!live.has(this)) return false;
    try {
      return process.kill(-this.#id, signal);
    } catch {
      this.#forget();
      return false;
    }
  }

  /** Once the leader has gone, only asking tells when the rest have. */
  watchLeftovers(): void {
    if (this.signal(0)) this.#watch = setInterval(() => this.signal(0), LEFTOVER_POLL_MS).unref();
  }

  async kill(): Promise<void> {
    const deadline = performance.now() + GRACE_MS;
    this.signal('SIGTERM');
    while (this.signal(0) && performance.now() < deadline) await sleep(KILL_POLL_MS);
    this.signal('SIGKILL');
    this.#forget();
  }

  #forget(): void {
    clearInterval(this.#watch);
    if (live.delete(this) && !live.size) process.off('exit', killAll);
    this.#ending.resolve();
  }
}
