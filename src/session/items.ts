import type { JsonObject } from '../common/json.js';
import { clipMiddle } from '../common/text.js';
import { parseEntry, type Entry, type Input } from './entries.js';
import type { Item, ItemPage } from './frames.js';
import { storeFailed, type SessionLog } from './log.js';
import { isFile, outputText, textOf, type ReplyPart } from './messages.js';

const MAX_CARD_TOKENS = 1000;
const ENTRIES_PER_READ = 300;

type Card = Extract<Item, { kind: 'call' }>;

/** Turns entries into the items that they add or change. It must see them in order, from the start of a step. */
export class Projector {
  /** Accepted input that no turn has taken yet. */
  readonly inputs = new Map<string, Input>();
  /** The calls that haven't ended, by id. */
  readonly cards = new Map<string, Card>();
  readonly #requests = new Map<string, string>();

  itemsOf(entry: Entry): Item[] {
    const base = { id: String(entry.seq), seq: entry.seq, at: entry.at };
    switch (entry.type) {
      case 'input.accepted':
        this.inputs.set(entry.id, entry);
        return [];
      case 'input.taken': {
        const { content, call, actor } = this.inputs.get(entry.id)!;
        this.inputs.delete(entry.id);
        if (call) return [this.#open(base, '', call.tool, call.input)];
        return [{ ...inputItem(base, entry.content ?? content), commandId: entry.id, ...(actor && { actor }) }];
      }
      case 'step.replied':
        return this.#reply(base, entry.content);
      case 'history.appended':
        return entry.messages.flatMap(({ role, content }, index) => {
          const own = { ...base, id: `${base.id}.${index}` };
          return role === 'user' ? inputItem(own, content) : this.#reply(own, content);
        });
      case 'request.opened':
        this.#requests.set(entry.request.id, entry.callId);
        return this.#showRequests(entry.callId);
      case 'request.answered': {
        const callId = this.#requests.get(entry.requestId);
        this.#requests.delete(entry.requestId);
        return callId === undefined ? [] : this.#showRequests(callId);
      }
      case 'call.ended':
        return this.#close(entry.callId, entry.status, outputText(entry.output));
      case 'context.edited':
        return entry.edit.type === 'summary' ? [{ ...base, kind: 'summary' }] : [];
      case 'turn.ended': {
        const { text: _, output: __, callStatus: ___, ...end } = entry.outcome;
        for (const open of [this.cards, this.#requests]) open.clear();
        this.inputs.delete(end.turnId);
        return [{ ...base, kind: 'end', ...end }];
      }
      default:
        return [];
    }
  }

  /** A turn that is one call names it only later, so its card waits under the empty id. */
  update(callId: string, fields: Partial<Card>): Card[] {
    const key = this.cards.has(callId) ? callId : '';
    const card = this.cards.get(key);
    return card ? [this.cards.set(key, { ...card, ...fields, callId }).get(key)!] : [];
  }

  /** A call may have several requests, and waits until the last is answered. */
  #showRequests(callId: string): Card[] {
    const requestIds = [...this.#requests].flatMap(([id, owner]) => (owner === callId ? id : []));
    return this.update(
      callId,
      requestIds.length ? { status: 'waiting', requestIds } : { status: 'running', requestIds: undefined },
    );
  }

  #reply(base: Pick<Item, 'id' | 'seq' | 'at'>, content: ReplyPart[]): Item[] {
    const [text, reasoning] = [textOf(content), reasoningOf(content)];
    const cards = content.flatMap((part, index) => {
      if (part.type === 'tool-call')
        return this.#open({ ...base, id: `${base.id}/${index}` }, part.toolCallId, part.toolName, part.input);
      return part.type === 'tool-result'
        ? this.#close(part.toolCallId, part.output.type.startsWith('error') ? 'error' : 'ok', outputText(part.output))
        : [];
    });
    return text || reasoning ? [{ ...base, kind: 'reply', text, reasoning }, ...cards] : cards;
  }

  #open(base: Pick<Item, 'id' | 'seq' | 'at'>, callId: string, tool: string, whole: JsonObject): Card {
    const input = JSON.parse(
      JSON.stringify(whole, (_, value: unknown) =>
        typeof value === 'string' ? clipMiddle(value, MAX_CARD_TOKENS) : value,
      ),
    ) as JsonObject;
    return this.cards.set(callId, { ...base, kind: 'call', callId, tool, input, status: 'running' }).get(callId)!;
  }

  #close(callId: string, status: Card['status'], output: string): Card[] {
    const closed = this.update(callId, {
      status,
      output: clipMiddle(output, MAX_CARD_TOKENS),
      progress: undefined,
      requestIds: undefined,
    });
    this.cards.delete(callId);
    return closed;
  }
}

export const reasoningOf = (content: ReplyPart[]): string =>
  content.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');

const inputItem = (base: Pick<Item, 'id' | 'seq' | 'at'>, content: ReplyPart[]): Extract<Item, { kind: 'input' }> => ({
  ...base,
  kind: 'input',
  text: textOf(content),
  files: content.filter(isFile).map(({ mediaType, filename }) => (filename ? { mediaType, filename } : { mediaType })),
});

/** No call is open at such an entry, so a page can begin there. */
const startsPage = ({ type }: Entry) => type === 'input.taken' || type === 'step.replied';

/** The items of about `steps` steps that come before entry `before`. It reads back only as far as it must. */
export async function readItems(
  log: SessionLog,
  before: number,
  steps: number,
  projector = new Projector(),
): Promise<ItemPage> {
  const newestFirst: Entry[] = [];
  let [next, found] = [before - 1, 0];
  while (next > 0 && found < steps) {
    const after = Math.max(0, next - ENTRIES_PER_READ);
    const page = await log.store.read(log.key, after, next - after).catch(storeFailed);
    if (!page) break;
    next = Math.min(next, page.record.head);
    while (next > after && found < steps) {
      const entry = parseEntry(page.entries[next - after - 1]!);
      newestFirst.push(entry);
      next = entry.type === 'session.rewound' ? entry.to : next - 1;
      if (startsPage(entry)) found++;
    }
  }
  const items = new Map<string, Item>();
  for (const entry of newestFirst.reverse()) {
    if (entry.type === 'input.taken' && !projector.inputs.has(entry.id))
      projector.inputs.set(entry.id, (await log.find('input.accepted', entry.id)) ?? { id: entry.id, content: [] });
    for (const item of projector.itemsOf(entry)) items.set(item.id, item);
  }
  return next > 0 && newestFirst[0]
    ? { items: [...items.values()], before: newestFirst[0].seq }
    : { items: [...items.values()] };
}
