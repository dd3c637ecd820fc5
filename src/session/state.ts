import { canonical, digest, type Json, type JsonObject } from '../common/json.js';
import type { FactOf, Input, Lineage, NoteReason, Outcome, Review } from './entries.js';
import { emptyHistory, type History } from './history.js';
import type { StoredMessage, ToolOutput } from './messages.js';
import {
  noUsage,
  type Actor,
  type Answer,
  type CallStatus,
  type Limits,
  type PendingRequest,
  type PermissionMode,
  type Usage,
} from './types.js';

/** The key of the request that the policy makes. A tool's own requests have other keys. */
export const APPROVAL_KEY = '';

/** The tool through which a model hands in a turn's structured output. */
export const SUBMIT_RESULT = 'submit_result';

/** Names one lease: by the session's uid, and the number of the entry that took it. */
export type Epoch = `${string}:${number}`;

export interface CallState {
  id: string;
  tool: string;
  input: JsonObject;
  malformed?: string;
  review?: Review;
  requests: { key: string; request: PendingRequest; answer?: Answer; live?: FactOf<'request.opened'>['live'] }[];
  /** How often a person has been asked to approve it. */
  approvals: number;
  /** Whether a side effect may be under way. */
  started: boolean;
  result?: { status: CallStatus; output: ToolOutput; blob?: string };
}

export interface TurnState {
  id: string;
  /** The number of the entry that started it. */
  seq: number;
  input: Input;
  limits: Limits;
  /** The ids of the input that the model has been given: the first, and any steering. */
  taken: string[];
  /** The calls of the last reply, until all have ended. */
  calls: CallState[];
  /** Set while the last thing that happened is a reply without calls. */
  finish?: FactOf<'step.replied'>['finish'];
  text: string;
  /** Whether the next reply goes on from `text`. */
  continuing: boolean;
  output?: { value: Json };
  /** For a turn that is one call: how it ended. */
  callResult?: CallState['result'];
  steps: number;
  usage: Usage;
  notes: Record<NoteReason, number>;
  /** Results that were handed in and didn't fit the output schema. */
  rejectedOutputs: number;
  /** The last two steps, and for how many steps in a row the model has repeated one of them. */
  recent: CallState[][];
  repeats: number;
  /** Working time up to `clock`. */
  elapsedMs: number;
  clock: number;
  /** Owners that died since the last progress. */
  crashes: number;
  cancelled: boolean;
  paused: boolean;
  /** Child sessions that end with this turn. */
  children: Set<string>;
}

/** All that a session needs to go on: a pure fold over its log. */
export interface SessionState {
  /** Empty until the session exists. */
  uid: string;
  seq: number;
  revision: number;
  owner?: string;
  /** That of the latest turn. */
  context?: Json;
  /** The context that the host last gave with each actor's commands, by the actor's id. */
  contexts: Map<string | undefined, Json>;
  lineage?: Lineage;
  /** The permission mode that the session has switched to. */
  mode?: PermissionMode;
  lease?: { owner: string; epoch: Epoch };
  inbox: (Input & { cancelled?: boolean })[];
  turn?: TurnState;
  /** Whether the model has been given any input. */
  started: boolean;
  /** Whether the last thing that the owner did was to start on a summary. */
  compacting: boolean;
  /** The last turn, and whether its `afterTurn` hooks may still have to run. */
  last?: { outcome: Outcome; input: Input; children: Set<string>; settled: boolean; crashes: number };
  history: History;
  /** Whether the log holds anything that requests leave out. */
  abridged: boolean;
  /** Messages that wait for the running turn to end. */
  deferred: StoredMessage[];
  usage: Usage;
  /** The instructions and tools that were last logged: their digest, and their tokens. */
  agent?: { digest: string; system: number; tools: number };
  /** The last request: what the provider counted, what had been estimated, and when it ended. */
  measured?: { model: string; tokens: number; estimate: number; window: number; at: number };
  /** Context windows that providers have stated in errors, by model. */
  windows: Map<string, number>;
  /** Answers to remember, by {@link grantKey}. */
  grants: Map<string, boolean>;
  /** Calls whose outcome is unknown, by {@link callKey}. */
  unknown: Set<string>;
  /** The pending requests of background children, by session id. */
  relayed: Map<string, PendingRequest[]>;
  plugins: Map<string, Map<string, Json>>;
  children: Set<string>;
}

export const emptyState = (): SessionState => ({
  uid: '',
  seq: 0,
  revision: 0,
  contexts: new Map(),
  inbox: [],
  started: false,
  compacting: false,
  history: emptyHistory(),
  abridged: false,
  deferred: [],
  usage: noUsage(),
  windows: new Map(),
  grants: new Map(),
  unknown: new Set(),
  relayed: new Map(),
  plugins: new Map(),
  children: new Set(),
});

export const callKey = (tool: string, input: JsonObject): string => digest(canonical([tool, input]));

/** A remembered answer covers one actor, one tool and the same targets. With no targets, it covers the tool. */
export const grantKey = (turn: TurnState, tool: string, targets?: string[]): string =>
  digest(JSON.stringify([turn.input.actor?.id, tool, targets]));

export const isWaiting = (call: CallState): boolean => !call.result && call.requests.some(({ answer }) => !answer);

export const pendingOf = ({ turn }: SessionState): PendingRequest[] =>
  (turn?.calls ?? [])
    .filter(isWaiting)
    .flatMap((call) => call.requests.filter(({ answer }) => !answer).map(({ request }) => request));

/** Whether the turn can't end until someone calls `respond`. */
export const needsAnswer = ({ turn }: SessionState): boolean =>
  !!turn &&
  !turn.cancelled &&
  (turn.paused ||
    turn.calls.some(
      (call) => !call.result && call.requests.some(({ live, answer }) => live === 'unattended' && !answer),
    ));

/** What a person can answer through this session: its own requests, and those of its background children. */
export const allPending = (state: SessionState): PendingRequest[] =>
  [pendingOf(state), ...state.relayed.values()].flat();

/** Work that brings no context, such as a child's report, has its own actor's, whoever has spoken since. */
export const contextOf = ({ context, contexts }: SessionState, actor: Actor | undefined): Json | undefined =>
  contexts.has(actor?.id) ? contexts.get(actor?.id) : context;

/** Steering joins only a turn of the same actor, and can't bring terms of its own. */
export const steers = (input: Input & { cancelled?: boolean }, { turn, context }: SessionState): boolean =>
  !!turn &&
  input.whenBusy === 'steer' &&
  input.actor?.id === turn.input.actor?.id &&
  !(
    input.cancelled ||
    input.output ||
    input.limits ||
    (input.context !== undefined && canonical(input.context) !== canonical(context)) ||
    input.call ||
    turn.input.call
  );

/** Whether there is a turn to start or to go on with. */
export const hasWork = ({ turn, inbox }: SessionState): boolean => (turn ? !turn.paused : inbox.length > 0);
