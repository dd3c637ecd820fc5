import type { LanguageModel } from 'ai';
import { HarnessError } from '../common/harness-error.js';
import type { Awaitable } from '../common/json.js';
import { checkOptions, nameShape, shapes, type Shape } from '../common/shape.js';
import { contextShape, createContextStrategy, type ContextOptions } from '../context/default-strategy.js';
import type { ContextStrategy } from '../context/strategy.js';
import { DEFAULT_RETRY, type RetryOptions } from '../model/failure.js';
import { settingsShape, type ModelSettings } from '../model/request.js';
import { mayHavePrice, modelResolver, modelShape, type ModelInfoSource } from '../model/target.js';
import type { PermissionPolicy } from '../permissions/policy.js';
import { rulesShape } from '../permissions/rule-policy.js';
import type { Hooks } from '../session/hooks.js';
import type { SessionStore } from '../session/store.js';
import type { Limits, PermissionRules, SessionInfo } from '../session/types.js';
import type { ToolRegistry } from '../tools/registry.js';
import type { Tools } from '../tools/tool.js';
import type { ApprovalHandler, Settings, ToolSettings } from '../turn/host.js';
import { hooksShape, pluginShape, toolsShape, type Plugin } from './plugin.js';

/** A value, or a function that gives it for a session. It is called whenever a turn starts or resumes. */
export type PerSession<T, Context = unknown> = T | ((session: SessionInfo<Context>) => Awaitable<T>);

export interface HarnessOptions<Context = unknown> {
  /** Harnesses that share a store see and recover only the sessions of their own name. */
  name?: string;
  model: PerSession<LanguageModel, Context>;
  /** Tried in order when the model is down, out of credit or unreachable. */
  fallbackModels?: LanguageModel[];
  modelInfo?: ModelInfoSource;
  modelSettings?: ModelSettings;
  instructions?: PerSession<string, Context>;
  tools?: PerSession<Tools<Context> | ToolRegistry<Context>, Context>;
  toolSettings?: ToolSettings;
  plugins?: PerSession<Plugin<Context>[], Context>;
  permissions?: PerSession<PermissionRules | PermissionPolicy<Context>, Context>;
  /** Without it, a turn with a request waits in the store for `session.respond`. */
  onApproval?: ApprovalHandler<Context>;
  /** After this long, an unanswered request counts as declined. Default: never. */
  requestTtlMs?: number;
  hooks?: Hooks<Context>;
  contextStrategy?: ContextOptions | ContextStrategy;
  /** Default: `memoryStore()`. */
  store?: SessionStore;
  limits?: Limits;
  retry?: RetryOptions;
  /** How many turns run at once in this process. Default: 100. */
  concurrency?: number;
  /** How much input may wait in one session. Default: 1,000. */
  maxQueue?: number;
  /** With false, this harness only accepts commands and watches, and others run the turns. */
  runTurns?: boolean;
}

const { count, amount, orFunction, orImplementation } = shapes;

export const limitsShape: Shape = shapes.object({
  steps: count,
  tokens: count,
  costUsd: amount,
  timeMs: { ...amount, minimum: 1, title: 'milliseconds, 1 or more' },
});

/** The shape of `createHarness`'s options. */
export const optionsShape: Shape = shapes.object(
  {
    name: nameShape,
    model: orFunction(modelShape),
    fallbackModels: shapes.list(modelShape),
    modelInfo: shapes.function,
    modelSettings: settingsShape,
    instructions: orFunction(shapes.string),
    tools: toolsShape,
    toolSettings: shapes.object({
      enabled: shapes.list(shapes.string),
      timeoutMs: shapes.map(shapes.delay),
      searchAboveTokens: amount,
    }),
    plugins: orFunction(shapes.list(pluginShape)),
    permissions: orFunction(orImplementation('decide', rulesShape)),
    onApproval: shapes.function,
    requestTtlMs: count,
    hooks: hooksShape,
    contextStrategy: orImplementation('edit', contextShape),
    store: orImplementation('append', { title: 'a SessionStore, such as sqliteStore(path)' }),
    limits: limitsShape,
    retry: shapes.object({ attempts: { ...count, maximum: 1000 }, baseDelayMs: amount, idleTimeoutMs: shapes.delay }),
    concurrency: count,
    maxQueue: count,
    runTurns: shapes.boolean,
  },
  'model',
);

/** `defaults`, overridden by the values that are given. */
export const withDefaults = <T extends object>(defaults: T, given: Partial<T> = {}): T => ({
  ...defaults,
  ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
});

export function settingsOf(options: HarnessOptions): Settings {
  checkOptions(options, optionsShape, 'createHarness');
  // A provider is a function too, and would be called with the session.
  if (typeof options.model === 'function' && 'languageModel' in options.model)
    throw new HarnessError('invalid_options', `createHarness.model must be ${modelShape.title}, but is a provider.`);
  checkPrices(options, options.limits);
  const { contextStrategy: context = {}, modelSettings = {}, toolSettings = {}, onApproval, requestTtlMs } = options;
  return {
    limits: withDefaults<Limits>({}, options.limits),
    retry: withDefaults(DEFAULT_RETRY, options.retry),
    strategy: 'edit' in context ? context : createContextStrategy(context),
    resolveModel: modelResolver(options.modelInfo),
    ...{ modelSettings, toolSettings, onApproval, requestTtlMs },
  };
}

/** A cost limit must never be silently without effect. */
export function checkPrices({ model, fallbackModels = [], modelInfo }: HarnessOptions, limits?: Limits): void {
  if (limits?.costUsd === undefined) return;
  for (const one of typeof model === 'function' ? fallbackModels : [model, ...fallbackModels]) {
    if (typeof one === 'string' || mayHavePrice(one, modelInfo)) continue;
    throw new HarnessError(
      'invalid_options',
      `limits.costUsd needs a price for ${one.provider}:${one.modelId}. Give its prices through modelInfo.`,
    );
  }
}
