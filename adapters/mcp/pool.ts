import { Link, type Keeper } from './link.js';
import type { Settings } from './settings.js';

/** Tool lists are kept for this many times as many links as may be connected. */
const LINKS_PER_CONNECTION = 10;

/** The links of a harness. Both collections run from least to most recently used. */
export class Pool implements Keeper {
  readonly idleMs: number;
  readonly #max: number;
  readonly #links = new Map<string, Link>();
  readonly #open = new Set<Link>();
  readonly #closing = new Set<Promise<unknown>>();
  #closed = false;

  constructor(maxConnections: number, idleMs: number) {
    this.#max = maxConnections;
    this.idleMs = idleMs;
  }

  link(key: string, settings: Settings): Link {
    const link = this.#links.get(key) ?? new Link(settings, this);
    this.#links.delete(key);
    this.#links.set(key, link);
    if (this.#links.size > this.#max * LINKS_PER_CONNECTION) this.#links.delete(this.#links.keys().next().value!);
    return link;
  }

  used(link: Link): void {
    if (this.#closed) throw new Error('the harness has closed.');
    this.#open.delete(link);
    this.#open.add(link);
    for (const other of this.#open) {
      if (this.#open.size <= this.#max) break;
      if (!other.busy) other.disconnect();
    }
  }

  released(link: Link, closing: Promise<unknown>): void {
    this.#open.delete(link);
    this.#closing.add(closing);
    void closing.then(() => this.#closing.delete(closing));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const link of this.#open) link.disconnect();
    await Promise.all(this.#closing);
  }
}
