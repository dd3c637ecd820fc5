import type { Awaitable, Json } from '../common/json.js';
import type { Blobs, TenantValues } from './blobs.js';
import type { Session } from './session.js';
import type { Actor, ChildAgent, SessionInfo } from './types.js';

/** A plugin's JSON in one session. It is part of the log, so it survives restarts and follows forks. */
export interface PluginState {
  /** Treat the value as read-only. */
  get<T = Json>(key: string): T | undefined;
  /** The change is committed together with the result of the call, hook or command that makes it. */
  set(key: string, value: unknown): void;
  /** As `set`, but from the value at the time of the commit, so that calls that run in parallel lose no change. */
  update<T = Json>(key: string, change: (value: T | undefined) => T): void;
  delete(key: string): void;
  keys(): string[];
  /** Commits the changes so far, for what must be on record before a side effect. `sync` survives a power cut. */
  save(options?: { sync?: boolean }): Promise<void>;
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
  /** In a child session: the session that created it. */
  parent?: Session;
  /** The child session of this name, created on first use. Its usage counts against the root's limits. */
  child(name: string, options?: ChildOptions): Promise<Session>;
  /** One object for each key in the whole harness, created on first use and closed with the harness. */
  resource<T extends { close(): Awaitable<unknown> }>(key: string, create: () => T): T;
  /** The local files of the harness's own store. */
  storePaths: readonly string[];
  /** The `configPaths` of the plugins of this turn. */
  configPaths: readonly string[];
  /** Emits a `warning` event. */
  warn(message: string): void;
}

/** The name under which the host's own tools and hooks keep state. */
export const HOST = 'host';

/** The part of a scope that stays the same from one call or hook to the next. */
export type Services = Omit<Scope, 'signal' | 'state' | 'actor'>;
