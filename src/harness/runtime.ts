import { setMaxListeners } from 'node:events';
import { serialize } from 'node:v8';
import PQueue from 'p-queue';
import { messageOf } from '../common/harness-error.js';
import type { Awaitable } from '../common/json.js';
import { LEASE_MS } from '../session/log.js';
import { memoryStore } from '../session/memory-store.js';
import type { Services } from '../session/scope.js';
import { keyText, type SessionKey, type SessionStore } from '../session/store.js';
import type { Settings } from '../turn/host.js';
import { closedError } from '../turn/run.js';
import { AgentResolver } from './agent.js';
import { EventHub } from './event-hub.js';
import { LiveSession, type SessionRuntime } from './live-session.js';
import { settingsOf, type HarnessOptions } from './options.js';
import { newOwner } from './owner.js';

const MAX_CACHED_SESSIONS = 1000;
const MAX_CACHED_BYTES = 32 * 2 ** 20;
/** A script that closes straight after its turn still gets its `afterTurn` hooks run. */
const AFTER_TURN_GRACE_MS = 1000;
/** How long a closed harness waits for its last commits. Closing the store then fails those that an outage holds up. */
const LAST_COMMITS_MS = 2000;
const TICK_MS = 250;
const RENEW_MS = LEASE_MS / 4;

type Resource = { close(): Awaitable<unknown> };

/** What all sessions of a harness share in this process: the cache, the leases' heartbeat, and shutdown. */
export class Runtime implements SessionRuntime {
  readonly options: HarnessOptions;
  readonly settings: Settings;
  readonly agents: AgentResolver;
  readonly store: SessionStore;
  readonly queue: PQueue;
  readonly events = new EventHub();
  readonly onClosing: (() => unknown)[] = [];
  readonly owner = newOwner();
  readonly closing: { draining: AbortSignal; closed: AbortSignal };
  readonly servicesOf: SessionRuntime['servicesOf'];
  readonly #draining = new AbortController();
  readonly #closed = new AbortController();
  readonly #inUse = new Map<string, { live: LiveSession; users: number; unwatch?: () => void }>();
  /** Least recently used first. */
  readonly #cache = new Map<string, { live: LiveSession; bytes: number }>();
  readonly #resources = new Map<string, Resource>();
  #cachedBytes = 0;
  #heartbeat: NodeJS.Timeout | undefined;
  #renewedAt = 0;
  #close: Promise<void> | undefined;

  constructor(
    options: HarnessOptions,
    servicesOf: (runtime: Runtime, ...rest: Parameters<SessionRuntime['servicesOf']>) => Services,
  ) {
    this.settings = settingsOf(options);
    this.options = options;
    this.agents = new AgentResolver(options);
    this.store = options.store ?? memoryStore();
    this.queue = new PQueue({ concurrency: options.concurrency ?? 100 });
    this.closing = { draining: this.#draining.signal, closed: this.#closed.signal };
    this.servicesOf = (...rest) => servicesOf(this, ...rest);
    setMaxListeners(0, this.#draining.signal, this.#closed.signal);
  }

  /** Keeps a session in memory, and in touch with the store, while `work` goes on. */
  async use<T>(key: SessionKey, work: (live: LiveSession) => Promise<T>): Promise<T> {
    if (this.closing.closed.aborted) throw closedError();
    const name = keyText(key);
    const use = this.#inUse.get(name) ?? this.#open(name, key);
    use.users++;
    try {
      return await work(use.live);
    } finally {
      if (--use.users === 0) this.#retire(name);
    }
  }

  resource<T extends Resource>(key: string, create: () => T): T {
    if (this.closing.closed.aborted) throw closedError();
    if (!this.#resources.has(key)) this.#resources.set(key, create());
    return this.#resources.get(key) as T;
  }

  close(drainMs: number): Promise<void> {
    return (this.#close ??= this.#shutDown(drainMs));
  }

  #open(name: string, key: SessionKey) {
    const live = this.#uncache(name) ?? new LiveSession(this, key);
    const unwatch = this.store.watch?.(key, (head) => void (live.log.isBehind(head) && live.poll()));
    const use = { live, users: 0, unwatch };
    this.#inUse.set(name, use);
    this.#heartbeat ??= setInterval(() => this.#tick(), TICK_MS);
    return use;
  }

  #retire(name: string): void {
    const { live, unwatch } = this.#inUse.get(name)!;
    unwatch?.();
    this.#inUse.delete(name);
    if (!this.#inUse.size) this.#heartbeat = void clearInterval(this.#heartbeat);
    const { uid, turn, history, inbox, plugins } = live.log.state;
    if (!uid || turn?.paused || this.closing.draining.aborted) return;
    const bytes = history.tokens * 4 + (inbox.length || plugins.size ? serialize([inbox, plugins]).length : 0);
    this.#cache.set(name, { live, bytes });
    this.#cachedBytes += bytes;
    for (const oldest of this.#cache.keys()) {
      if (this.#cache.size <= MAX_CACHED_SESSIONS && this.#cachedBytes <= MAX_CACHED_BYTES) break;
      this.#uncache(oldest);
    }
  }

  #uncache(name: string): LiveSession | undefined {
    const cached = this.#cache.get(name);
    this.#cache.delete(name);
    this.#cachedBytes -= cached?.bytes ?? 0;
    return cached?.live;
  }

  #tick(): void {
    const owned: SessionKey[] = [];
    for (const { live } of this.#inUse.values()) {
      if (live.owned) owned.push(live.log.key);
      if (!this.store.watch || (!live.owned && live.awaited)) live.poll();
    }
    if (!owned.length || Date.now() - this.#renewedAt < RENEW_MS) return;
    this.#renewedAt = Date.now();
    this.store
      .renew(owned, LEASE_MS)
      .catch((error: unknown) => this.events.warn(`Leases could not be renewed: ${messageOf(error)}`));
  }

  async #shutDown(drainMs: number): Promise<void> {
    const stopped = () => Promise.all([...this.#inUse.values()].map(({ live }) => live.stopped()));
    let giveUp: NodeJS.Timeout | undefined;
    this.closing.closed.addEventListener('abort', () => {
      giveUp = setTimeout(() => void this.store.close().catch(() => {}), LAST_COMMITS_MS);
    });
    this.#draining.abort();
    const notified = Promise.allSettled(this.onClosing.map(async (listener) => listener()));
    const settling = [...this.#inUse.values()].some(({ live }) => live.settling);
    if (drainMs || settling) {
      const timer = setTimeout(() => this.#closed.abort(), drainMs || AFTER_TURN_GRACE_MS);
      await stopped();
      clearTimeout(timer);
    }
    this.#closed.abort();
    await stopped();
    clearTimeout(giveUp);
    for (const { live, unwatch } of this.#inUse.values()) {
      live.fail(closedError());
      unwatch?.();
    }
    clearInterval(this.#heartbeat);
    this.#cache.clear();
    const results = await Promise.allSettled(
      [...this.#resources.values(), ...this.agents.closable].map(async (closable) => closable.close!()),
    );
    for (const result of [...results, ...(await notified)])
      if (result.status === 'rejected') this.events.warn(`A plugin failed to close: ${messageOf(result.reason)}`);
    await this.store.close();
  }
}
