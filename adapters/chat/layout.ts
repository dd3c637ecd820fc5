import type { CallStatus, ErrorCode, EventFields, LimitName } from 'turnkeep';
import { requestCard, type Card } from './requests.js';
import type { CallPart, Part, RequestPart } from './story.js';

export type TurnEnd = EventFields['turn.ended'];

const MAX_TOOL_LINES = 6;
const MAX_TOOL_NAME = 64;

const MARKS: Record<CallStatus, string> = { ok: '✓', error: '✗', denied: '⊘', cancelled: '⊘', unknown: '?' };

const LIMITS: Record<LimitName, string> = {
  steps: 'I reached my limit of steps',
  tokens: 'I reached my limit of tokens',
  cost: 'I reached my spending limit',
  time: 'I ran out of time',
  output: 'my answer grew too long',
  loop: 'I was going in circles',
};

/** An error's own message may hold anything, so the thread gets only these. */
const FAILURES: Partial<Record<ErrorCode, string>> = {
  model_failed: "I couldn't get an answer from the model. Please try again.",
  context_overflow: 'That is too much for me to read at once. Try less, or a new thread.',
  input_rejected: "I can't take that message.",
};

/**
 * A turn as messages, by key: what it said and did, broken by each request that is `shown`, so that what follows an
 * answer comes below it. `working` is set while more is to come.
 */
export function layOut(parts: Part[], shown: (part: RequestPart) => boolean, working: boolean): Map<string, Card> {
  const cards = new Map<string, Card>();
  let stretch = { key: 'start', texts: [] as string[], calls: [] as CallPart[] };
  const close = (busy: boolean) => {
    const status = [...activityOf(stretch.calls), ...(busy ? ['Working…'] : [])].join('\n') || undefined;
    if (status ?? stretch.texts.length)
      cards.set(stretch.key, { markdown: stretch.texts.join('\n\n'), status, buttons: [] });
  };
  for (const part of parts) {
    if (part.kind === 'text') stretch.texts.push(part.text);
    else if (part.kind === 'call') stretch.calls.push(part);
    else if (shown(part)) {
      close(false);
      cards.set(part.request.id, requestCard(part));
      stretch = { key: `after-${part.request.id}`, texts: [], calls: [] };
    }
  }
  close(working);
  return cards;
}

/** Only names: arguments and results may be more than the whole thread should see. */
function activityOf(calls: CallPart[]): string[] {
  const lines = calls
    .slice(-MAX_TOOL_LINES)
    .map(({ tool, status }) => `${status ? MARKS[status] : '…'} ${tool.slice(0, MAX_TOOL_NAME).toWellFormed()}`);
  return calls.length > lines.length ? [`${calls.length - lines.length} earlier calls`, ...lines] : lines;
}

/** What the thread is told of a turn that didn't end with an answer. */
export function noticeOf({ status, limit, error, text }: TurnEnd): string | undefined {
  if (status === 'completed') return text.trim() ? undefined : 'Done.';
  if (status === 'cancelled') return 'Stopped.';
  if (status === 'limit') return `I stopped before I was done, because ${LIMITS[limit!]}.`;
  return FAILURES[error!.code] ?? 'Something went wrong on my side. Please try again.';
}
