import type { LanguageModel } from 'ai';
import { fakeModel, type FakeScript } from 'turnkeep/testing';

export interface ModelChoice {
  model: LanguageModel;
  /** Tells the reader whether the answers are real. */
  label: string;
}

/** The model that the environment names, or else one that plays `script`. The README lists the variables. */
export async function chooseModel(script: FakeScript, env = process.env): Promise<ModelChoice> {
  const live = (model: Exclude<LanguageModel, string>) => ({ model, label: `${model.modelId} (${model.provider})` });
  if (env.MODEL_BASE_URL) {
    if (!env.MODEL) throw new Error('MODEL_BASE_URL is set, so set MODEL too: the name of a model on that server.');
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    const settings = { name: 'compatible', baseURL: env.MODEL_BASE_URL, apiKey: env.MODEL_API_KEY, includeUsage: true };
    return live(createOpenAICompatible(settings)(env.MODEL));
  }
  if (env.ANTHROPIC_API_KEY) {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return live(createAnthropic({ apiKey: env.ANTHROPIC_API_KEY })(env.MODEL || 'claude-sonnet-4-5'));
  }
  if (env.OPENAI_API_KEY) {
    const { createOpenAI } = await import('@ai-sdk/openai');
    return live(createOpenAI({ apiKey: env.OPENAI_API_KEY })(env.MODEL || 'gpt-5'));
  }
  return {
    model: fakeModel(script),
    label: 'a scripted stand-in, not an AI. For a real one, set ANTHROPIC_API_KEY, OPENAI_API_KEY or MODEL_BASE_URL.',
  };
}
