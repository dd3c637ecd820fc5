import type { LanguageModel } from 'ai';
import { checkOptions, HarnessError, importPeer, shapes, type Shape } from 'turnkeep';

/** How to reach a provider. Under any name but `anthropic`, `openai` and `google`, it is OpenAI-compatible. */
export interface ProviderSettings {
  /** Required for an OpenAI-compatible endpoint. */
  baseURL?: string;
  /** Default: the built-in provider's usual variable. An OpenAI-compatible endpoint gets none. */
  apiKey?: string;
  headers?: Record<string, string>;
}

export interface ModelNameOptions {
  /** By the name before the colon. */
  providers?: Record<string, ProviderSettings>;
}

export const providersShape: Shape = shapes.map(
  shapes.object({
    baseURL: {
      accepts: (value) => typeof value === 'string' && /^https?:\/\//i.test(value) && URL.canParse(value),
      title: 'a URL that starts with http:// or https://',
    },
    apiKey: shapes.string,
    headers: shapes.map(shapes.string),
  }),
);

type Model = Exclude<LanguageModel, string>;

const BUILT_IN = new Map<string, (settings?: ProviderSettings) => Promise<(id: string) => Model>>([
  [
    'anthropic',
    async (settings) =>
      (await importPeer('@ai-sdk/anthropic', () => import('@ai-sdk/anthropic'))).createAnthropic(settings),
  ],
  [
    'openai',
    async (settings) => (await importPeer('@ai-sdk/openai', () => import('@ai-sdk/openai'))).createOpenAI(settings),
  ],
  [
    'google',
    async (settings) => (await importPeer('@ai-sdk/google', () => import('@ai-sdk/google'))).createGoogle(settings),
  ],
]);

/** The model called `provider:id`. It loads that provider's package, and makes no request. */
export async function modelFromName(
  name: string,
  options: ModelNameOptions = {},
): Promise<Exclude<LanguageModel, string>> {
  checkOptions(name, shapes.string, "The model's name");
  checkOptions(options, shapes.object({ providers: providersShape }), 'modelFromName');
  const { providers = {} } = options;
  const [, provider, id] = /^([^\s:]+):\s*(\S+)$/.exec(name.trim()) ?? [];
  if (!provider || !id) {
    throw new HarnessError(
      'invalid_options',
      `${JSON.stringify(name)} is not a model's name. Write provider:id, such as anthropic:claude-sonnet-4-5.`,
    );
  }
  const settings = Object.hasOwn(providers, provider) ? providers[provider] : undefined;
  const builtIn = BUILT_IN.get(provider);
  if (builtIn) return (await builtIn(settings))(id);
  if (!settings?.baseURL) {
    throw new HarnessError(
      'invalid_options',
      `There is no provider "${provider}". Use ${[...BUILT_IN.keys()].join(', ')}, or set providers.${provider}.baseURL to an OpenAI-compatible endpoint.`,
    );
  }
  const compatible = await importPeer('@ai-sdk/openai-compatible', () => import('@ai-sdk/openai-compatible'));
  return compatible.createOpenAICompatible({
    ...settings,
    baseURL: settings.baseURL,
    name: provider,
    includeUsage: true,
  })(id);
}
