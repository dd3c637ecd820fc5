import type { Awaitable } from '../common/json.js';
import type { Entry } from '../session/entries.js';
import { outputText, type ReplyPart, type StoredMessage } from '../session/messages.js';
import type { ToolContext } from '../tools/tool.js';
import { describePart } from './summary.js';

export const RECALL = 'recall_history';

/** One message or call result of the conversation, whole. */
export interface Passage {
  seq: number;
  id: string;
  callId?: string;
  /** Who said it, in words for the model. */
  source: string;
  /** Whether it is itself a result of recall, and so repeats other passages. */
  recalled?: boolean;
  text(): Awaitable<string>;
}

/**
 * What the model may recall, in order: only what it was meant to see. That is input as hooks left it, and nothing
 * that is still queued, was rejected, or was rewound.
 */
export async function passagesOf({ self, blobs }: ToolContext): Promise<Passage[]> {
  let passages: Passage[] = [];
  const queued = new Map<string, ReplyPart[]>();
  for await (const entry of self.entries()) {
    const { seq } = entry;
    const id = `#${seq}`;
    if (entry.type === 'session.rewound') passages = passages.filter((passage) => passage.seq <= entry.to);
    else if (entry.type === 'input.accepted') queued.set(entry.id, entry.content);
    else if (entry.type === 'input.taken') passages.push(said(seq, id, 'user', entry.content ?? queued.get(entry.id)));
    else if (entry.type === 'step.replied') passages.push(said(seq, id, 'you', entry.content));
    else if (entry.type === 'call.ended') passages.push(result(entry, blobs));
    else if (entry.type === 'history.appended') {
      for (const [index, message] of entry.messages.entries())
        passages.push(...appended(seq, `${id}.${index}`, message));
    }
  }
  return passages;
}

function said(seq: number, id: string, source: string, content: ReplyPart[] = []): Passage {
  const parts = content.filter((part) => !('toolName' in part && part.toolName === RECALL));
  return { seq, id, source, text: () => parts.map(describePart).join('\n') };
}

function result(
  { seq, callId, tool, blob, output }: Extract<Entry, { type: 'call.ended' }>,
  blobs: ToolContext['blobs'],
): Passage {
  async function text() {
    const bytes = blob && (await blobs.get(blob));
    return bytes ? Buffer.from(bytes).toString() : outputText(output);
  }
  return { seq, id: `#${seq}`, callId, source: `result of ${tool}`, recalled: tool === RECALL, text };
}

function appended(seq: number, id: string, message: StoredMessage): Passage[] {
  if (message.role !== 'tool') return [said(seq, id, message.role === 'user' ? 'user' : 'you', message.content)];
  return message.content.map(({ toolCallId, toolName, output }, index) => ({
    seq,
    id: `${id}.${index}`,
    callId: toolCallId,
    source: `result of ${toolName}`,
    text: () => outputText(output),
  }));
}
