import { toJson, type Awaitable, type Json } from '../common/json.js';
import type { Blobs, TenantValues } from './blobs.js';
import type { Fact } from './entries.js';
import type { SessionLog } from './log.js';
import type { Session } from './session.js';
import type { Actor, ChildAgent, SessionInfo } from './types.js';

/** A plugin's JSON in one session. It is part of the log, so it survives restarts and follows forks. */
export interface PluginState {
  /** Treat the value as read-only. */
  get<T = Json>(key: string): T | undefined;
  /** The change is committed together with the result of the call, hook or command that makes it. */
  set(key: string, value: unknown): void;
  delete(key: string): void;
  keys(): string[];
  /** Commits the changes so far, for what must be on record before a side effect. */
  save(): Promise<void>;
}

export interface ChildOptions extends ChildAgent {
  /** Whether the child outlives the turn that creates it. Otherwise the end of that turn cancels it. */
  background?: boolean;
}

/** What tools, hooks and a plugin's other parts get. */
export interface Scope<Context = unknown> {
  session: SessionInfo<Context>;
  /** Whose turn or command this is. */
  actor?: Actor;
  /** Aborts when the work is no longer wanted. */
  signal: AbortSignal;
  state: PluginState;
  values: TenantValues;
  blobs: Blobs;
  /** This session. Awaiting the result of a later turn from inside a turn would never end. */
  self: Session;
  /** The child session of this name, created on first use. Its usage counts against the root's limits. */
  child(name: string, options?: ChildOptions): Promise<Session>;
  /** One object for each key in the whole harness, created on first use and closed with the harness. */
  resource<T extends { close(): Awaitable<unknown> }>(key: string, create: () => T): T;
  /** The local files of the harness's own store. */
  storePaths: readonly string[];
  /** Emits a `warning` event. */
  warn(message: string): void;
}

/** The name under which the host's own tools and hooks keep state. */
export const HOST = 'host';

/** The part of a scope that stays the same from one call or hook to the next. */
export type Services = Omit<Scope, 'signal' | 'state' | 'actor'>;

/** Changes to plugin state that wait for a commit. Whoever made them reads them already. */
export class StateChanges {
  #changes: Map<string, Map<string, Json | undefined>> | undefined;
  readonly #log: SessionLog;
  readonly #commit: (facts: Fact[]) => Promise<void>;

  constructor(log: SessionLog, commit: (facts: Fact[]) => Promise<void>) {
    this.#log = log;
    this.#commit = commit;
  }

  /** Hands over the changes as facts, and forgets them. */
  take(): Fact[] {
    const facts: Fact[] = [];
    for (const [plugin, values] of this.#changes ?? []) {
      for (const [key, value] of values)
        facts.push({ type: 'state.set', plugin, key, ...(value !== undefined && { value }) });
    }
    this.#changes = undefined;
    return facts;
  }

  of(plugin: string): PluginState {
    const stored = () => this.#log.state.plugins.get(plugin);
    const changed = () => this.#changes?.get(plugin);
    const get = <T>(key: string) => (changed()?.has(key) ? changed() : stored())?.get(key) as T | undefined;
    const change = (key: string, value?: Json) =>
      void (this.#changes ??= new Map()).set(plugin, (changed() ?? new Map()).set(key, value));
    return {
      get,
      set: (key, value) => change(key, toJson(value)),
      delete: (key) => change(key),
      keys: () =>
        [...new Set([...(stored()?.keys() ?? []), ...(changed()?.keys() ?? [])])].filter(
          (key) => get(key) !== undefined,
        ),
      save: () => this.#commit(this.take()),
    };
  }
}
