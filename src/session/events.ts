import type { ErrorCode } from '../common/harness-error.js';
import type { Json } from '../common/json.js';
import type { Entry } from './entries.js';
import type { ToolOutput } from './messages.js';
import type { Answer, CallStatus, LimitName, PendingRequest, Usage } from './types.js';

/** The fields of each event, by its type. */
export interface EventFields {
  'turn.started': { turnId: string };
  /** The turn has stopped until a person answers. It has not ended. */
  'turn.waiting': { turnId: string; pending: PendingRequest[] };
  'turn.ended': {
    turnId: string;
    status: 'completed' | 'cancelled' | 'limit' | 'failed';
    text: string;
    usage: Usage;
    limit?: LimitName;
    error?: { code: ErrorCode; message: string };
  };
  'step.started': { model: string };
  'text.delta': { text: string };
  'reasoning.delta': { text: string };
  /** The step starts again: drop its text so far. */
  'step.retried': { reason: string; delayMs: number };
  'step.ended': { model: string; usage: Usage; ms: number };
  'tool.started': { callId: string; tool: string; input: unknown };
  'tool.progress': { callId: string; tool: string; data: Json };
  /** Every call of a stored reply ends in exactly one of these, also when it never started. */
  'tool.ended': { callId: string; tool: string; status: CallStatus; output: ToolOutput };
  'request.opened': { request: PendingRequest };
  'request.answered': { requestId: string; answer: Answer };
  'context.compacted': { kind: 'prune' | 'summary' };
  /** An event of a child session, at any depth. */
  'child.event': { event: HarnessEvent };
  /** Something is wrong that doesn't stop the turn. With no listener, it becomes a Node warning. */
  warning: { message: string };
}

export type EventType = keyof EventFields;

export const EVENT_TYPES = [
  'turn.started',
  'turn.waiting',
  'turn.ended',
  'step.started',
  'text.delta',
  'reasoning.delta',
  'step.retried',
  'step.ended',
  'tool.started',
  'tool.progress',
  'tool.ended',
  'request.opened',
  'request.answered',
  'context.compacted',
  'child.event',
  'warning',
] as const satisfies EventType[];

/** An event of the given type, or of any. */
export type HarnessEvent<Type extends EventType = EventType> = {
  [T in Type]: { type: T; sessionId: string; tenant: string } & EventFields[T];
}[Type];

/** Adds a listener, and returns a function that removes it. A listener that throws harms no turn. */
export interface Subscribe {
  <Type extends EventType>(type: Type, listener: (event: HarnessEvent<Type>) => unknown): () => void;
  (type: '*', listener: (event: HarnessEvent) => unknown): () => void;
}

export type Emit = <Type extends EventType>(type: Type, fields: EventFields[Type]) => void;

/** Emits the event that a stored entry stands for, if any. */
export function announce(entry: Entry, emit: Emit): void {
  switch (entry.type) {
    case 'turn.started':
      return emit(entry.type, { turnId: entry.turnId });
    case 'turn.ended':
      return emit(entry.type, entry.outcome);
    case 'step.replied':
      return emit('step.ended', { model: entry.model, usage: entry.usage, ms: entry.ms });
    case 'call.ended':
      return emit('tool.ended', { callId: entry.callId, tool: entry.tool, status: entry.status, output: entry.output });
    case 'request.opened':
      return emit(entry.type, { request: entry.request });
    case 'request.answered':
      return emit(entry.type, { requestId: entry.requestId, answer: entry.answer });
    case 'child.reported':
      return entry.pending?.forEach((request) => emit('request.opened', { request }));
    case 'context.edited':
      return entry.edit.type === 'strip' ? undefined : emit('context.compacted', { kind: entry.edit.type });
    default:
  }
}
