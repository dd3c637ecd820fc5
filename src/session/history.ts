import type { ContextEdit } from './entries.js';
import {
  fileLabel,
  isFile,
  notePart,
  tokensOf,
  type ReplyPart,
  type ResultPart,
  type StoredMessage,
  type UserPart,
} from './messages.js';
import type { Actor } from './types.js';

/** One message of the conversation. */
export interface HistoryItem {
  /** Grows with each message of a session, and stays the same through edits. */
  position: number;
  kind: 'input' | 'reply' | 'results' | 'note' | 'summary';
  message: StoredMessage;
  /** An estimate. */
  tokens: number;
  /** For input: the turn that took it. */
  turnId?: string;
  /** For a reply: the model that wrote it, as `provider:id`. */
  model?: string;
  /** For results: whether pruning has passed over them. */
  pruned?: boolean;
}

/** What the next request holds. `items` only grows, until an edit replaces it with a new array. */
export interface History {
  items: HistoryItem[];
  tokens: number;
  nextPosition: number;
  callIds: Set<string>;
  summaries: number;
  /** The first to speak, and whether anyone else has since. */
  speaker?: Actor;
  shared: boolean;
}

const REMEMBERED_IDS = 500;

export const emptyHistory = (): History => ({
  items: [],
  tokens: 0,
  nextPosition: 0,
  callIds: new Set(),
  summaries: 0,
  shared: false,
});

export function addMessage(history: History, kind: HistoryItem['kind'], message: StoredMessage): HistoryItem {
  const item: HistoryItem = { position: history.nextPosition++, kind, message, tokens: tokensOf(message.content) };
  history.items.push(item);
  history.tokens += item.tokens;
  for (const part of message.content) if (part.type === 'tool-call') history.callIds.add(part.toolCallId);
  return item;
}

export const addNote = (history: History, text: string): HistoryItem =>
  addMessage(history, 'note', { role: 'user', content: [notePart(text.toWellFormed())] });

/** Names the speaker from the moment that a second one appears. Earlier messages stay as they were cached. */
export function addInput(history: History, turnId: string, content: UserPart[], actor: Actor | undefined): void {
  const first = (history.speaker ??= actor);
  let label = '';
  if (actor && (history.shared || actor.id !== first?.id)) {
    label = `This message is from ${nameOf(actor)}.${history.shared ? '' : ` Earlier ones were from ${nameOf(first!)}.`}`;
    history.shared = true;
  }
  addMessage(history, 'input', { role: 'user', content: label ? [notePart(label), ...content] : content }).turnId =
    turnId;
}

// People choose their own names, so a name must not be able to close the note.
const nameOf = ({ id, name }: Actor) => JSON.stringify({ name, id }).replaceAll('<', '\\u003c');

export function applyEdit(history: History, edit: ContextEdit, turnId: string | undefined): void {
  if (edit.type === 'summary') {
    history.items = summarised(history, edit, turnId);
    history.summaries++;
    const parts = history.items.flatMap((item): ReplyPart[] => item.message.content);
    // A provider that repeats ids counts from the same start each time, so the first ones are worth remembering.
    const first = [...history.callIds].slice(0, REMEMBERED_IDS);
    history.callIds = new Set([
      ...first,
      ...parts.flatMap((part) => (part.type === 'tool-call' ? [part.toolCallId] : [])),
    ]);
  } else if (edit.type === 'prune') {
    history.items = history.items.map((item) => (item.position < edit.before ? pruned(item, edit.keep) : item));
  } else {
    history.items = history.items.map((item) => withContent(item, stripped(item.message.content, edit.parts)));
  }
  history.tokens = history.items.reduce((sum, item) => sum + item.tokens, 0);
}

function summarised(
  { items, nextPosition }: History,
  edit: { before: number; text: string },
  turnId?: string,
): HistoryItem[] {
  let cut = items.findIndex((item) => item.position >= edit.before);
  if (cut < 0) cut = items.length;
  // A cut falls between steps, never between calls and their results.
  if (items[cut]?.kind === 'results') cut--;
  const task = items.slice(0, cut).filter((item) => turnId !== undefined && item.turnId === turnId);
  const content = [notePart(edit.text)];
  const position = (items[cut]?.position ?? nextPosition) - 1;
  return [
    ...task,
    { position, kind: 'summary', message: { role: 'user', content }, tokens: tokensOf(content) },
    ...items.slice(cut),
  ];
}

/** The item with its results replaced by markers, wherever a marker is smaller. */
export function pruned(item: HistoryItem, keep: readonly string[] = []): HistoryItem {
  if (item.message.role !== 'tool' || item.pruned) return item;
  const content = item.message.content.map((part) => {
    const value = `[Removed to save space. To read it: recall_history({"id":"${part.toolCallId}"})]`;
    const marker: ResultPart = {
      ...part,
      output: { type: part.output.type.startsWith('error') ? 'error-text' : 'text', value },
    };
    return keep.includes(part.toolName) || tokensOf([part]) <= tokensOf([marker]) ? part : marker;
  });
  return { ...withContent(item, content), pruned: true };
}

function stripped(content: ReplyPart[], parts: 'reasoning' | 'files'): ReplyPart[] {
  if (parts === 'reasoning') return content.filter((part) => !part.type.startsWith('reasoning'));
  return content.map((part) => {
    if (isFile(part)) return notePart(`The ${fileLabel(part)} was left out, because the model's provider rejected it.`);
    if (part.type !== 'tool-result' || part.output.type !== 'content') return part;
    return { ...part, output: { type: 'content', value: stripped(part.output.value, parts) as UserPart[] } };
  });
}

const withContent = (item: HistoryItem, content: ReplyPart[]): HistoryItem => ({
  ...item,
  message: { ...item.message, content } as StoredMessage,
  tokens: tokensOf(content),
});
