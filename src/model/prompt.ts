import type { LanguageModelV4Message } from '@ai-sdk/provider';
import { digest } from '../common/json.js';
import type { Blobs } from '../session/blobs.js';
import { loadFile } from '../session/content.js';
import type { HistoryItem } from '../session/history.js';
import {
  fileLabel,
  holdsFiles,
  isFile,
  isTextType,
  notePart,
  type FilePart,
  type ReplyPart,
} from '../session/messages.js';
import type { ModelTarget } from './target.js';

/** Anthropic's limit on an image is 5 MB of base64, the lowest among the providers. */
const MAX_IMAGE_BYTES = (5 * 2 ** 20 * 3) / 4;

const rendered = new WeakMap<
  readonly HistoryItem[],
  { model: string; count: number; messages: LanguageModelV4Message[] }
>();

/** The history as this model accepts it. Each message is converted once; don't change the array. */
export async function renderHistory(
  items: readonly HistoryItem[],
  target: ModelTarget,
  blobs: Blobs,
): Promise<readonly LanguageModelV4Message[]> {
  let cache = rendered.get(items);
  if (cache?.model !== target.name) rendered.set(items, (cache = { model: target.name, count: 0, messages: [] }));
  while (cache.count < items.length) {
    const index = cache.count;
    const { message, model = target.name } = items[index]!;
    let content: unknown[] = message.content.flatMap((part) =>
      adapt(part, message.role, model === target.name, target),
    );
    if (message.content.some(holdsFiles)) content = await withFiles(content as ReplyPart[], target, blobs);
    // A stopped run may still be here when the next one starts on the same cache.
    if (cache.count !== index) continue;
    cache.count++;
    const saysSomething = (content as ReplyPart[]).some(({ type }) => type !== 'reasoning');
    const unchanged =
      content.length === message.content.length && content.every((part, at) => part === message.content[at]);
    if (saysSomething)
      cache.messages.push((unchanged ? message : { role: message.role, content }) as LanguageModelV4Message);
  }
  return cache.messages;
}

/** Drops what only the model that wrote it can read, and what any provider rejects. */
function adapt(part: ReplyPart, role: string, sameModel: boolean, { model }: ModelTarget): ReplyPart | never[] {
  if (part.type === 'text' && !part.text.trim()) return [];
  const ranAtProvider =
    part.type === 'tool-call' ? part.providerExecuted : part.type === 'tool-result' && role === 'assistant';
  if (!sameModel) {
    if (ranAtProvider || part.type === 'custom' || part.type.startsWith('reasoning')) return [];
    part = { ...part, providerOptions: undefined };
  }
  if ('toolCallId' in part && !ranAtProvider && isMistral(model) && !/^[a-zA-Z\d]{9}$/.test(part.toolCallId)) {
    return {
      ...part,
      toolCallId: BigInt(`0x${digest(part.toolCallId)}`)
        .toString(36)
        .slice(-9),
    };
  }
  return part;
}

const isMistral = ({ provider, modelId }: ModelTarget['model']) =>
  /mistral/i.test(provider) || /stral\b/i.test(modelId);

function withFiles(parts: ReplyPart[], target: ModelTarget, blobs: Blobs): Promise<unknown[]> {
  return Promise.all(
    parts.map(async (part) => {
      if (isFile(part)) return renderFile(part, target, blobs);
      if (part.type !== 'tool-result' || part.output.type !== 'content') return part;
      return { ...part, output: { type: 'content', value: await withFiles(part.output.value, target, blobs) } };
    }),
  );
}

async function renderFile(part: FilePart, target: ModelTarget, blobs: Blobs): Promise<unknown> {
  const { source, ...rest } = part;
  const leftOut = (why: string) => notePart(`The ${fileLabel(part)} was left out: ${why}.`);
  const asText = isTextType(part.mediaType) && 'blob' in source;
  if (!asText && target.inputs?.every((kind) => !accepts(kind, part.mediaType)))
    return leftOut("this model can't read files of that kind");
  if ('bytes' in source && part.mediaType.startsWith('image') && source.bytes > MAX_IMAGE_BYTES)
    return leftOut('it is too large for a request');
  if ('url' in source) {
    const supported = Object.entries(await target.model.supportedUrls);
    const fetches = supported.some(
      ([kind, patterns]) => accepts(kind, part.mediaType) && patterns.some((url) => source.url.search(url) >= 0),
    );
    if (!fetches) return leftOut(`this model can't fetch it from ${source.url}`);
  }
  const data = await loadFile(part, blobs);
  if (!data) return leftOut('it is no longer stored');
  if (!asText || data.type !== 'data') return { ...rest, data };
  return {
    type: 'text',
    text: `Contents of the ${fileLabel(part)}:\n${Buffer.from(data.data as string, 'base64').toString()}`,
  };
}

/** Whether `kind` (`image`, `image/*`, `pdf`, `application/pdf` or `file`) covers a media type. */
function accepts(kind: string, mediaType: string): boolean {
  const wanted = kind.replace(/\/\*$/, '');
  return wanted === '*' || wanted === 'file' || wanted === mediaType || mediaType.split('/').includes(wanted);
}
