import type { Entry } from '../session/entries.js';
import { outputText } from '../session/messages.js';
import type { Tool, ToolContext } from '../tools/tool.js';
import { describePart } from './summary.js';

export const RECALL = 'recall_history';

interface RecallInput {
  query?: string;
  id?: string;
  offset?: number;
}

const MAX_HITS = 15;
const EXCERPT = 120;

/** Offered once a request leaves anything out, so that a summary or a cut loses nothing for good. */
export const recallTool: Tool = {
  description:
    "Reads the full record of this conversation, including what was summarised, removed or cut short. Give `query` to search it for exact words, or `id` to read one message or call result, from character `offset`. It shows what was true then: to see a file's present state, read the file.",
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', minLength: 1, description: 'Words that must all occur, in any case.' },
      id: { type: 'string', description: "A call's id, or an id from a search." },
      offset: { type: 'integer', minimum: 0, description: 'With id: characters to skip. With query: hits to skip.' },
    },
  },
  effect: 'read',
  execute({ query, id, offset = 0 }: RecallInput, context) {
    if (id !== undefined) return read(id, offset, context);
    if (query?.trim()) return search(query, offset, context);
    throw new Error('give `query` to search, or `id` to read.');
  },
};

async function read(id: string, offset: number, context: ToolContext): Promise<string> {
  let found: Entry | undefined;
  for await (const entry of context.self.entries())
    if (`#${entry.seq}` === id || (entry.type === 'call.ended' && entry.callId === id)) found = entry;
  const text = found && (await wholeText(found, context));
  if (!text) throw new Error(`the record has nothing with the id ${id}. Search it with \`query\`.`);
  if (offset >= text.length) return `That has only ${text.length} characters.`;
  // Any script takes under 1.5 tokens a character, and ASCII a quarter of one.
  const ascii = Buffer.byteLength(text) === text.length;
  const end = offset + Math.floor((await context.outputTokens()) * (ascii ? 3 : 0.6));
  return end >= text.length
    ? text.slice(offset)
    : `${text.slice(offset, end)}\n[${text.length - end} more characters. Go on with offset ${end}.]`;
}

async function search(query: string, skip: number, context: ToolContext): Promise<string> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hits: string[] = [];
  for await (const entry of context.self.entries()) {
    context.signal.throwIfAborted();
    if (entry.type === 'call.ended' && entry.tool === RECALL) continue;
    const text = await wholeText(entry, context);
    const lower = text.toLowerCase();
    if (!words.every((word) => lower.includes(word))) continue;
    const phrase = lower.indexOf(query.toLowerCase());
    const from = Math.max(0, (phrase < 0 ? lower.indexOf(words[0]!) : phrase) - EXCERPT);
    const source =
      entry.type === 'call.ended' ? `result of ${entry.tool}` : entry.type === 'step.replied' ? 'you' : 'user';
    hits.push(
      `id #${entry.seq}, offset ${from} (${source}): ${text.slice(from, from + 3 * EXCERPT).replace(/\s+/g, ' ')}`,
    );
    if (hits.length > skip + MAX_HITS)
      return `${hits.slice(skip, -1).join('\n')}\n[There are more. Go on with offset ${skip + MAX_HITS}.]`;
  }
  return hits.slice(skip).join('\n') || 'Nothing in the record has all of those words. Try fewer or other words.';
}

async function wholeText(entry: Entry, { blobs }: ToolContext): Promise<string> {
  if (entry.type === 'call.ended') {
    const blob = entry.blob && (await blobs.get(entry.blob));
    return blob ? Buffer.from(blob).toString() : outputText(entry.output);
  }
  if (entry.type === 'history.appended')
    return entry.messages.flatMap(({ content }) => content.map(describePart)).join('\n');
  if (entry.type !== 'input.accepted' && entry.type !== 'step.replied') return '';
  return entry.content
    .filter((part) => !('toolName' in part && part.toolName === RECALL))
    .map(describePart)
    .join('\n');
}
