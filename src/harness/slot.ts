import type PQueue from 'p-queue';

/** A turn's place among those that run at once. It is given up for as long as the turn waits for something else. */
export class Slot {
  readonly #queue: PQueue;
  #held: { granted: Promise<void>; release: () => void } | undefined;
  #wanted = false;
  #waits = 0;

  constructor(queue: PQueue) {
    this.#queue = queue;
  }

  async hold<T>(work: () => Promise<T>): Promise<T> {
    this.#wanted = true;
    try {
      await this.#acquire(0);
      return await work();
    } finally {
      this.#wanted = false;
      this.release();
    }
  }

  async idle<T>(waiting: Promise<T>): Promise<T> {
    this.#waits++;
    this.release();
    try {
      return await waiting;
    } finally {
      // A turn that is under way goes ahead of those that haven't started.
      if (--this.#waits === 0 && this.#wanted) await this.#acquire(1);
    }
  }

  /** Frees the place, or ends the wait for one. */
  release(): void {
    this.#held?.release();
    this.#held = undefined;
  }

  #acquire(priority: number): Promise<void> {
    if (this.#held) return this.#held.granted;
    const [granted, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    this.#held = { granted: granted.promise, release: () => (granted.resolve(), released.resolve()) };
    void this.#queue.add(() => (granted.resolve(), released.promise), { priority });
    return granted.promise;
  }
}
