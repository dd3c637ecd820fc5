import { messageOf } from '../common/harness-error.js';
import { parseJson, toJson, type Awaitable, type Json } from '../common/json.js';
import { clipMiddle } from '../common/text.js';
import type { Blobs } from '../session/blobs.js';
import { isContentPart, storeContent } from '../session/content.js';
import type { CallFields } from '../session/hooks.js';
import { errorOutput, isFile, notePart, outputText, textOf, type ToolOutput } from '../session/messages.js';
import { HOST } from '../session/scope.js';
import { importOutput } from '../session/transcript.js';
import type { CallHost, CallResult } from './call-host.js';

/** The most that is kept of one result, as a blob. */
const MAX_BLOB_TOKENS = 8_000_000;
const MAX_FILES = 20;

/** What a tool returned, as the model will read it. `shaped` values are AI SDK tool outputs already. */
export function toOutput(value: unknown, blobs: Blobs, shaped = false): Awaitable<ToolOutput> {
  if (shaped) return importOutput(value, blobs);
  if (value === undefined || typeof value === 'string')
    return { type: 'text', value: value?.trim() ? value.toWellFormed() : '(no output)' };
  if (!isContent(value)) return { type: 'json', value: resultJson(value) };
  return storeContent(value, blobs).then((parts) =>
    parts.length ? { type: 'content', value: parts } : toOutput('', blobs),
  );
}

/** Plain JSON would give the model `{}` for these kinds of value. The slower way is taken only if there is one. */
function resultJson(value: unknown): Json {
  const text = JSON.stringify(value) ?? 'null';
  return parseJson(text.includes('{}') ? JSON.stringify(value, spellOut) : text);
}

function spellOut(_: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (value instanceof Promise) throw new Error('it holds a promise, which lacks an `await`.');
  // `Response` is named as text, since reading that global loads Node's HTTP client.
  if (Object.prototype.toString.call(value) === '[object Response]')
    throw new Error('it holds a Response. Return its body, as with `await response.json()`.');
  return value;
}

const PART_FIELDS = new Set(['type', 'text', 'image', 'data', 'url', 'mediaType', 'filename', 'providerOptions']);

// Rows of data that happen to have a `type` field have other fields too, and stay JSON.
const isContent = (value: unknown): boolean =>
  Array.isArray(value) &&
  value.length > 0 &&
  value.every(
    (part: unknown) =>
      isContentPart(part) &&
      Object.keys(part).every((field) => PART_FIELDS.has(field)) &&
      !!(part.type === 'text' || part.image || part.mediaType),
  );

/** Lets the `afterTool` hooks see the whole output, so that what they remove is stored nowhere. */
export async function afterTool(
  host: CallHost,
  fields: CallFields,
  { status, output }: CallResult,
): Promise<ToolOutput> {
  try {
    for (const hook of host.hooks.afterTool) {
      const said = await hook({ ...fields, input: toJson(fields.input), status, output, text: outputText(output) });
      if (said?.output !== undefined) output = await toOutput(said.output, host.services(HOST).blobs);
      if (said?.note) output = withNote(output, said.note);
    }
  } catch (error) {
    output = {
      type: 'text',
      value: `The call ended as "${status}", but its output is withheld, because a check failed: ${messageOf(error)}`,
    };
  }
  return status === 'ok' || output.type.startsWith('error') ? output : errorOutput(outputText(output));
}

function withNote(output: ToolOutput, note: string): ToolOutput {
  const part = notePart(note.toWellFormed());
  return output.type === 'content'
    ? { type: 'content', value: [...output.value, part] }
    : { type: 'text', value: `${outputText(output)}\n${part.text}` };
}

/** Cuts an oversized output down to its head and tail. `whole` is then the text to keep as a blob. */
export function bound(output: ToolOutput, maxTokens: number, callId: string): { output: ToolOutput; whole?: string } {
  const files = output.type === 'content' ? output.value.filter(isFile) : [];
  const text = output.type === 'content' ? textOf(output.value) : outputText(output);
  const marker = (from: number, to: number) =>
    `[${to - from} characters left out. To read them: recall_history({"id":"${callId}","offset":${from}})]`;
  let value = clipMiddle(text, maxTokens, marker);
  if (value === text && files.length <= MAX_FILES) return { output };
  const whole = clipMiddle(text, MAX_BLOB_TOKENS);
  if (!files.length) return { output: { type: output.type.startsWith('error') ? 'error-text' : 'text', value }, whole };
  if (files.length > MAX_FILES) value += `\n[${files.length - MAX_FILES} more files left out]`;
  return {
    output: {
      type: 'content',
      value: [...(value.trim() ? [{ type: 'text' as const, text: value }] : []), ...files.slice(0, MAX_FILES)],
    },
    whole,
  };
}
