import type { Tool as AiTool } from 'ai';
import type { Awaitable, JsonObject } from '../common/json.js';
import type { Schema } from '../common/schema.js';
import { checkOptions, shapes, type Shape } from '../common/shape.js';
import type { Matcher, Target } from '../permissions/policy.js';
import type { Scope } from '../session/scope.js';
import type { Answer, Decision, Effect, PermissionMode } from '../session/types.js';

/** What a call asks of a person. `tool` and `input` default to the call's own. */
export interface WaitRequest {
  /** Default: `question`. */
  kind?: 'approval' | 'question';
  tool?: string;
  input?: unknown;
  reason?: string;
  expiresInMs?: number;
}

/** The second argument of `execute`. */
export interface ToolContext<Context = unknown> extends Scope<Context> {
  callId: string;
  turnId: string;
  /** The session's permission mode, if its policy has modes. */
  mode?: PermissionMode;
  /** The same each time that this call runs, and different for every other call. */
  idempotencyKey: string;
  /** How many tokens of output reach the model uncut. The calls of a reply share a budget, so this waits for its end. */
  outputTokens(): Promise<number>;
  /** Sends JSON to listeners as a `tool.progress` event. It isn't stored. */
  progress(data: unknown): void;
  /**
   * Waits durably for a person. The first time, the call is suspended here: the promise never settles and `signal`
   * aborts. Once answered, `execute` starts again from the top, in any process, and the same `key` gives the answer.
   * So wait before any side effect. Requests made together, as under `Promise.all`, are asked together.
   */
  wait(key: string, request: WaitRequest): Promise<Answer>;
  /**
   * Asks a person while the call stays running, for a tool that can't start again, such as a remote one. The call's
   * deadline and the turn's clock stop meanwhile. A crash ends the request with the call. Prefer `wait`.
   */
  ask(request: WaitRequest): Promise<Answer>;
  /** What the policy says of a target that the call meets on its way, such as a redirect or a search hit. */
  check(target: string | Target | Target[]): Promise<Decision>;
}

/** What `prepare` finds out about a call. Each field replaces what the declaration would give. */
export interface Preparation {
  /** The input in its normal form. Preparing that again must give the same. */
  input?: object;
  effect?: Effect;
  targets?: (string | Target)[];
}

/** A tool whose schema gives `Input`. */
export interface ToolDefinition<Input = JsonObject, Context = unknown> {
  description: string;
  inputSchema: Schema<Input>;
  /** A result that doesn't fit is an error. */
  outputSchema?: Schema;
  /** Default: `write`. */
  effect?: Effect | ((input: Input) => Effect);
  /** What a rule's pattern is matched against. */
  targets?: (input: Input) => (string | Target)[];
  /** Default: two minutes. */
  timeoutMs?: number;
  /** Returns a string, any JSON value, or content parts. What it throws goes to the model as an error. */
  execute: (input: Input, context: ToolContext<Context>) => unknown;
  /** What the call gets when no rule speaks. Default: `allow` for a read, else `ask`. `edit` follows `edit` mode. */
  permission?: 'allow' | 'ask' | 'edit';
  /** It changes nothing outside its session but through other calls, so it doesn't ask, and it runs in `plan` mode. */
  internal?: boolean;
  /** It runs beside its neighbours in a reply, as reads do. */
  parallel?: boolean;
  /**
   * Normalises a call before hooks and the policy see it, and again just before it runs. It gets valid JSON, before
   * any default or transform of the schema.
   */
  prepare?: (input: Input, scope: Scope<Context>) => Awaitable<Preparation>;
  /** Its own pattern matching, such as globs. Default: `*` matches anything. */
  matches?: Matcher;
  /** When such tools take too many tokens together, their definitions wait behind `search_tools`. */
  deferLoading?: boolean;
  /** No model sees it, and only `session.call` on a root session can call it. */
  direct?: boolean;
  /** Pruning leaves its results in place. */
  keepResults?: boolean;
}

/** A tool of any input. */
export type Tool<Context = unknown> = Omit<ToolDefinition<never, Context>, 'inputSchema'> & { inputSchema: Schema };

/** Tools by name. AI SDK tools work unchanged. */
export type Tools<Context = unknown> = Record<string, Tool<Context> | AiTool>;

export const schemaShape: Shape = {
  accepts: (value) => Object(value) === value,
  title: 'a Zod, Standard or JSON schema',
};

const definitionShape = shapes.object(
  {
    description: shapes.string,
    inputSchema: schemaShape,
    outputSchema: schemaShape,
    effect: shapes.orFunction(shapes.oneOf('read', 'idempotent', 'write')),
    targets: shapes.function,
    timeoutMs: { ...shapes.delay, accepts: (value) => value === Infinity },
    execute: shapes.function,
    permission: shapes.oneOf('allow', 'ask', 'edit'),
    internal: shapes.boolean,
    parallel: shapes.boolean,
    prepare: shapes.function,
    matches: shapes.function,
    deferLoading: shapes.boolean,
    direct: shapes.boolean,
    keepResults: shapes.boolean,
  },
  'description',
  'inputSchema',
  'execute',
);

/** Declares a tool. Its input is typed from its schema, and a misspelt field throws. */
export function defineTool<Input = JsonObject, Context = unknown>(
  definition: ToolDefinition<Input, Context>,
): Tool<Context> {
  checkOptions(definition, definitionShape, 'defineTool');
  return definition;
}
