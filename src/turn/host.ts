import type { LanguageModel } from 'ai';
import type { Awaitable } from '../common/json.js';
import type { CompiledSchema } from '../common/schema.js';
import type { ContextStrategy } from '../context/strategy.js';
import type { RetryOptions } from '../model/failure.js';
import type { ModelSettings } from '../model/request.js';
import type { ModelTarget } from '../model/target.js';
import type { PermissionPolicy } from '../permissions/policy.js';
import type { Emit } from '../session/events.js';
import type { Hooks } from '../session/hooks.js';
import type { SessionLog } from '../session/log.js';
import type { ReplyPart } from '../session/messages.js';
import type { Scope, Services } from '../session/scope.js';
import type { SessionState } from '../session/state.js';
import type { Answer, Limits, PendingRequest, SessionInfo, Usage } from '../session/types.js';
import type { ToolRegistry } from '../tools/registry.js';

/** Answers a request while its turn stays running. A throw declines it. */
export type ApprovalHandler<Context = unknown> = (
  request: PendingRequest,
  scope: { session: SessionInfo<Context>; signal: AbortSignal },
) => Awaitable<Answer>;

/** Settings for tools from any source. In a name, `*` matches anything. */
export interface ToolSettings {
  /** Only these tools exist. Default: all. */
  enabled?: string[];
  /** Deadlines by name, which replace the tools' own. */
  timeoutMs?: Record<string, number>;
  /** Past this many tokens, the definitions of `deferLoading` tools wait behind `search_tools`. Default: a tenth of the window, and 5,000 at most. */
  searchAboveTokens?: number;
}

/** The options that are the same for every session, with their defaults filled in. */
export interface Settings {
  /** Only those that the host has set. */
  limits: Limits;
  retry: Required<RetryOptions>;
  modelSettings: ModelSettings;
  toolSettings: ToolSettings;
  strategy: ContextStrategy;
  onApproval?: ApprovalHandler;
  requestTtlMs?: number;
  resolveModel(model: LanguageModel): Promise<ModelTarget>;
}

/** A session's options and plugins, resolved for one run. */
export interface Agent {
  /** The model, then its fallbacks. */
  models: LanguageModel[];
  instructions: string;
  toolSources: { plugin: string; registry: Pick<ToolRegistry, 'list'> }[];
  /** False for a tool that a child session's role leaves out. */
  offers(tool: string): boolean;
  policy: PermissionPolicy;
  hooks: { plugin: string; hooks: Hooks }[];
  configPaths: string[];
}

/** The context window that a model has in this session. */
export type WindowOf = (model: LanguageModel) => Promise<number>;

/** The root of a child session. Its mode and limits bind the child too. */
export interface Root {
  readonly state: SessionState;
  charge(usage: Usage, steps: number): Promise<void>;
  /** Resolves once it knows of the child's requests so far. */
  informed(): Promise<void>;
}

/** What a turn needs from the harness. */
export interface TurnHost {
  readonly log: SessionLog;
  readonly settings: Settings;
  readonly emit: Emit;
  /** The reply that streams now, for watchers who come in midway. */
  streaming?: { soFar(): ReplyPart[] };
  /** Aborts when the harness starts to close, and again when it stops waiting for side effects. */
  readonly closing: { draining: AbortSignal; closed: AbortSignal };
  /** Set in a child session. */
  root?: Root;
  services(plugin: string): Services;
  resolveAgent(scopeOf: (plugin: string) => Scope, windowOf: WindowOf): Promise<Agent>;
  /** The schema that this process was given for a turn's output. It may check more than the stored JSON Schema. */
  outputSchema(turnId: string): CompiledSchema | undefined;
  /** Frees the turn's concurrency slot while it waits. */
  idle<T>(waiting: Promise<T>): Promise<T>;
}
