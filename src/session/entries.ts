import { HarnessError, type ErrorCode } from '../common/harness-error.js';
import type { Json, JsonObject } from '../common/json.js';
import type { ReplyPart, StoredMessage, ToolOutput, UserPart } from './messages.js';
import type {
  Actor,
  Answer,
  CallStatus,
  ChildAgent,
  Decision,
  Effect,
  LimitName,
  Limits,
  PendingRequest,
  PermissionMode,
  Usage,
} from './types.js';

/** The version of the entry format. An entry of a later version is refused. */
export const ENTRY_VERSION = 1;

/** Accepted input: words for the model, or one call that needs no model. */
export interface Input {
  id: string;
  content: UserPart[];
  call?: { tool: string; input: JsonObject };
  resultTokens?: number;
  /** A tool that only some processes have added. Others leave the turn alone. */
  needs?: string;
  whenBusy?: 'steer' | 'interrupt';
  actor?: Actor;
  /** The JSON Schema of the turn's output. */
  output?: JsonObject;
  limits?: Limits;
  /** The context for this input's turn, and for later work of its actor. */
  context?: Json;
}

/** Where a child session comes from. */
export interface Lineage {
  parentId: string;
  rootId: string;
  /** One for each generation below the root. All of them narrow this session. */
  agents: ChildAgent[];
  background?: boolean;
  /** For a child that outlives a turn, and its own children: what that turn had left. */
  limits?: Limits;
}

/** A call as hooks and the policy left it: the audit trail. */
export interface Review extends Decision {
  /** Present when it differs from what the model sent, and whenever a person is asked. */
  input?: JsonObject;
  effect: Effect;
  targets?: string[];
  /** Set when the call changes nothing outside its session. */
  internal?: boolean;
}

/** A change to what later requests hold. The log keeps everything. Positions are those of history items. */
export type ContextEdit =
  /** Replaces tool results before that position with markers, but for those of the tools in `keep`. */
  | { type: 'prune'; before: number; keep?: string[] }
  /** Replaces everything before that position, but for the running turn's input, with `text`. */
  | { type: 'summary'; before: number; text: string }
  /** Leaves out the reasoning or the files so far, after a provider has rejected them. */
  | { type: 'strip'; parts: 'reasoning' | 'files' };

/** How a turn ends. */
export type Ending =
  | { status: 'completed' | 'cancelled' }
  | { status: 'limit'; limit: LimitName }
  | { status: 'failed'; error: { code: ErrorCode; message: string } };

/** An ended turn. */
export type Outcome = Ending & { turnId: string; text: string; output?: Json; usage: Usage; callStatus?: CallStatus };

/** Why the harness added a note. The turn counts them, so that each kind is bounded. */
export type NoteReason = 'continue' | 'stop-hook' | 'repair' | 'loop' | 'closing';

