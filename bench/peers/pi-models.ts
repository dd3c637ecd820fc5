// The script as a pi-ai provider, for both of pi's subjects.
import { findPackageJSON } from 'node:module';
import { pathToFileURL } from 'node:url';
import type * as PiAi from '@earendil-works/pi-ai';
import { reply } from './model.ts';

const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export const textOf = ({ content }: { content: string | readonly { type: string; text?: string }[] }) =>
  typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('');

async function pump(events: PiAi.AssistantMessageEventStream, model: PiAi.Model<PiAi.Api>, messages: PiAi.Message[]) {
  const last = messages.findLast(({ role }) => role !== 'system')!;
  const count = () => messages.filter(({ role }) => role === 'toolResult').length;
  const block = { type: 'text' as const, text: '' };
  const partial: PiAi.AssistantMessage & { stopReason: 'stop' | 'toolUse' } = {
    role: 'assistant',
    content: [block],
    api: model.api,
    provider: model.provider,
    model: model.id,
    usage: { ...cost, input: 10, output: 10, totalTokens: 20, cost: { ...cost, total: 0 } },
    stopReason: 'stop',
    timestamp: Date.now(),
  };
  for await (const part of reply(last.role === 'toolResult' ? last.toolCallId : textOf(last), count)) {
    if (part.type === 'stream-start') events.push({ type: 'start', partial });
    else if (part.type === 'text-start') events.push({ type: 'text_start', contentIndex: 0, partial });
    else if (part.type === 'text-end') events.push({ type: 'text_end', contentIndex: 0, content: block.text, partial });
    else if (part.type === 'text-delta') {
      block.text += part.delta;
      events.push({ type: 'text_delta', contentIndex: 0, delta: part.delta, partial });
    } else if (part.type === 'tool-call') {
      const { toolCallId: id, toolName: name, input } = part;
      const toolCall: PiAi.ToolCall = { type: 'toolCall', id, name, arguments: JSON.parse(input) };
      const contentIndex = partial.content.push(toolCall) - 1;
      partial.stopReason = 'toolUse';
      events.push({ type: 'toolcall_start', contentIndex, partial });
      events.push({ type: 'toolcall_end', contentIndex, toolCall, partial });
    }
  }
  events.push({ type: 'done', reason: partial.stopReason, message: partial });
}

/** Each pi package pins its own pi-ai, so the copy that is loaded is `owner`'s. */
export async function piModels(owner: string, baseURL = '') {
  const root = pathToFileURL(findPackageJSON('@earendil-works/pi-ai', import.meta.resolve(owner))!);
  const load = (path: string) => import(new URL(`dist/${path}.js`, root).href);
  const { createModels, createProvider }: typeof PiAi = await load('models');
  const { createAssistantMessageEventStream }: typeof PiAi = await load('utils/event-stream');
  const stream: PiAi.ProviderStreams['stream'] = (model, { messages }) => {
    const events = createAssistantMessageEventStream();
    void pump(events, model, messages);
    return events;
  };
  const model: PiAi.Model<'openai-completions'> = {
    id: 'scripted',
    name: 'scripted',
    api: 'openai-completions',
    provider: 'bench',
    baseUrl: baseURL,
    reasoning: false,
    input: ['text'],
    cost,
    contextWindow: 1e9, // keeps compaction out of the measurement
    maxTokens: 1e6,
  };
  const api: PiAi.ProviderStreams = baseURL
    ? (await load('api/openai-completions.lazy')).openAICompletionsApi()
    : { stream, streamSimple: stream };
  const auth = { apiKey: { name: 'bench', resolve: async () => ({ auth: { apiKey: 'unused' } }) } };
  const models = createModels();
  models.setProvider(createProvider({ id: 'bench', auth, models: [model], api }));
  return { models, model };
}
