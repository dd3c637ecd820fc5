import type { LanguageModel } from 'ai';
import type { ConfigValues } from '../config/config-shape.js';
import { modelFromName } from '../config/models.js';
import { UsageError } from './arguments.js';

const BY_KEY = [
  { key: 'ANTHROPIC_API_KEY', provider: 'anthropic', id: 'claude-sonnet-4-5' },
  { key: 'OPENAI_API_KEY', provider: 'openai', id: 'gpt-5' },
  { key: 'GOOGLE_GENERATIVE_AI_API_KEY', provider: 'google', id: 'gemini-2.5-pro' },
];

const NO_MODEL = `No model is set. Do one of these:
  set ${BY_KEY.map(({ key }) => key).join(', or ')}
  set MODEL_BASE_URL to an OpenAI-compatible server, and pass --model local:<id>
  put "model: provider:id" in turnkeep.yaml`;

/** The model that the option names, else the config, else the environment. */
export async function chooseModel(
  option: string | undefined,
  config: ConfigValues,
): Promise<{ name: string; model: LanguageModel }> {
  const { TURNKEEP_MODEL, MODEL_BASE_URL: baseURL, MODEL_API_KEY: apiKey } = process.env;
  // Someone who has named a server doesn't expect the conversation to go elsewhere.
  const keyed = baseURL ? undefined : BY_KEY.find(({ key }) => process.env[key]);
  const name = option ?? config.model ?? (TURNKEEP_MODEL || (keyed && `${keyed.provider}:${keyed.id}`));
  if (!name) throw new UsageError(NO_MODEL);
  if (baseURL && !(/^https?:\/\//i.test(baseURL) && URL.canParse(baseURL)))
    throw new UsageError('MODEL_BASE_URL must be a URL that starts with http:// or https://.');
  const providers = { ...(baseURL && { local: { baseURL, apiKey } }), ...config.providers };
  const builtIn = BY_KEY.find(({ provider }) => name.startsWith(`${provider}:`));
  if (builtIn && !process.env[builtIn.key] && !config.providers?.[builtIn.provider]?.apiKey)
    throw new UsageError(`${name} needs a key. Set ${builtIn.key}.`);
  if (name.startsWith('local:') && !('local' in providers))
    throw new UsageError(`${name} needs a server. Set MODEL_BASE_URL, such as to http://localhost:11434/v1.`);
  return { name, model: await modelFromName(name, { providers }) };
}
