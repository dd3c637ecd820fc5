import type { HarnessOptions, PermissionRules, Plugin } from 'turnkeep';
import { isMapping } from './config-file.js';

/** The options that hold settings, and so can take some from the file and some from code. */
const SECTIONS = ['limits', 'retry', 'modelSettings', 'toolSettings', 'contextStrategy'] as const;

/** False for a model, a policy or a strategy, which come whole. */
const isSettings = (value: unknown): value is Record<string, unknown> =>
  isMapping(value) && !['doStream', 'decide', 'edit'].some((method) => typeof value[method] === 'function');

const given = (options: object) => Object.entries(options).filter(([, value]) => value !== undefined);

function overlay(base: unknown, top: unknown): unknown {
  if (!isSettings(base) || !isSettings(top)) return top ?? base;
  return { ...base, ...Object.fromEntries(given(top).map(([key, value]) => [key, overlay(base[key], value)])) };
}

/** Rules that restrict add up, so that code can't drop one by accident. A policy comes whole. */
function joinRules<Given>(file: PermissionRules, code: Given): Given | PermissionRules {
  if (!isSettings(code)) return code;
  const joined = overlay(file, code) as PermissionRules;
  for (const verdict of ['deny', 'ask'] as const) {
    const rules = [...((code as PermissionRules)[verdict] ?? []), ...(file[verdict] ?? [])];
    if (rules.length) joined[verdict] = rules;
  }
  return joined;
}

/** The file's options under those from code. */
export function mergeOptions<Context>(
  file: Partial<HarnessOptions<Context>> & { plugins: Plugin<Context>[] },
  code: Partial<HarnessOptions<Context>>,
): Partial<HarnessOptions<Context>> {
  const merged: Partial<HarnessOptions<Context>> = { ...file, ...Object.fromEntries(given(code)) };
  for (const key of SECTIONS) if (merged[key]) Object.assign(merged, { [key]: overlay(file[key], code[key]) });
  const { permissions, plugins, modelInfo } = code;
  const rules = file.permissions as PermissionRules | undefined;
  if (rules && permissions)
    merged.permissions =
      typeof permissions === 'function'
        ? async (session) => joinRules(rules, await permissions(session))
        : joinRules(rules, permissions);
  if (modelInfo && file.modelInfo) merged.modelInfo = (model) => modelInfo(model) ?? file.modelInfo?.(model);
  const join = (own: Plugin<Context>[] = []) => [
    ...file.plugins.filter(({ name }) => !own.some((plugin) => plugin.name === name)),
    ...own,
  ];
  merged.plugins = typeof plugins === 'function' ? async (session) => join(await plugins(session)) : join(plugins);
  return merged;
}
