import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../common/harness-error.js';
import { isRecord, toJson, type JsonObject } from '../common/json.js';
import { closest } from '../common/text.js';
import type { PermissionQuery, Target } from '../permissions/policy.js';
import type { Review } from '../session/entries.js';
import { StateChanges } from '../session/state-changes.js';
import { APPROVAL_KEY, callKey, grantKey, SUBMIT_RESULT, type CallState } from '../session/state.js';
import type { Decision, Effect } from '../session/types.js';
import { failed, outcomeUnknown, type Call, type CallHost, type CallResult } from './call-host.js';
import type { ReadyTool } from './toolset.js';

/** A valid call in its normal form. */
export interface Assessed {
  ready: ReadyTool;
  /** What hooks, approvals and the log see. */
  input: JsonObject;
  /** What `execute` gets: `input` after the schema's transforms. */
  value: never;
  effect: Effect;
  targets: Target[];
}

/** A call that may run or must ask, or one that has ended before it could start. */
export type Reviewed =
  { assessed: Assessed; review: Review; result?: undefined } | { result: CallResult; review?: Review };

const MAX_APPROVALS = 3;

/** Ends a call during its review. */
class Refusal extends Error {}

/**
 * The first half of the pipeline: look up, validate, normalise, hooks, permission.
 * `earlier` is a review of the same call. With one, hooks only judge again if the call has changed since.
 */
export async function reviewCall(
  host: CallHost,
  call: Call,
  state?: CallState,
  earlier = state?.review,
): Promise<Reviewed> {
  if (state?.started && earlier?.effect === 'write' && !host.unentered.has(call.id)) {
    const cause = 'The process stopped while this call ran.';
    return { result: earlier.internal ? failed('error', cause) : outcomeUnknown(cause) };
  }
  const ready = host.tools.get(call.tool);
  if (!ready) return { result: failed('error', unknownTool(host, call.tool, !!earlier)) };
  if (call.malformed)
    return { result: failed('error', `Not run: ${call.malformed} Call ${call.tool} again with one JSON object.`) };
  try {
    const first = await assess(host, ready, earlier?.input ?? call.input);
    const unchanged = earlier && isUnchanged(earlier, call, first);
    const unguarded = unchanged || (!host.hooks.beforeTool.length && !ready.tool.needsApproval);
    const guarded = unguarded ? undefined : await guard(host, call, first, !earlier);
    const assessed = guarded?.assessed ?? first;
    const decision =
      guarded?.decision?.verdict === 'deny' ? guarded.decision : await permit(host, assessed, state, guarded?.decision);
    const review = reviewOf(call, assessed, decision);
    return decision.verdict === 'deny' ? { result: failed('denied', denial(decision)), review } : { assessed, review };
  } catch (error) {
    return { result: failed('error', error instanceof Refusal ? error.message : `Not run: ${messageOf(error)}`) };
  }
}

function unknownTool({ tools }: CallHost, name: string, wasThere: boolean): string {
  if (wasThere) return `Not run: the tool ${name} is no longer available.`;
  const guess = closest(name, tools.keys());
  const names = [...tools.keys()].slice(0, 50).join(', ');
  return `There is no tool named ${name}. ${guess ? `Did you mean ${guess}?` : names ? `The tools are: ${names}.` : 'Answer without tools.'}`;
}

async function assess(host: CallHost, ready: ReadyTool, given: JsonObject): Promise<Assessed> {
  const { tool } = ready;
  const parse = async (input: JsonObject) => {
    // A copy, so that nothing that the tool does to its input reaches the history.
    const parsed = await ready.input.parse(toJson(input));
    if (parsed.problems === undefined) return parsed.value as never;
    throw new Refusal(
      `Not run: the input doesn't fit the schema of ${ready.name}.\n${parsed.problems}\nCorrect it and call again.`,
    );
  };
  let value = await parse(given);
  const prepared = tool.prepare && (await tool.prepare(toJson<never>(given), preparationScope(host, ready)));
  const input = prepared?.input ? toJson<JsonObject>(prepared.input) : given;
  if (input !== given) value = await parse(input);
  const declared = prepared?.effect ?? (typeof tool.effect === 'function' ? tool.effect(value) : tool.effect);
  const effect =
    declared === 'read' || declared === 'idempotent'
      ? declared
      : !declared && tool.replay === 'safe'
        ? 'idempotent'
        : 'write';
  return { ready, input, value, effect, targets: (prepared?.targets ?? tool.targets?.(value) ?? []).map(toTarget) };
}

export function toTarget(target: string | Target): Target {
  if (isRecord(target) && typeof target.value === 'string') return target as Target;
  if (typeof target === 'string' || typeof target === 'number') return { value: String(target) };
  throw new Refusal('Not run: the input lacks a value that the permission rules need.');
}

const preparationScope = (host: CallHost, { plugin }: ReadyTool) => ({
  ...host.services(plugin),
  actor: host.turn.input.actor,
  signal: host.signal,
  state: new StateChanges(host.log, (facts) => host.commit(facts())).of(plugin),
});

