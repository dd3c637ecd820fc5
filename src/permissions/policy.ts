import type { Awaitable, JsonObject } from '../common/json.js';
import type { Actor, Decision, Effect, PermissionMode, SessionInfo } from '../session/types.js';

/** Something that a call acts on, for a rule's pattern to match. */
export interface Target {
  value: string;
  /** Has that tool's `deny` and `ask` rules judge it: a shell command that names a file also reads it. */
  tool?: string;
  /** With `tool`: only that tool's rules with a pattern apply, and not those that name it as a whole. */
  byPattern?: boolean;
  /** It needs no `allow` rule of its own, though `deny` and `ask` rules apply. */
  harmless?: boolean;
  /** Why it asks in every mode, unless the pattern of an `allow` rule matches it. */
  caution?: string;
  /** Its text doesn't tell what it does. No pattern allows it, and it asks wherever a `deny` rule might apply. */
  opaque?: boolean;
}

/** Whether a rule's pattern covers a target. `verdict` is the list that the rule is in. */
export type Matcher = (pattern: string, target: Target, verdict: Decision['verdict']) => boolean;

/** What a policy needs to know of a tool. */
export interface ToolTraits {
  hasTargets: boolean;
  matches?: Matcher;
}

/** A call to decide on. */
export interface PermissionQuery<Context = unknown> {
  tool: string;
  input: JsonObject;
  effect: Effect;
  targets: Target[];
  /** What the tool gets when no rule speaks. `edit` asks, but not in `edit` mode. */
  fallback: 'allow' | 'ask' | 'edit';
  /** Whether it changes nothing outside its session. */
  internal: boolean;
  actor?: Actor;
  session: SessionInfo<Context>;
  /** The mode that the session has switched to, else the policy's own. */
  mode?: PermissionMode;
  tools: ReadonlyMap<string, ToolTraits>;
}

/** Decides whether a call runs, asks or is denied. A policy that throws denies. */
export interface PermissionPolicy<Context = unknown> {
  decide(query: PermissionQuery<Context>): Awaitable<Decision>;
  /** The mode that it starts in, if it has modes. */
  readonly mode?: PermissionMode;
  /** Called when the set of tools changes. Throws if the policy can't hold for them, and returns any warnings. */
  check?(tools: ReadonlyMap<string, ToolTraits>): string[];
}

const STRICTNESS = { allow: 0, ask: 1, deny: 2 };

/** A policy under which a call gets the stricter verdict of the two. */
export const narrow = (outer: PermissionPolicy, inner: PermissionPolicy): PermissionPolicy => ({
  mode: outer.mode,
  async decide(query) {
    const [first, second] = [await outer.decide(query), await inner.decide({ ...query, mode: undefined })];
    return STRICTNESS[second.verdict] > STRICTNESS[first.verdict] ? second : first;
  },
  check: (tools) => [...(outer.check?.(tools) ?? []), ...(inner.check?.(tools) ?? [])],
});
