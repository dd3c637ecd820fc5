import type { Tool, ToolContext } from '../tools/tool.js';
import { passagesOf, RECALL } from './passages.js';

export { RECALL };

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
  const passages = await passagesOf(context);
  const text = await passages.findLast((passage) => passage.id === id || passage.callId === id)?.text();
  if (!text) throw new Error(`the record has nothing with the id ${id}. Search it with \`query\`.`);
  if (offset >= text.length) return `That has only ${text.length} characters.`;
  // Any script takes under 1.5 tokens a character, and ASCII a quarter of one.
  const ascii = Buffer.byteLength(text) === text.length;
  let end = offset + Math.floor((await context.outputTokens()) * (ascii ? 3 : 0.6));
  // A page never ends between the halves of a character.
  if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
  return end >= text.length
    ? text.slice(offset)
    : `${text.slice(offset, end)}\n[${text.length - end} more characters. Go on with offset ${end}.]`;
}

async function search(query: string, skip: number, context: ToolContext): Promise<string> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hits: string[] = [];
  for (const passage of await passagesOf(context)) {
    context.signal.throwIfAborted();
    if (passage.recalled) continue;
    const text = await passage.text();
    const lower = text.toLowerCase();
    if (!words.every((word) => lower.includes(word))) continue;
    const phrase = lower.indexOf(query.toLowerCase());
    const from = Math.max(0, (phrase < 0 ? lower.indexOf(words[0]!) : phrase) - EXCERPT);
    hits.push(
      `id ${passage.id}, offset ${from} (${passage.source}): ${text.slice(from, from + 3 * EXCERPT).replace(/\s+/g, ' ')}`,
    );
    if (hits.length > skip + MAX_HITS)
      return `${hits.slice(skip, -1).join('\n')}\n[There are more. Go on with offset ${skip + MAX_HITS}.]`;
  }
  return hits.slice(skip).join('\n') || 'Nothing in the record has all of those words. Try fewer or other words.';
}
