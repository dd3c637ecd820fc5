import type { UserContent } from 'ai';
import { isRecord, type Awaitable, type Json, type JsonObject } from '../common/json.js';
import type { Blobs } from './blobs.js';
import type { Outcome } from './entries.js';
import type { ToolOutput } from './messages.js';
import type { Scope } from './scope.js';
import type { Answer, CallStatus, Effect, PendingRequest, PermissionMode, RewindReport } from './types.js';

/** A function of a scope and some fields. It may return nothing. */
export type Hook<Context, Fields, Result = never> = (
  event: Scope<Context> & Fields,
) => Awaitable<Result | undefined | void>;

/** A call as hooks see it: normalised JSON. */
export interface CallFields {
  callId: string;
  tool: string;
  input: JsonObject;
  effect: Effect;
}

/** A value that a plugin set, in a session or in one of its children, with the blobs of that session. */
export interface StateChange {
  plugin: string;
  key: string;
  value?: Json;
  blobs: Blobs;
}

/**
 * Points where a host or a plugin joins a turn. Plugins' hooks run in order, and the host's run last.
 * A `note` is text for the model, added to the end of the conversation.
 */
export interface Hooks<Context = unknown> {
  /** Before the first input of a session. */
  onSessionStart?: Hook<Context, object, { note: string }>;
  /** Before the model is given some input. A string `input` replaces only its text. `deny`, or a throw, fails the turn. */
  onInput?: Hook<Context, { text: string; commandId: string }, { input?: UserContent; note?: string; deny?: string }>;
  /** Before each request. `step` counts from 0 in a turn. `summaries` counts the session's summaries so far. */
  beforeStep?: Hook<
    Context,
    { turnId: string; step: number; summaries: number; window: number; mode?: PermissionMode },
    { note: string }
  >;
  /** Before the policy sees a call. A throw denies it. */
  beforeTool?: Hook<Context, CallFields, { input: object } | { deny: string } | { ask: string }>;
  /** When a turn is about to wait for a person. An answer settles the request. */
  onRequest?: Hook<Context, { request: PendingRequest }, Answer>;
  /** Before a waiting turn gives up its lease. It runs again if the process dies first. A throw is a warning. */
  beforeWait?: Hook<Context, { turnId: string; pending: PendingRequest[] }>;
  /** After a tool has returned or thrown, and before its output is cut to size. A throw withholds the output. */
  afterTool?: Hook<
    Context,
    CallFields & { status: CallStatus; output: ToolOutput; text: string },
    { output?: unknown; note?: string }
  >;
  /** When the model has finished. `continue` sends it back to work, a bounded number of times. */
  beforeStop?: Hook<Context, { text: string; continuations: number }, { continue: string }>;
  /** Before a summary is written. `instructions` go to the model that writes it. */
  beforeCompaction?: Hook<Context, { reason: 'budget' | 'overflow' | 'manual' }, { instructions: string }>;
  /** After a turn has ended, however it did. It runs again if the process dies before the session moves on. */
  afterTurn?: Hook<Context, { outcome: Outcome }>;
  /** Before a rewind, with the state that it takes back, oldest first, for a plugin to undo what that records. */
  onRewind?: Hook<Context, { changes: StateChange[] }, Partial<RewindReport>>;
}

export type HookName = keyof Hooks;
export type HookFields<Name extends HookName> = Omit<Parameters<NonNullable<Hooks[Name]>>[0], keyof Scope>;
export type HookResult<Name extends HookName> =
  Exclude<Awaited<ReturnType<NonNullable<Hooks[Name]>>>, void> | undefined;

/** A hook that is bound to its plugin's scope. */
export type BoundHook<Name extends HookName> = (fields: HookFields<Name>) => Promise<HookResult<Name>>;
export type BoundHooks = { [Name in HookName]: BoundHook<Name>[] };

export const HOOK_NAMES = [
  'onSessionStart',
  'onInput',
  'beforeStep',
  'beforeTool',
  'onRequest',
  'beforeWait',
  'afterTool',
  'beforeStop',
  'beforeCompaction',
  'afterTurn',
  'onRewind',
] as const satisfies HookName[];

const GUARD_FIELDS: { [Name in HookName]?: string[] } = {
  onInput: ['input', 'note', 'deny'],
  beforeTool: ['input', 'deny', 'ask'],
  afterTool: ['output', 'note'],
};

/**
 * What is wrong with a guard's result, if it may be a refusal or a redaction in the wrong form. A number or `true`
 * can't be one, and comes easily from an arrow function such as `() => seen.push(1)`.
 */
export function guardProblem(name: HookName, said: unknown): string | undefined {
  const fields = GUARD_FIELDS[name];
  if (!fields) return undefined;
  const misshapen = isRecord(said)
    ? said instanceof Error || Object.keys(said).some((key) => !fields.includes(key))
    : said === false || typeof said === 'string' || Array.isArray(said);
  return misshapen ? `must return nothing, or an object with any of: ${fields.join(', ')}.` : undefined;
}
