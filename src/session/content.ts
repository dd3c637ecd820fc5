import type { SharedV4FileData } from '@ai-sdk/provider';
import { HarnessError } from '../common/harness-error.js';
import { isRecord, toJson } from '../common/json.js';
import { toBase64, type Blobs } from './blobs.js';
import type { FilePart, UserPart } from './messages.js';

const MAX_TEXT_LENGTH = 10_000_000;
const MAX_FILE_BYTES = 50 * 2 ** 20;

export const invalidInput = (message: string): HarnessError => new HarnessError('invalid_input', message);

/** Turns a string or AI SDK content parts into parts for the log. File bytes become blobs, and blank text is dropped. */
export async function storeContent(content: unknown, blobs: Blobs): Promise<UserPart[]> {
  const parts: unknown = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  if (!Array.isArray(parts)) throw invalidInput('Content must be a string, or a list of text, image and file parts.');
  const stored: UserPart[] = [];
  for (const part of parts as unknown[]) {
    if (!isContentPart(part)) {
      throw invalidInput(
        `Content part ${stored.length} must be { type: 'text', text }, { type: 'image', image } or { type: 'file', data, mediaType }.`,
      );
    }
    const { type, text } = part;
    const options = part.providerOptions
      ? { providerOptions: toJson<UserPart['providerOptions']>(part.providerOptions) }
      : {};
    if (type !== 'text') stored.push({ ...(await storeFile(part, blobs)), ...options });
    else if ((text as string).trim()) stored.push({ type, text: (text as string).toWellFormed(), ...options });
  }
  return stored;
}

/** As {@link storeContent}, for what a person sends: it must say something, and has a limit. */
export async function storeInput(input: unknown, blobs: Blobs): Promise<UserPart[]> {
  const content = await storeContent(input, blobs);
  if (!content.length) throw invalidInput('The input is empty.');
  const length = content.reduce((sum, part) => sum + (part.type === 'text' ? part.text.length : 0), 0);
  if (length > MAX_TEXT_LENGTH)
    throw invalidInput(`The input has ${length} characters. The limit is ${MAX_TEXT_LENGTH}.`);
  return content;
}

export function isContentPart(
  part: unknown,
): part is Record<string, unknown> & { type: 'text' | 'image' | 'file' | 'reasoning-file' } {
  if (!isRecord(part) || typeof part.type !== 'string') return false;
  if (part.type === 'text') return typeof part.text === 'string';
  return /^(image|file|reasoning-file)(-data|-url)?$/.test(part.type) && !!(part.image ?? part.data ?? part.url);
}

async function storeFile(part: Record<string, unknown>, blobs: Blobs): Promise<FilePart> {
  const isImage = (part.type as string).startsWith('image');
  const { data, mediaType: stated } = await dataOf(part.image ?? part.data ?? part.url);
  let mediaType = (part.mediaType as string | undefined) ?? stated ?? (isImage ? 'image' : undefined);
  if (typeof mediaType !== 'string') throw invalidInput('A file part needs a mediaType, such as "application/pdf".');
  let source: FilePart['source'];
  if (data instanceof Uint8Array) {
    if (data.length > MAX_FILE_BYTES)
      throw invalidInput(`A file has ${data.length} bytes. The limit is ${MAX_FILE_BYTES}.`);
    if (!/\/[^*]/.test(mediaType))
      mediaType = (await import('@ai-sdk/provider-utils')).detectMediaType({ data }) ?? mediaType;
    source = { blob: await blobs.put(data), bytes: data.length };
  } else source = data instanceof URL ? { url: data.href } : { reference: toJson(data) };
  const type = part.type === 'reasoning-file' ? part.type : 'file';
  return {
    type,
    mediaType,
    source,
    ...(typeof part.filename === 'string' && { filename: part.filename.toWellFormed() }),
  };
}

/** Reads each form in which the AI SDK takes a file's data. */
async function dataOf(given: unknown): Promise<{ data: Uint8Array | URL | object; mediaType?: string }> {
  if (given instanceof Uint8Array) return { data: given };
  if (given instanceof ArrayBuffer) return { data: new Uint8Array(given) };
  if (typeof given === 'string' && !URL.canParse(given)) {
    if (/[^\w+/=\s-]/.test(given)) throw invalidInput('File data given as a string must be base64 or a URL.');
    return { data: Buffer.from(given, 'base64') };
  }
  if (typeof given === 'string' || given instanceof URL) {
    const url = new URL(given);
    if (url.protocol !== 'data:') return { data: url };
    const decoded = await fetch(url).catch(() => Promise.reject(invalidInput('A data URL is malformed.')));
    return {
      data: new Uint8Array(await decoded.arrayBuffer()),
      mediaType: decoded.headers.get('content-type')?.split(';')[0],
    };
  }
  if (!isRecord(given)) throw invalidInput('File data must be bytes, base64 or a URL.');
  if (given.type === 'text') return { data: Buffer.from(String(given.text)) };
  return given.type ? dataOf(given.data ?? given.url ?? given.reference) : { data: given };
}

/** A stored file's data, as the AI SDK takes it. Nothing if its blob is gone. */
export async function loadFile({ source }: FilePart, blobs: Blobs): Promise<SharedV4FileData | undefined> {
  if ('url' in source) return { type: 'url', url: new URL(source.url) };
  if ('reference' in source) return { type: 'reference', reference: source.reference };
  const bytes = await blobs.get(source.blob);
  return bytes && { type: 'data', data: toBase64(bytes) };
}
