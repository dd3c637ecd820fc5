import type { UserContent } from 'ai';
import { checkOptions, HarnessError, shapes, type Shape } from 'turnkeep';
import { DEFAULT_MAX_BODY_BYTES, type ServiceOptions } from './options.js';

const MAX_DEPTH = 64;
const MAX_PARTS = 100;

const { object, string } = shapes;

// A provider would fetch a URL, or open a file reference, with the host's authority.
const inline: Shape = {
  accepts: (data) => typeof data === 'string' && (/^data:/i.test(data) || !data.includes(':')),
  title: 'base64 or a data: URL',
};

const PARTS: Record<string, Shape> = {
  text: object({ type: string, text: string }, 'text'),
  image: object({ type: string, image: inline, mediaType: string }, 'image'),
  file: object({ type: string, data: inline, mediaType: string, filename: string }, 'data'),
};

const invalid = (message: string) => new HarnessError('invalid_input', message);

/** What a client may say: text, and files whose bytes it sends. */
export function contentOf(input: unknown): UserContent {
  if (typeof input === 'string') return input;
  if (!Array.isArray(input) || input.length > MAX_PARTS)
    throw invalid(`The input must be a string, or a list of up to ${MAX_PARTS} parts.`);
  for (const [index, part] of (input as ({ type?: unknown } | null)[]).entries()) {
    const type = part?.type;
    if (typeof type !== 'string' || !Object.hasOwn(PARTS, type))
      throw invalid(`input[${index}].type must be text, image or file.`);
    try {
      checkOptions(part, PARTS[type]!, `input[${index}]`);
    } catch (error) {
      throw invalid((error as Error).message);
    }
  }
  return input as UserContent;
}

export function checkSize(bytes: number, { maxBodyBytes = DEFAULT_MAX_BODY_BYTES }: ServiceOptions): void {
  if (bytes > maxBodyBytes) throw invalid(`The request is over the limit of ${maxBodyBytes} bytes.`);
}

/** Parses a request. One that nests without end would overflow the stack wherever it is stored or shown. */
export function parseRequest(text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // Refused below.
  }
  if (typeof value !== 'object' || !value || Array.isArray(value)) throw invalid('The request must be a JSON object.');
  if (nestsDeeper(value, MAX_DEPTH)) throw invalid(`The request nests more than ${MAX_DEPTH} deep.`);
  return value as Record<string, unknown>;
}

const nestsDeeper = (value: unknown, depth: number): boolean =>
  typeof value === 'object' &&
  !!value &&
  (!depth || Object.values(value).some((inner) => nestsDeeper(inner, depth - 1)));
