import type { JsonObject } from '../common/json.js';
import type { PermissionPolicy } from '../permissions/policy.js';
import type { Fact } from '../session/entries.js';
import type { Emit } from '../session/events.js';
import type { BoundHooks } from '../session/hooks.js';
import type { SessionLog } from '../session/log.js';
import type { ToolOutput } from '../session/messages.js';
import type { Services } from '../session/scope.js';
import type { SessionState, TurnState } from '../session/state.js';
import type { CallStatus, PendingRequest, PermissionMode } from '../session/types.js';
import type { ReadyTool } from './toolset.js';

/** What the pipeline needs from the turn that makes the calls. */
export interface CallHost {
  readonly log: SessionLog;
  readonly turn: TurnState;
  /** Aborts when the turn is cancelled, runs out of time or loses its process. */
  readonly signal: AbortSignal;
  readonly tools: ReadonlyMap<string, ReadyTool>;
  readonly policy: PermissionPolicy;
  readonly mode: PermissionMode | undefined;
  /** The session's state and, in a child session, the root's. What people have said holds across them. */
  readonly family: SessionState[];
  readonly hooks: BoundHooks;
  readonly emit: Emit;
  /** Calls whose start is committed, but whose tool hasn't been entered. */
  readonly unentered: Set<string>;
  /** Reads whose tool is running. Their start is not in the log. */
  readonly reading: Set<string>;
  readonly requestTtlMs: number | undefined;
  /** Whether the host has an `onApproval`. */
  readonly attended: boolean;
  /** Resolves when these requests are no longer pending. The turn keeps its lease, but not its clock or its slot. */
  answered(requests: PendingRequest[]): Promise<void>;
  /** How many tokens one result may take, in a step with this many calls. */
  resultTokens(calls: number): number;
  services(plugin: string): Services;
  /** Rejects once `signal` has aborted. */
  commit(facts: Fact[]): Promise<void>;
}

/** A call as the model made it. */
export interface Call {
  id: string;
  tool: string;
  input: JsonObject;
  malformed?: string;
}

export interface CallResult {
  status: CallStatus;
  output: ToolOutput;
}

export const failed = (status: CallStatus, value: string): CallResult => ({
  status,
  output: { type: 'error-text', value },
});

/** Thrown by a tool that can't tell whether its side effect happened. The same call then asks, in every mode. */
export class OutcomeUnknown extends Error {
  override readonly name = 'OutcomeUnknown';
}

/** The result of a side effect that started and wasn't seen to end. */
export const outcomeUnknown = (cause: string): CallResult =>
  failed(
    'unknown',
    `${cause} Its outcome is unknown: it may or may not have taken effect. Check before you repeat it.`,
  );
