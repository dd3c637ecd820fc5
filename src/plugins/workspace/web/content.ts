import { MIMEType } from 'node:util';

const IMAGE_TYPES = new Set(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);
const HTML_TYPES = new Set(['text/html', 'application/xhtml+xml']);
const TEXT_TYPE = /^text\/|[/+](?:x-)?(?:json|ndjson|xml|yaml|toml|javascript|sh|sql)$/;
/** How far into a page its own charset declaration is looked for. */
const HEAD_BYTES = 4096;
const DECLARATION = /<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w:.-]+)/i;

/** What a response says that it holds. */
export interface ContentType {
  kind: 'html' | 'text' | 'image' | 'binary';
  mediaType: string;
  charset?: string;
}

/** Reads a Content-Type header. A response without one counts as text. */
export function contentType(header: string | undefined): ContentType {
  const { essence: mediaType, params } = new MIMEType(header || 'text/plain');
  const charset = params.get('charset') ?? undefined;
  if (IMAGE_TYPES.has(mediaType)) return { kind: 'image', mediaType };
  if (HTML_TYPES.has(mediaType)) return { kind: 'html', mediaType, charset };
  return { kind: TEXT_TYPE.test(mediaType) ? 'text' : 'binary', mediaType, charset };
}

export const binaryError = (what: string): Error =>
  new Error(`It holds ${what}, and only text and PNG, JPEG, GIF or WebP images can be read. Look for a text version.`);

/** Decodes by the charset in the header, else the one in the page's markup, else as UTF-8. */
export function decode(body: Buffer, { kind, mediaType, charset }: ContentType): string {
  const isMarkup = kind === 'html' || mediaType.endsWith('xml');
  const declared = isMarkup ? DECLARATION.exec(body.toString('latin1', 0, HEAD_BYTES))?.[1] : undefined;
  const text = new TextDecoder(charset ?? declared).decode(body);
  if (kind === 'text' && text.includes('\0')) throw binaryError('binary data');
  return text;
}

const IMAGE_SIGNATURES = {
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

/** An image's type by its first bytes. Providers reject a mislabelled image, and with it every later request. */
export function imageType(body: Buffer): string {
  const start = body.toString('latin1', 0, 12);
  const found = Object.entries(IMAGE_SIGNATURES).find(([, signature]) => signature.test(start));
  if (!found) throw binaryError("data that isn't the image that it claims to be");
  return found[0];
}
