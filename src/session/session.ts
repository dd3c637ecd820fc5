import type { ModelMessage, UserContent } from 'ai';
import type { Json } from '../common/json.js';
import type { Schema } from '../common/schema.js';
import type { Entry } from './entries.js';
import type { Subscribe } from './events.js';
import type {
  Actor,
  Answer,
  Limits,
  PermissionMode,
  Receipt,
  RewindReport,
  SessionView,
  TurnResult,
  WhenBusy,
} from './types.js';

export interface SubmitOptions<Output = unknown> {
  /** Makes the command safe to send again: the same id gives the same receipt, from any process. */
  id?: string;
  /** Default: `queue`. */
  whenBusy?: WhenBusy;
  actor?: Actor;
  /** The schema of the turn's result. */
  output?: Schema<Output>;
  /** They replace the harness's limits of the same name, for this turn. */
  limits?: Limits;
  /** Refuses the command if the session has changed since the view with this revision. */
  ifRevision?: number;
}

export interface CallOptions extends Omit<SubmitOptions, 'output'> {
  /** The most for the result. Default: what a model would get. */
  resultTokens?: number;
}

/** A cheap handle on a conversation. The first command creates the session. */
export interface Session {
  readonly id: string;
  /** Resolves once the input is stored. */
  submit<Output = unknown>(input: UserContent, options?: SubmitOptions<Output>): Promise<Receipt<Output>>;
  /** `submit`, then `result()`. */
  run<Output = unknown>(input: UserContent, options?: SubmitOptions<Output>): Promise<TurnResult<Output>>;
  /** Queues a turn that is one call through the pipeline. No model takes part, or learns of it. */
  call(tool: string, input: object, options?: CallOptions): Promise<Receipt>;
  /** Answers a pending request. The same answer again is a duplicate; another one is `request_settled`. */
  respond(requestId: string, answer: Answer): Promise<Receipt>;
  /** Ends the running or waiting turn, or the one named, which may still be queued. The queue goes on. */
  cancel(options?: { turnId?: string }): Promise<void>;
  /** Adds messages as history, starting no turn. During a turn, they follow its end. */
  append(messages: ModelMessage[], options?: { id?: string }): Promise<void>;
  /** The whole conversation, including what compaction has taken out of requests. */
  messages(): Promise<ModelMessage[]>;
  view(): Promise<SessionView>;
  /** The log, which is also the audit trail. */
  entries(options?: { after?: number }): AsyncIterable<Entry>;
  /** Events of this session, while it runs in this process. */
  on: Subscribe;
  /** Runs a plugin's command, named as `plugin.command`. */
  command<Result = Json>(name: string, input?: unknown, options?: { actor?: Actor }): Promise<Result>;
  /** Copies the session up to the end of a turn, by default the last that ended. The same `id` makes one copy. */
  fork(options?: { id?: string; afterTurn?: string }): Promise<Session>;
  /**
   * Takes back a turn and all after it: the conversation, plugin state, and the files that file tools changed.
   * What commands and other tools did stays done. The session must be idle.
   */
  rewind(options: { beforeTurn: string }): Promise<RewindReport>;
  /** Switches the permission mode of this session and its children, from the next call on. Rules still hold. */
  setMode(mode: PermissionMode, options?: { actor?: Actor }): Promise<void>;
  /** Summarises the conversation now, whatever its size. The session must be idle. */
  compact(): Promise<void>;
  /** Removes the session with its blobs and its child sessions, and stops its turn. */
  delete(): Promise<void>;
}
