import type { Json } from '../common/json.js';

/** Who speaks or answers. Tools, hooks, the policy and child sessions all get it. */
export interface Actor {
  id: string;
  name?: string;
}

/** A session as options, tools and hooks see it. */
export interface SessionInfo<Context = unknown> {
  id: string;
  /** Empty for the default tenant. */
  tenant: string;
  /** The JSON that the host gave the session. */
  context: Context;
  /** Set in a child session: the session that created it. */
  parentId?: string;
  /** Set in a child session: the session that the host created. */
  rootId?: string;
  /** Set in a child session: how many generations below the root it is. */
  depth?: number;
  /** Set in a child session that outlives the turn that created it. */
  background?: boolean;
}

/** `inputTokens` includes `cachedTokens`. `costUsd` is absent while no step had a known price. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  costUsd?: number;
}

/** Bounds on one turn, its children included. */
export interface Limits {
  steps?: number;
  /** Input and output, summed over steps. */
  tokens?: number;
  costUsd?: number;
  /** Time spent waiting for a person doesn't count. */
  timeMs?: number;
}

export type LimitName = 'steps' | 'tokens' | 'cost' | 'time' | 'output' | 'loop';

/** What a tool does to the world. It sets the default permission, the scheduling, and what follows a crash. */
export type Effect = 'read' | 'idempotent' | 'write';

/** How a call ended. `unknown`: it started, and may or may not have taken effect. */
export type CallStatus = 'ok' | 'error' | 'denied' | 'cancelled' | 'unknown';

/** Something that a turn waits for a person to answer. */
export interface PendingRequest {
  id: string;
  kind: 'approval' | 'question';
  tool: string;
  input: unknown;
  reason?: string;
  /** Milliseconds since 1970. From then on, the request counts as declined. */
  expiresAt?: number;
}

/** `approve` answers an approval, and `value` a question. `approve: false` declines either. */
export type Answer =
  | { approve: boolean; reason?: string; remember?: boolean; actor?: Actor; value?: undefined }
  | { value: unknown; actor?: Actor; approve?: undefined; reason?: undefined; remember?: undefined };

/** What a policy says of a call. */
export interface Decision {
  verdict: 'allow' | 'ask' | 'deny';
  /** What decided, for the audit trail and the model: a rule as written, or a mode. */
  rule: string;
  /** With `deny`, what the model can do instead. With `ask`, why a person is asked. */
  hint?: string;
}

export type PermissionMode = 'ask' | 'edit' | 'plan' | 'trust';

/** `'refund'`, `'mcp__jira__*'` or `'refund(eu-*)'`, alone or with a hint for the model. */
export type Rule = string | { match: string; hint: string };

/** In order: `deny`, then `plan` mode, `ask`, `allow`, and the mode's default. */
export interface PermissionRules {
  mode?: PermissionMode;
  allow?: Rule[];
  ask?: Rule[];
  deny?: Rule[];
}

/** How a child session differs from its parent. It is stored, and it can only narrow what the parent may do. */
export interface ChildAgent {
  /** A role that some plugin defines. */
  role?: string;
  /** They follow the parent's instructions. */
  instructions?: string;
  /** Tool names, in which `*` matches anything. Without it, all of the parent's tools. */
  tools?: string[];
  /** Checked as well as the parent's. The stricter verdict holds. */
  permissions?: PermissionRules;
}

/** A turn that ended or started to wait. */
export interface TurnResult<Output = unknown> {
  /** The id of the command that started the turn. */
  turnId: string;
  status: 'completed' | 'waiting' | 'cancelled' | 'limit';
  /** The last reply, with its continuations joined. */
  text: string;
  output?: Output;
  /** Empty unless waiting. */
  pending: PendingRequest[];
  limit?: LimitName;
  usage: Usage;
  /** For a turn made by `session.call`: how its call ended. */
  callStatus?: CallStatus;
}

/** Proof that a command is stored. */
export interface Receipt<Output = unknown> {
  commandId: string;
  /** Whether this command had been stored before. */
  duplicate: boolean;
  /** Resolves when the turn that took the command ends or starts to wait, whichever process runs it. */
  result(): Promise<TurnResult<Output>>;
}

/** What `submit` does when the session has a turn already. */
export type WhenBusy = 'queue' | 'steer' | 'interrupt' | 'reject';

/** A session at one moment. */
export interface SessionView {
  id: string;
  /** The id of the actor whose command created it. */
  owner?: string;
  status: 'idle' | 'running' | 'waiting';
  phase: 'idle' | 'model' | 'tools' | 'waiting' | 'compacting';
  /** Grows with every change. Pass it as `ifRevision`. */
  revision: number;
  turnId?: string;
  pending: PendingRequest[];
  /** Accepted input that no turn has taken. */
  queue: { id: string; text: string; actor?: Actor }[];
  /** Over the whole session. */
  usage: Usage;
  /** The permission mode that the session has switched to, if any. */
  mode?: PermissionMode;
  /** Where the next request's tokens go, as estimates. `task` is the running turn's input, and `archive` the summary. */
  tokens: { system: number; tools: number; task: number; working: number; archive: number; window?: number };
  /** Each plugin's part, by its name. */
  plugins: Record<string, Json>;
}

/** Each limit at the lower of its two values. */
export function tighter(limits: Limits, other: Limits = {}): Limits {
  const result = { ...other, ...limits };
  for (const name of Object.keys(other) as (keyof Limits)[])
    result[name] = Math.min(other[name] ?? Infinity, limits[name] ?? Infinity);
  return result;
}

export const noUsage = (): Usage => ({ inputTokens: 0, outputTokens: 0, cachedTokens: 0 });

export function addUsage(total: Usage, usage: Usage): void {
  total.inputTokens += usage.inputTokens;
  total.outputTokens += usage.outputTokens;
  total.cachedTokens += usage.cachedTokens;
  if (usage.costUsd !== undefined) total.costUsd = (total.costUsd ?? 0) + usage.costUsd;
}

/** What a rewind did to files. */
export interface RewindReport {
  restored: string[];
  /** Left as they are, such as files that someone else has changed since. */
  skipped: { path: string; reason: string }[];
}
