import type { LanguageModelV4CallOptions, LanguageModelV4Message } from '@ai-sdk/provider';
import { shapes, type Shape } from '../common/shape.js';
import { notePart } from '../session/messages.js';
import type { ModelTarget } from './target.js';

/** Passed to the model with each request. */
export type ModelSettings = Pick<
  LanguageModelV4CallOptions,
  | 'temperature'
  | 'maxOutputTokens'
  | 'topP'
  | 'topK'
  | 'presencePenalty'
  | 'frequencyPenalty'
  | 'stopSequences'
  | 'seed'
  | 'reasoning'
  | 'headers'
  | 'providerOptions'
>;

export const settingsShape: Shape = shapes.object({
  temperature: shapes.amount,
  maxOutputTokens: shapes.count,
  topP: shapes.amount,
  topK: shapes.count,
  presencePenalty: shapes.number,
  frequencyPenalty: shapes.number,
  stopSequences: shapes.list(shapes.string),
  seed: { type: 'integer' },
  reasoning: shapes.oneOf('provider-default', 'none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'),
  headers: shapes.map(shapes.string),
  providerOptions: shapes.map(shapes.map(shapes.any)),
});

const CACHE_MARK = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** Puts a request together, with the provider options that keep it cheap and independent of the provider's storage. */
export function buildRequest(
  { name, maxOutput }: ModelTarget,
  settings: ModelSettings,
  instructions: string,
  history: readonly LanguageModelV4Message[],
): LanguageModelV4CallOptions {
  const head: LanguageModelV4Message[] = instructions ? [{ role: 'system', content: instructions }] : [];
  if (history[0]?.role === 'assistant')
    head.push({ role: 'user', content: [notePart('The conversation starts here.')] });
  const request: LanguageModelV4CallOptions = { ...settings, prompt: head.concat(history) };
  const { providerOptions: options } = settings;
  if (maxOutput) request.maxOutputTokens = Math.min(maxOutput, settings.maxOutputTokens ?? Infinity);
  if (/anthropic|claude/i.test(name) && options?.anthropic?.cacheControl === undefined) markForCache(request.prompt);
  const stateful = /^(openai|azure)\.responses:|^gateway:(openai)\//.exec(name);
  if (stateful) {
    const provider = stateful[1] ?? stateful[2]!;
    request.providerOptions = { ...options, [provider]: { store: false, ...options?.[provider] } };
  }
  return request;
}

/** Marks the instructions, the end of the previous request and the end of this one: three of the four marks allowed. */
function markForCache(prompt: LanguageModelV4Message[]): void {
  const previousEnd = prompt.findLastIndex(({ role }) => role === 'assistant') - 1;
  for (const index of [prompt[0]?.role === 'system' ? 0 : -1, previousEnd, prompt.length - 1]) {
    if (index >= 0) prompt[index] = { ...prompt[index]!, providerOptions: CACHE_MARK };
  }
}