/** Something that happened in a session. */
export type Fact =
  | {
      type: 'session.created';
      uid: string;
      /** The id of the actor whose command created it. */
      owner?: string;
      context?: Json;
      lineage?: Lineage;
      forkOf?: { id: string; afterTurn?: string };
    }
  | { type: 'lease.taken'; owner: string }
  | { type: 'lease.released'; status: 'idle' | 'active' | 'waiting' }
  | ({ type: 'input.accepted' } & Input)
  | { type: 'input.taken'; id: string; turnId: string; content?: UserPart[] }
  /** Steering that the turn wouldn't take. It waits for a turn of its own. */
  | { type: 'input.requeued'; id: string }
  | { type: 'history.appended'; id: string; messages: StoredMessage[] }
  | { type: 'cancel.requested'; turnId: string }
  | { type: 'turn.started'; turnId: string; limits: Limits }
  | { type: 'turn.paused' }
  | { type: 'turn.ended'; outcome: Outcome }
  | {
      type: 'agent.changed';
      digest: string;
      instructions: string;
      tools: Json[];
      tokens: { system: number; tools: number };
    }
  | { type: 'note.added'; text: string; reason?: NoteReason }
  | {
      type: 'step.replied';
      model: string;
      content: ReplyPart[];
      /** `cut`: by the output limit. `stopped`: by a cancel or the time limit. */
      finish: 'done' | 'cut' | 'stopped';
      usage: Usage;
      /** The local estimate of the request's tokens. */
      estimate: number;
      window: number;
      ms: number;
      /** What was wrong with each call whose arguments couldn't be read, by call id. */
      malformed?: Record<string, string>;
    }
  | { type: 'step.failed'; model: string; message: string; usage?: Usage; window?: number }
  | { type: 'usage.added'; usage: Usage; steps: number; turnId?: string }
  | {
      type: 'request.opened';
      turnId: string;
      callId: string;
      key: string;
      request: PendingRequest;
      review: Review;
      /** Set if the call stays running. `attended`: the host's `onApproval` has been asked. */
      live?: 'attended' | 'unattended';
    }
  | { type: 'request.answered'; requestId: string; turnId: string; answer: Answer }
  | { type: 'call.started'; callId: string; review: Review }
  | {
      type: 'call.ended';
      callId: string;
      tool: string;
      status: CallStatus;
      output: ToolOutput;
      /** The whole text, when `output` holds only its two ends. */
      blob?: string;
      review?: Review;
      ms?: number;
    }
  | { type: 'child.created'; id: string; background: boolean }
  /** What a descendant tells the root: its pending requests if no call relays them, and what holds for the whole tree. */
  | { type: 'child.reported'; id: string; pending?: PendingRequest[]; unknown?: string[]; grants?: [string, boolean][] }
  | { type: 'state.set'; plugin: string; key: string; value?: Json; sync?: boolean }
  /** The conversation and plugin state are again as they were after entry `to`. */
  | { type: 'session.rewound'; to: number }
  /** The context that came with a plugin's command. */
  | { type: 'actor.described'; actorId?: string; context: Json }
  | { type: 'mode.set'; mode: PermissionMode; actor?: Actor }
  | { type: 'compaction.started' }
  | { type: 'context.edited'; edit: ContextEdit }
  /** Holds the place of an entry that a fork didn't take over. */
  | { type: 'omitted' };

/** A fact in the log, with its number, its time and its format version. */
export type Entry = Fact & { seq: number; at: number; v: number };

export type FactOf<Type extends Fact['type']> = Extract<Fact, { type: Type }>;

export function parseEntry(data: string): Entry {
  const entry = JSON.parse(data) as Entry;
  if (entry.v <= ENTRY_VERSION) return entry;
  throw new HarnessError(
    'newer_format',
    `This session was written by a newer Turnkeep (entry format ${entry.v}). Upgrade turnkeep to open it.`,
  );
}

/** The entries that can be looked up by an id, long after the fold has let go of them. */
export type KeyedType =
  | 'input.accepted'
  | 'input.taken'
  | 'history.appended'
  | 'turn.started'
  | 'turn.ended'
  | 'request.opened'
  | 'request.answered';

export const entryKey = (type: KeyedType, id: string): string => `${type}:${id}`;

export function keyOf(fact: Fact): string | undefined {
  switch (fact.type) {
    case 'input.accepted':
    case 'history.appended':
      return entryKey(fact.type, fact.id);
    case 'input.taken':
      return fact.id === fact.turnId ? undefined : entryKey(fact.type, fact.id);
    case 'turn.started':
      return entryKey(fact.type, fact.turnId);
    case 'turn.ended':
      return entryKey(fact.type, fact.outcome.turnId);
    case 'request.opened':
      return entryKey(fact.type, fact.request.id);
    case 'request.answered':
      return entryKey(fact.type, fact.requestId);
    default:
      return undefined;
  }
}

/** Receipts and the start of a side effect must survive a power cut. Anything else can be done again. */
export function needsSync(fact: Fact): boolean {
  if (fact.type === 'state.set') return !!fact.sync;
  if (fact.type === 'call.started') return !fact.review.internal;
  return /^(input\.accepted|history\.appended|cancel\.requested|request\.answered|mode\.set|session\.\w+)$/.test(
    fact.type,
  );
}
