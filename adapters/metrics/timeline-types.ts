import type {
  Actor,
  Answer,
  CallStatus,
  Decision,
  Effect,
  ErrorCode,
  Json,
  JsonObject,
  LimitName,
  PendingRequest,
  Usage,
} from 'turnkeep';

export type TurnStatus = 'running' | 'waiting' | 'completed' | 'cancelled' | 'limit' | 'failed';

/** What happened in one session, as plain JSON. Each `at` is in milliseconds since 1970. */
export interface Timeline {
  sessionId: string;
  /** Absent if there is no such session. */
  createdAt?: number;
  /** Set in a child session. */
  parentId?: string;
  /** Set in a child session. */
  rootId?: string;
  /** Set in a fork: the session that it was copied from. */
  forkOf?: string;
  turns: TimelineTurn[];
  /** The ids of its child sessions. */
  children: string[];
  /** All that it has spent: in rewound turns and between turns too, but not in turns that a fork inherited. */
  spent: { usage: Usage; steps: number; prunes: number; summaries: number };
}

export interface TimelineTurn {
  turnId: string;
  seq: number;
  at: number;
  status: TurnStatus;
  /** The input that started it, then any that steered it. */
  inputs: TimelineInput[];
  steps: TimelineStep[];
  /** The last reply, once the turn has ended. */
  text?: string;
  output?: Json;
  limit?: LimitName;
  error?: { code: ErrorCode; message: string };
  /** With its children's and its summaries'. */
  usage: Usage;
  /** The steps of child sessions, at any depth. */
  childSteps: number;
  /** The ids of the child sessions that it created. */
  children: string[];
  compactions: { seq: number; at: number; kind: 'prune' | 'summary' }[];
  /** From its start to its end, or to its latest entry. */
  ms: number;
  /** The part of `ms` in which a request was open. */
  waitMs: number;
  /** A rewind has taken it back. */
  rewound?: true;
  /** It ran in the session that this one is a fork of. */
  inherited?: true;
}

export interface TimelineInput {
  seq: number;
  at: number;
  /** As the model got it, with a label for each file. */
  text: string;
  actor?: Actor;
}

/** One request to a model, or the one call of a turn that `session.call` made, which has no `model`. */
export interface TimelineStep {
  /** With a `model`, `session.requestAt(seq)` gives the request. */
  seq: number;
  /** When the reply was complete. */
  at: number;
  model?: string;
  /** `cut`: by the output limit. `stopped`: by a cancel or the time limit. `failed`: see `error`. */
  finish: 'done' | 'cut' | 'stopped' | 'failed';
  error?: string;
  /** What the harness and plugins added to the conversation just before it. */
  notes: string[];
  text: string;
  reasoning: string;
  calls: TimelineCall[];
  usage: Usage;
  /** The model's context window. */
  window?: number;
  /** How long the model took. Unknown for a failure. */
  ms?: number;
}

export interface TimelineCall {
  callId: string;
  tool: string;
  /** As the model sent it. */
  input: JsonObject;
  status: 'running' | 'waiting' | CallStatus;
  /** What the policy said last. It has an `input` where hooks changed it. Absent if the call never got that far. */
  decision?: Decision & { effect: Effect; targets?: string[]; input?: JsonObject };
  /** What people were asked. */
  requests: TimelineRequest[];
  /** The result, as the model read it. */
  output?: string;
  /** How long the tool ran. */
  ms?: number;
}

export interface TimelineRequest extends PendingRequest {
  at: number;
  /** Its `actor` says who answered. */
  answer?: Answer;
  answeredAt?: number;
}
