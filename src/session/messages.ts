import type { SharedV4ProviderOptions } from '@ai-sdk/provider';
import type { Json, JsonObject } from '../common/json.js';
import { estimateTokens } from '../common/text.js';

/** Provider metadata, kept on the part that it came with. */
export interface PartOptions {
  providerOptions?: SharedV4ProviderOptions;
}

export interface TextPart extends PartOptions {
  type: 'text';
  text: string;
}

/** A file in the log. Its bytes are a blob of the session. */
export interface FilePart extends PartOptions {
  type: 'file' | 'reasoning-file';
  mediaType: string;
  filename?: string;
  source: { blob: string; bytes: number } | { url: string } | { reference: Record<string, string> };
}

export interface CallPart extends PartOptions {
  type: 'tool-call';
  toolCallId: string;
  toolName: string;
  input: JsonObject;
  providerExecuted?: boolean;
}

export interface ResultPart extends PartOptions {
  type: 'tool-result';
  toolCallId: string;
  toolName: string;
  output: ToolOutput;
}

export type UserPart = TextPart | FilePart;

export type ReplyPart =
  | UserPart
  | CallPart
  | ResultPart
  | ({ type: 'reasoning'; text: string } & PartOptions)
  | ({ type: 'custom'; kind: `${string}.${string}` } & PartOptions);

/** A call's result, as the model reads it. */
export type ToolOutput =
  | { type: 'text' | 'error-text'; value: string }
  | { type: 'json' | 'error-json'; value: Json }
  | { type: 'content'; value: UserPart[] };

/** A message in the log: the AI SDK's prompt format, with files held as blobs. */
export type StoredMessage =
  | { role: 'user'; content: UserPart[] }
  | { role: 'assistant'; content: ReplyPart[] }
  | { role: 'tool'; content: ResultPart[] };

export const isFile = (part: ReplyPart): part is FilePart => part.type === 'file' || part.type === 'reasoning-file';

export const holdsFiles = (part: ReplyPart): boolean =>
  isFile(part) || (part.type === 'tool-result' && part.output.type === 'content' && part.output.value.some(isFile));

/** Whether Turnkeep runs this part, as opposed to the provider. */
export const isHostCall = (part: ReplyPart): part is CallPart => part.type === 'tool-call' && !part.providerExecuted;

export const errorOutput = (value: string): ToolOutput => ({ type: 'error-text', value });

/** Text that the harness, and no person, adds to the conversation. */
export const notePart = (text: string): TextPart => ({ type: 'text', text: `<system-note>\n${text}\n</system-note>` });

export function textOf(parts: readonly ReplyPart[]): string {
  let text = '';
  for (const part of parts) if (part.type === 'text') text += part.text;
  return text;
}

/** A result as plain text, with a short label for each file. */
export function outputText(output: ToolOutput): string {
  if (output.type !== 'content')
    return output.type.endsWith('text') ? (output.value as string) : JSON.stringify(output.value);
  return output.value.map((part) => (part.type === 'text' ? part.text : `[${fileLabel(part)}]`)).join('\n');
}

export const fileLabel = ({ filename, mediaType }: FilePart): string =>
  filename ? `file ${JSON.stringify(filename)} (${mediaType})` : `${mediaType} file`;

const PART_TOKENS = 8;
const CALL_TOKENS = 24;
const IMAGE_TOKENS = 1600;

export function tokensOf(parts: readonly ReplyPart[]): number {
  let tokens = 0;
  for (const part of parts) tokens += PART_TOKENS + partTokens(part);
  return tokens;
}

function partTokens(part: ReplyPart): number {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return estimateTokens(part.text);
    case 'tool-call':
      return CALL_TOKENS + estimateTokens(JSON.stringify(part.input));
    case 'tool-result':
      return (
        CALL_TOKENS +
        (part.output.type === 'content' ? tokensOf(part.output.value) : estimateTokens(outputText(part.output)))
      );
    case 'custom':
      return 0;
    default:
      // Providers scale images down, and charge documents by the page, which bytes don't tell. Usage corrects this.
      return 'bytes' in part.source && isTextType(part.mediaType) ? Math.ceil(part.source.bytes / 3.5) : IMAGE_TOKENS;
  }
}

/** Whether a file can go to any model as text. */
export const isTextType = (mediaType: string): boolean =>
  /^text\/|^application\/(.+\+)?(json|xml|yaml)\b/.test(mediaType);
