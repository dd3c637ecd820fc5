import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { LanguageModel } from 'ai';
import { isRecord } from '../common/json.js';
import { checkOptions, shapes, type Shape } from '../common/shape.js';

/** What is known of a model. The built-in catalogue gives the window and the prices, where they are left out. */
export interface ModelInfo {
  /** The context window, in tokens. */
  window?: number;
  maxOutput?: number;
  /** The files that it takes, such as `image`, `pdf` or `audio/wav`. Without this, all are tried. */
  inputs?: string[];
  /** False for a model that can't call tools. */
  tools?: boolean;
  /** US dollars per million tokens. The cache prices default to `input`. */
  prices?: { input: number; output: number; cacheRead?: number; cacheWrite?: number };
}

/** Describes models that the catalogue doesn't know, or corrects it. */
export type ModelInfoSource = (model: { provider: string; modelId: string }) => ModelInfo | undefined;

/** One request's tokens. `input` includes those read from and written to the cache. */
export type TokenCounts = Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>;

/** A model that is ready to be called. */
export interface ModelTarget extends Omit<ModelInfo, 'prices'> {
  model: LanguageModelV4;
  /** `provider:id` */
  name: string;
  cost?: (tokens: TokenCounts) => number;
}

export const modelShape: Shape = {
  type: 'string',
  accepts: (value) => isRecord(value) && typeof value.doStream === 'function',
  title: 'an AI SDK language model, such as anthropic("claude-sonnet-4-5")',
};

const { amount, count } = shapes;
const infoShape = shapes.object({
  window: count,
  maxOutput: count,
  inputs: shapes.list(shapes.string),
  tools: shapes.boolean,
  prices: shapes.object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount }, 'input', 'output'),
});

// The catalogue takes longer to load than the rest of Turnkeep, so only its own providers load it.
const CATALOGUED =
  /^(anthropic|openai|azure|google|vertex|amazon-bedrock|bedrock|xai|groq|mistral|deepseek|cohere|cerebras|fireworks|together|perplexity|openrouter|moonshotai|gateway)/;

/** False when it is certain, without loading anything, that the model has no price. */
export const mayHavePrice = (model: LanguageModel, source?: ModelInfoSource): boolean =>
  typeof model === 'string' || CATALOGUED.test(model.provider) || !!source?.(model)?.prices;

/** Makes each model ready once. */
export function modelResolver(source?: ModelInfoSource): (model: LanguageModel) => Promise<ModelTarget> {
  const [objects, names] = [new WeakMap<object, Promise<ModelTarget>>(), new Map<string, Promise<ModelTarget>>()];
  return (model) => {
    const known = (typeof model === 'string' ? names : objects) as Map<LanguageModel, Promise<ModelTarget>>;
    if (!known.has(model)) known.set(model, resolve(model, source));
    return known.get(model)!;
  };
}

async function resolve(given: LanguageModel, source?: ModelInfoSource): Promise<ModelTarget> {
  const model = typeof given !== 'string' && given.specificationVersion === 'v4' ? given : await upgrade(given);
  const described = source?.(model) ?? {};
  checkOptions(described, infoShape, `modelInfo(${model.modelId})`);
  const { prices, ...info } = described;
  const listed = prices && info.window ? undefined : await lookUp(model);
  const cost = (tokens: TokenCounts) => {
    const { input, output, cacheRead = input, cacheWrite = input } = prices!;
    const fresh = Math.max(0, tokens.input - tokens.cacheRead - tokens.cacheWrite);
    return (
      (fresh * input + tokens.cacheRead * cacheRead + tokens.cacheWrite * cacheWrite + tokens.output * output) / 1e6
    );
  };
  return {
    ...info,
    model,
    name: `${model.provider}:${model.modelId}`,
    window: info.window ?? listed?.window,
    cost: prices ? cost : listed?.cost,
  };
}

async function upgrade(given: LanguageModel): Promise<LanguageModelV4> {
  const { gateway, wrapLanguageModel } = await import('ai');
  const model =
    typeof given === 'string' ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(given) : given;
  return wrapLanguageModel({ model, middleware: [] });
}

async function lookUp({
  provider,
  modelId,
}: LanguageModelV4): Promise<Pick<ModelTarget, 'window' | 'cost'> | undefined> {
  const family = CATALOGUED.exec(provider)?.[0];
  if (!family) return undefined;
  const { calcPrice } = await import('@pydantic/genai-prices');
  const [providerId, id = modelId] = family === 'gateway' ? modelId.split('/') : [family];
  const price = ({ input, output, cacheRead, cacheWrite }: TokenCounts) =>
    calcPrice(
      { input_tokens: input, output_tokens: output, cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite },
      id,
      { providerId },
    );
  const found = price({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });
  return found ? { window: found.model.context_window, cost: (tokens) => price(tokens)!.total_price } : undefined;
}