/** Runs the `beforeTool` hooks. Those that came before a rewrite judge the final input as well. */
async function guard(
  host: CallHost,
  call: Call,
  assessed: Assessed,
  mayRewrite: boolean,
): Promise<{ assessed: Assessed; decision?: Decision }> {
  const rule = 'beforeTool hook';
  let decision: Decision | undefined;
  let lastRewrite = 0;
  const hooks = host.hooks.beforeTool;
  for (let pass = 0; pass < hooks.length + lastRewrite; pass++) {
    const fields = {
      callId: call.id,
      tool: call.tool,
      input: toJson<JsonObject>(assessed.input),
      effect: assessed.effect,
    };
    const said: { input?: object; deny?: string; ask?: string } | undefined = await hooks[pass % hooks.length]!(
      fields,
    ).catch((error: unknown) => ({ deny: `The check failed: ${messageOf(error)}` }));
    if (said?.deny !== undefined) return { assessed, decision: { verdict: 'deny', rule, hint: String(said.deny) } };
    if (said?.ask !== undefined) decision = { verdict: 'ask', rule, hint: String(said.ask) };
    if (!said?.input || !mayRewrite || pass >= hooks.length) continue;
    assessed = await assess(host, assessed.ready, toJson(said.input));
    lastRewrite = pass;
  }
  const { needsApproval } = assessed.ready.tool;
  const options = { toolCallId: call.id, messages: messagesOf(host), context: host.log.state.context };
  const asks = typeof needsApproval === 'function' ? await needsApproval(assessed.value, options) : needsApproval;
  return { assessed, decision: decision ?? (asks ? { verdict: 'ask', rule: 'needsApproval' } : undefined) };
}

/** The conversation, for AI SDK tools, which expect it among their options. */
export const messagesOf = ({ log }: CallHost): unknown[] => log.state.history.items.map(({ message }) => message);

/** Asks the policy about a call, or about other targets of it. */
export async function decide(host: CallHost, { ready, input, effect, targets }: Assessed): Promise<Decision> {
  const { internal = false, permission } = ready.tool;
  const query: PermissionQuery = {
    tool: ready.name,
    input,
    effect,
    targets,
    fallback: permission ?? (effect === 'read' || internal ? 'allow' : 'ask'),
    internal,
    actor: host.turn.input.actor,
    session: host.services(ready.plugin).session,
    mode: host.mode,
    tools: host.tools,
  };
  try {
    const { verdict, rule = 'policy', hint } = await host.policy.decide(query);
    if (verdict === 'allow' || verdict === 'ask' || verdict === 'deny') return { verdict, rule, hint };
    throw new Error("it must return { verdict: 'allow' | 'ask' | 'deny', rule }");
  } catch (error) {
    return { verdict: 'deny', rule: 'policy', hint: `The permission check failed: ${messageOf(error)}` };
  }
}

/** The policy's decision, weighed against what people have answered. A denial always stands. */
async function permit(host: CallHost, assessed: Assessed, state?: CallState, hookAsks?: Decision): Promise<Decision> {
  const { name } = assessed.ready;
  if (name === SUBMIT_RESULT && host.turn.input.output) return { verdict: 'allow', rule: 'output' };
  const decision = await decide(host, assessed);
  if (decision.verdict === 'deny') return decision;
  const answer = state?.requests.find(({ key }) => key === APPROVAL_KEY)?.answer;
  if (answer) {
    if (!answer.approve) return { verdict: 'deny', rule: 'answer', hint: answer.reason };
    if (isUnchanged(state.review!, state, assessed)) return { verdict: 'allow', rule: 'answer' };
    if (state.approvals >= MAX_APPROVALS)
      throw new Refusal(`Not run: what this call acts on changed after each of ${MAX_APPROVALS} approvals.`);
    return {
      verdict: 'ask',
      rule: 'changed targets',
      hint: 'What this call acts on has changed since it was approved.',
    };
  }
  const { family } = host;
  if (family.some(({ unknown }) => unknown.size && unknown.has(callKey(name, assessed.input)))) {
    return {
      verdict: 'ask',
      rule: 'unknown outcome',
      hint: 'The same call was made before, and may already have taken effect.',
    };
  }
  if (hookAsks) return hookAsks;
  if (decision.verdict !== 'ask') return decision;
  const key = grantKey(host.turn, name, valuesOf(assessed));
  const granted = family.find(({ grants }) => grants.has(key))?.grants.get(key);
  return granted === undefined ? decision : { verdict: granted ? 'allow' : 'deny', rule: 'remembered answer' };
}

const isUnchanged = ({ targets, effect, input }: Review, call: Call, now: Assessed) =>
  isDeepStrictEqual([targets, effect, input ?? call.input], [valuesOf(now), now.effect, now.input]);

const valuesOf = ({ ready, targets }: Assessed) => (ready.hasTargets ? targets.map(({ value }) => value) : undefined);

function reviewOf(call: Call, assessed: Assessed, { verdict, rule, hint }: Decision): Review {
  const review: Review = { verdict, rule, effect: assessed.effect };
  if (hint) review.hint = hint.toWellFormed();
  if (assessed.input !== call.input || verdict === 'ask') review.input = assessed.input;
  if (assessed.ready.hasTargets) review.targets = valuesOf(assessed);
  if (assessed.ready.tool.internal) review.internal = true;
  return review;
}

function denial({ rule, hint }: Decision): string {
  const advice = 'Do not try to get around this. Go on another way, or tell the user what you need.';
  if (rule.endsWith('answer'))
    return `Not run: the user declined this call.${hint ? ` Their reason: ${hint}\n` : ' '}${advice}`.toWellFormed();
  return `Not run: denied by ${/ (hook|mode)$|^policy$/.test(rule) ? rule : `the rule ${rule}`}. ${hint ?? advice}`.toWellFormed();
}
