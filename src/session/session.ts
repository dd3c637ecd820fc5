import type { ModelMessage, UserContent } from 'ai';
import type { Json } from '../common/json.js';
import type { Schema } from '../common/schema.js';
import type { Entry } from './entries.js';
import type { Subscribe } from './events.js';
import type { Frame, ItemPage } from './frames.js';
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

export interface WatchOptions {
  /** The cursor of the last frame seen. If the changes since are still at hand, no snapshot comes first. */
  after?: string;
  /** `live`, the default, has a frame for each change. `coalesced` merges them, into ten frames a second at most. */
  profile?: 'live' | 'coalesced';
  signal?: AbortSignal;
}

/** What a model was given for one step. */
export interface ModelRequest {
  instructions: string;
  tools: Json[];
  messages: ModelMessage[];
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
  /**
   * A snapshot, and then numbered changes, from any process. Fold them with `applyFrame`. Text streams only where the
   * turn runs; elsewhere each reply arrives whole. Frames are shared between watchers, so don't change them.
   */
  watch(options?: WatchOptions): AsyncIterable<Frame>;
  /** The items that come before a projection or another page. Default `steps`: 50. */
  items(options?: { before?: number; steps?: number }): Promise<ItemPage>;
  /** The result of an earlier command, as its receipt would give it. `signal` ends the wait, and not the turn. */
  result(commandId: string, options?: { signal?: AbortSignal }): Promise<TurnResult>;
  /**
   * Takes up the session's unfinished work, unless a live process owns it. If this process then runs the session,
   * `stopped` resolves when it no longer does.
   */
  resume(): Promise<{ stopped: Promise<void> } | undefined>;
  /** The request behind the `step.replied` or `step.failed` entry of this number. */
  requestAt(seq: number): Promise<ModelRequest>;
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
