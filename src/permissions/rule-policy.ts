import { HarnessError } from '../common/harness-error.js';
import { checkOptions, shapes, type Shape } from '../common/shape.js';
import { closest } from '../common/text.js';
import type { Decision, PermissionRules } from '../session/types.js';
import type { PermissionPolicy, PermissionQuery, Target } from './policy.js';
import { matchesWildcard, parseRule, type ParsedRule } from './rule.js';

type Verdict = Decision['verdict'];

const ruleList = shapes.list({
  anyOf: [shapes.string, shapes.object({ match: shapes.string, hint: shapes.string }, 'match')],
  title: "a rule such as 'refund(eu-*)', or { match, hint }",
});

export const rulesShape: Shape = shapes.object({
  mode: shapes.oneOf('ask', 'edit', 'plan', 'trust'),
  allow: ruleList,
  ask: ruleList,
  deny: ruleList,
});

const PLAN_HINT = 'This session is in plan mode, so it can only read. Describe the change instead of making it.';

/** The default policy. In order: `deny`, `plan` mode, `ask`, `allow`, and the mode's default. */
export function createPermissionPolicy(rules: PermissionRules = {}): PermissionPolicy {
  checkOptions(rules, rulesShape, 'permissions');
  const parse = (verdict: Verdict) => (rules[verdict] ?? []).map(parseRule);
  const parsed = { allow: parse('allow'), ask: parse('ask'), deny: parse('deny') };
  const rulesFor = (verdict: Verdict, tool: string) =>
    parsed[verdict].filter((rule) => matchesWildcard(rule.tool, tool));

  function covers(rule: ParsedRule, verdict: Verdict, target: Target, query: PermissionQuery): boolean {
    const tool = target.tool ?? query.tool;
    if (!matchesWildcard(rule.tool, tool)) return false;
    if (rule.pattern === undefined) return verdict !== 'allow' && !target.byPattern;
    if (verdict === 'allow' && target.opaque) return false;
    const matches = query.tools.get(tool)?.matches;
    return matches ? matches(rule.pattern, target, verdict) : matchesWildcard(rule.pattern, target.value);
  }

  /** The first rule that covers any target, else the first that names the whole tool. */
  function restriction(verdict: 'deny' | 'ask', query: PermissionQuery): Decision | undefined {
    const namesTool = (rule: ParsedRule) => rule.pattern === undefined && matchesWildcard(rule.tool, query.tool);
    const rule =
      parsed[verdict].find(
        (rule) => !namesTool(rule) && query.targets.some((target) => covers(rule, verdict, target, query)),
      ) ?? parsed[verdict].find(namesTool);
    return rule && { verdict, rule: rule.text, hint: rule.hint };
  }

  function doubt(query: PermissionQuery): Decision | undefined {
    for (const target of query.targets) {
      if (target.caution && !parsed.allow.some((rule) => covers(rule, 'allow', target, query))) {
        return { verdict: 'ask', rule: 'caution', hint: target.caution };
      }
      const denial = target.opaque && rulesFor('deny', target.tool ?? query.tool)[0];
      if (denial)
        return {
          verdict: 'ask',
          rule: denial.text,
          hint: `It can't be told whether the deny rule ${denial.text} applies.`,
        };
    }
    return undefined;
  }

  /** Rules that name the whole tool, or together cover all of its targets. */
  function permission(query: PermissionQuery): Decision | undefined {
    const own = rulesFor('allow', query.tool);
    const whole = own.find(({ pattern }) => pattern === undefined);
    if (whole) return { verdict: 'allow', rule: whole.text };
    const needed = query.targets.filter(({ tool, harmless }) => !tool && !harmless);
    const used = needed.map((target) => own.find((rule) => covers(rule, 'allow', target, query))?.text);
    return used.length && used.every(Boolean) ? { verdict: 'allow', rule: [...new Set(used)].join(', ') } : undefined;
  }

  return {
    mode: rules.mode ?? 'ask',
    decide(query) {
      const mode = query.mode ?? rules.mode ?? 'ask';
      const denied = restriction('deny', query);
      if (denied) return denied;
      if (mode === 'plan' && query.effect !== 'read' && !query.internal)
        return { verdict: 'deny', rule: 'plan mode', hint: PLAN_HINT };
      const allowed = mode === 'trust' || query.fallback === 'allow' || (query.fallback === 'edit' && mode === 'edit');
      return (
        restriction('ask', query) ??
        doubt(query) ??
        permission(query) ?? { verdict: allowed ? 'allow' : 'ask', rule: `${mode} mode` }
      );
    },
    check(tools) {
      const warnings: string[] = [];
      for (const rule of [...parsed.deny, ...parsed.ask, ...parsed.allow]) {
        const named = [...tools].filter(([name]) => matchesWildcard(rule.tool, name));
        if (rule.pattern !== undefined && named.length && !named.some(([, tool]) => tool.hasTargets)) {
          const advice = `Give the tool \`targets\`, or write the rule as ${rule.tool}.`;
          throw new HarnessError(
            'invalid_options',
            `The rule ${rule.text} has a pattern, but ${named[0]![0]} has no targets to match. ${advice}`,
          );
        }
        if (named.length || parsed.allow.includes(rule)) continue;
        const guess = closest(rule.tool, tools.keys());
        warnings.push(`The rule ${rule.text} names no known tool.${guess ? ` Did you mean ${guess}?` : ''}`);
      }
      return warnings;
    },
  };
}
