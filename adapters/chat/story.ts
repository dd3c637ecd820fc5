import type { Answer, CallStatus, Entry, PendingRequest } from 'turnkeep';

export interface CallPart {
  kind: 'call';
  tool: string;
  status?: CallStatus;
}

export interface RequestPart {
  kind: 'request';
  request: PendingRequest;
  call?: CallPart;
  answer?: Answer;
}

export type Part = { kind: 'text'; text: string } | CallPart | RequestPart;

export const isPending = ({ answer, call }: RequestPart): boolean => !answer && !call?.status;

/** What one turn has said, done and asked so far. It is a fold over the log, so every process tells it alike. */
export class Story {
  readonly parts: Part[] = [];
  readonly #calls = new Map<string, CallPart>();
  readonly #requests = new Map<string, RequestPart>();
  /** Whether the output limit cut the last reply, so that the next one goes on in mid-sentence. */
  #cut = false;
  #ended = false;

  add(entry: Entry): void {
    if (this.#ended) return;
    if (entry.type === 'turn.ended') this.#ended = true;
    else if (entry.type === 'step.replied') this.#addReply(entry);
    else if (entry.type === 'call.ended') Object.assign(this.#calls.get(entry.callId) ?? {}, { status: entry.status });
    else if (entry.type === 'request.answered')
      Object.assign(this.#requests.get(entry.requestId) ?? {}, { answer: entry.answer });
    else if (entry.type === 'request.opened') {
      const part: RequestPart = { kind: 'request', request: entry.request, call: this.#calls.get(entry.callId) };
      this.#requests.set(entry.request.id, part);
      this.parts.push(part);
    }
  }

  #addReply({ content, finish }: Extract<Entry, { type: 'step.replied' }>): void {
    const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
    const last = this.parts.at(-1);
    if (this.#cut && last?.kind === 'text') last.text += text;
    else if (text.trim()) this.parts.push({ kind: 'text', text });
    this.#cut = finish === 'cut';
    for (const part of content) {
      if (part.type !== 'tool-call' || part.providerExecuted) continue;
      const call: CallPart = { kind: 'call', tool: part.toolName };
      this.#calls.set(part.toolCallId, call);
      this.parts.push(call);
    }
  }
}
