import type { Attributes, Meter } from '@opentelemetry/api';
import { clipMiddle, type Usage } from 'turnkeep';

const MAX_CONTENT_TOKENS = 4000;

/** The conventions' names for AI SDK providers, where they differ. The first that fits holds. */
const PROVIDERS: [RegExp, string][] = [
  [/vertex/, 'gcp.vertex_ai'],
  [/^google/, 'gcp.gemini'],
  [/bedrock/, 'aws.bedrock'],
  [/^azure/, 'azure.ai.openai'],
  [/^mistral/, 'mistral_ai'],
  [/^xai/, 'x_ai'],
];

/** From a model's name in events, which is `provider:id`. */
export function modelAttributes(name: string) {
  const colon = name.indexOf(':');
  const provider = name.slice(0, colon);
  return {
    'gen_ai.provider.name': PROVIDERS.find(([pattern]) => pattern.test(provider))?.[1] ?? provider.split('.')[0]!,
    'gen_ai.request.model': name.slice(colon + 1),
  };
}

export const usageAttributes = (usage: Usage): Attributes => ({
  'gen_ai.usage.input_tokens': usage.inputTokens,
  'gen_ai.usage.output_tokens': usage.outputTokens,
  'gen_ai.usage.cache_read.input_tokens': usage.cachedTokens,
  'turnkeep.usage.cost_usd': usage.costUsd,
});

export const clip = (text: string): string => clipMiddle(text, MAX_CONTENT_TOKENS);

export const messages = (role: 'user' | 'assistant', text: string, finishReason?: string): string =>
  JSON.stringify([{ role, parts: [{ type: 'text', content: clip(text) }], finish_reason: finishReason }]);

const buckets = (first: number, factor: number) => ({
  explicitBucketBoundaries: Array.from({ length: 14 }, (_, index) => first * factor ** index),
});

export function instrumentsOf(meter: Meter) {
  const seconds = (name: string, description: string) =>
    meter.createHistogram(name, { description, unit: 's', advice: buckets(0.01, 2) });
  const counter = (name: string, unit: string, description: string) => meter.createCounter(name, { unit, description });
  return {
    duration: seconds('gen_ai.client.operation.duration', 'The length of a turn, a model request or a call'),
    firstChunk: seconds('gen_ai.client.operation.time_to_first_chunk', 'From a request to its first text or reasoning'),
    tokens: meter.createHistogram('gen_ai.client.token.usage', {
      description: 'The tokens of a model request',
      unit: '{token}',
      advice: buckets(1, 4),
    }),
    cachedTokens: counter('turnkeep.cached_tokens', '{token}', "Input tokens from a provider's cache"),
    cost: counter('turnkeep.cost', '{USD}', 'The cost of steps whose price is known'),
    turns: counter('turnkeep.turns', '{turn}', 'Turns that have ended'),
    calls: counter('turnkeep.calls', '{call}', 'Calls that have ended'),
    compactions: counter('turnkeep.compactions', '{compaction}', 'Prunings and summaries'),
  };
}
