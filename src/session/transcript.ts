import type { ModelMessage } from 'ai';
import { HarnessError } from '../common/harness-error.js';
import { digest, isRecord, toJson, type JsonObject } from '../common/json.js';
import { blobsOf, type Blobs } from './blobs.js';
import { invalidInput, isContentPart, loadFile, storeContent } from './content.js';
import type { SessionLog } from './log.js';
import {
  errorOutput,
  isFile,
  isHostCall,
  notePart,
  type CallPart,
  type ReplyPart,
  type ResultPart,
  type StoredMessage,
  type ToolOutput,
} from './messages.js';
import { replay, standing } from './replay.js';
import type { ModelRequest } from './session.js';

/** The whole conversation, whatever has been pruned or summarised, without the harness's own notes. */
export async function readTranscript(log: SessionLog): Promise<StoredMessage[]> {
  const state = replay(await log.readAll(), ({ type }) => type === 'context.edited');
  return state.history.items.filter(({ kind }) => kind !== 'note').map(({ message }) => message);
}

/** The request that led to the entry `seq`, rebuilt from the entries before it. */
export async function readRequest(log: SessionLog, seq: number): Promise<ModelRequest> {
  const entries = await log.readAll();
  if (!entries[seq - 1]?.type.startsWith('step.'))
    throw new HarnessError('not_found', `Entry ${seq} of session "${log.key.id}" is no step.`);
  const earlier = entries.slice(0, seq - 1);
  const agent = standing(earlier).findLast((entry) => entry.type === 'agent.changed');
  const messages = replay(earlier).history.items.map(({ message }) => message);
  return {
    instructions: agent?.instructions ?? '',
    tools: agent?.tools ?? [],
    messages: await exportMessages(messages, blobsOf(log.store, log.key)),
  };
}

/** Stored messages as AI SDK messages, with their files' bytes. */
export async function exportMessages(messages: StoredMessage[], blobs: Blobs): Promise<ModelMessage[]> {
  const exportParts = (parts: ReplyPart[]): Promise<unknown[]> => Promise.all(parts.map(exportPart));
  async function exportPart(part: ReplyPart): Promise<unknown> {
    if (isFile(part)) {
      const { source: _, ...rest } = part;
      return { ...rest, data: await loadFile(part, blobs) };
    }
    if (part.type !== 'tool-result' || part.output.type !== 'content') return part;
    return { ...part, output: { type: 'content', value: await exportParts(part.output.value) } };
  }
  return Promise.all(
    messages.map(async ({ role, content }) => ({ role, content: await exportParts(content) }) as ModelMessage),
  );
}

/**
 * Turns AI SDK messages into history that any provider accepts: each call gets a legal id of its own and exactly one
 * result, straight after its message. The same messages and `commandId` always give the same history.
 */
export async function importMessages(messages: unknown, commandId: string, blobs: Blobs): Promise<StoredMessage[]> {
  if (!Array.isArray(messages)) throw invalidInput('append takes a list of AI SDK messages.');
  const stored: StoredMessage[] = [];
  const awaited = new Map<string, ResultPart>();
  for (const [index, message] of (messages as unknown[]).entries()) {
    const { role, content } = isRecord(message) ? message : ({} as Record<string, unknown>);
    const parts: unknown = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    if (!Array.isArray(parts) || !parts.every(isRecord))
      throw invalidInput(`Message ${index} needs content: a string or a list of parts.`);
    if (role === 'user' || role === 'system') {
      const user = await storeContent(parts, blobs);
      const asNote = (part: (typeof user)[number]) =>
        role === 'system' && part.type === 'text' ? notePart(part.text) : part;
      if (user.length) stored.push({ role: 'user', content: user.map(asNote) });
    } else if (role === 'assistant') {
      const reply = await importReply(parts, blobs);
      const results = reply.filter(isHostCall).map((call, n) => {
        const result = missingResult(call, `call_${digest(`${commandId} ${index} ${n}`).slice(0, 20)}`);
        awaited.set(call.toolCallId, result);
        call.toolCallId = result.toolCallId;
        return result;
      });
      if (reply.length) stored.push({ role, content: reply });
      if (results.length) stored.push({ role: 'tool', content: results });
    } else if (role === 'tool') {
      for (const part of parts.filter(({ type }) => type === 'tool-result')) {
        const result = awaited.get(part.toolCallId as string);
        if (!result)
          throw invalidInput(
            `Message ${index} has a result for "${String(part.toolCallId)}", but no such call comes before it.`,
          );
        result.output = await importOutput(part.output, blobs);
      }
    } else throw invalidInput(`Message ${index} needs a role: user, assistant, tool or system.`);
  }
  return stored;
}

const missingResult = ({ toolName }: CallPart, toolCallId: string): ResultPart => ({
  type: 'tool-result',
  toolCallId,
  toolName,
  output: errorOutput('No result of this call was recorded.'),
});

async function importReply(parts: Record<string, unknown>[], blobs: Blobs): Promise<ReplyPart[]> {
  const reply: ReplyPart[] = [];
  for (const part of parts) {
    if (isContentPart(part)) reply.push(...(await storeContent([part], blobs)));
    else if (part.type === 'tool-call') {
      if (typeof part.toolName !== 'string') throw invalidInput('A tool-call part needs a toolName.');
      reply.push({ ...toJson<CallPart>(part), input: isRecord(part.input) ? toJson<JsonObject>(part.input) : {} });
    } else if (part.type === 'tool-result') {
      reply.push({ ...toJson<ResultPart>({ ...part, output: null }), output: await importOutput(part.output, blobs) });
    } else if (part.type === 'custom' || (part.type === 'reasoning' && typeof part.text === 'string'))
      reply.push(toJson(part));
  }
  return reply;
}

/** An AI SDK tool output, as the log keeps it. */
export async function importOutput(output: unknown, blobs: Blobs): Promise<ToolOutput> {
  const { type, value, reason } = isRecord(output) ? output : ({} as Record<string, unknown>);
  if (type === 'content') return { type, value: await storeContent(value, blobs) };
  if (type === 'text' || type === 'error-text') return { type, value: String(value).toWellFormed() };
  if (type === 'json' || type === 'error-json') return { type, value: toJson(value) };
  if (type === 'execution-denied') return errorOutput(typeof reason === 'string' ? reason : 'The call was denied.');
  throw invalidInput("A tool result needs an output such as { type: 'text', value }.");
}
