import type { Answer, PendingRequest } from 'turnkeep';
import type { ChatButton, ChatPost } from './platform.js';
import { isPending, type RequestPart } from './story.js';

/** Markdown, and what goes under its last page. */
export type Card = { markdown: string } & Omit<ChatPost, 'tag' | 'text'>;

/** Nobody can approve what they can't see whole. */
const MAX_SHOWN_LENGTH = 40_000;
const MAX_OPTIONS = 20;

const fieldOf = ({ input }: PendingRequest, name: string): unknown => (input as Record<string, unknown> | null)?.[name];

/** JSON in which nothing can close a fence, hide, or reorder the text around it. */
const visibleJson = (value: unknown) =>
  JSON.stringify(value ?? {}, null, 2).replace(/[`\p{Cf}\p{Zl}\p{Zp}\x7f-\x9f]/gu, (char) =>
    char.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );

const fenced = (json: string) => `\`\`\`\n${json.slice(0, MAX_SHOWN_LENGTH).toWellFormed()}\n\`\`\``;

/** The answers that a request's buttons stand for. */
function choicesOf(request: PendingRequest): (Omit<ChatButton, 'value'> & { key: string; answer: Answer })[] {
  if (request.kind === 'approval') {
    const deny = { key: 'no', label: 'Deny', style: 'danger', answer: { approve: false } } as const;
    if (visibleJson(request.input).length > MAX_SHOWN_LENGTH) return [deny];
    return [{ key: 'yes', label: 'Approve', style: 'primary', answer: { approve: true } }, deny];
  }
  const options = [fieldOf(request, 'options')].flat().filter((option) => typeof option === 'string');
  return [
    ...options.slice(0, MAX_OPTIONS).map((value, index) => ({ key: `${index}`, label: value, answer: { value } })),
    { key: 'no', label: 'Skip', answer: { approve: false } },
  ];
}

/** The pending request that a button belongs to, and the answer that it gives. */
export function readButton(value: string, pending: PendingRequest[]): [PendingRequest, Answer] | undefined {
  const [id, key] = value.split(':');
  const request = pending.find((candidate) => candidate.id === id);
  const choice = request && choicesOf(request).find((candidate) => candidate.key === key);
  return choice && [request, choice.answer];
}

/** A typed answer. A question that comes with a form takes JSON. */
export function readReply(request: PendingRequest | undefined, text: string): Answer {
  try {
    return { value: request && fieldOf(request, 'schema') ? JSON.parse(text) : text };
  } catch {
    return { value: text };
  }
}

export function requestCard(part: RequestPart): Card {
  const { request, answer } = part;
  const markdown = describe(request);
  if (answer) return { markdown, ...verdictOf(request, answer), buttons: [] };
  if (!isPending(part)) return { markdown, status: 'No longer needed.', buttons: [] };
  const buttons = choicesOf(request).map(({ key, label, style }) => ({ label, style, value: `${request.id}:${key}` }));
  if (request.kind === 'question') return { markdown, buttons, status: 'You can answer with a reply in this thread.' };
  return {
    markdown,
    buttons,
    status: buttons.length > 1 ? undefined : 'This is too long to show, or to approve here.',
  };
}

function describe(request: PendingRequest): string {
  const { kind, tool, input, reason = '' } = request;
  // The arguments come first, so that no Markdown in the reason can swallow them.
  if (kind === 'approval')
    return `**May I run** \`${tool.replace(/[`\s]/g, '_')}\`**?**\n\n${fenced(visibleJson(input))}\n\n${reason}`;
  const form = fieldOf(request, 'schema');
  if (form) return `${reason}\n\nReply with JSON that fits:\n\n${fenced(visibleJson(form))}`;
  return reason || fenced(visibleJson(input));
}

function verdictOf(
  { kind, input }: PendingRequest,
  { approve, value, actor }: Answer,
): Pick<Card, 'status' | 'person'> {
  const options = (input as { options?: unknown } | null)?.options;
  const answered = Array.isArray(options) && options.includes(value) ? `“${String(value)}”, chosen` : 'Answered';
  const verb = kind === 'approval' ? (approve ? 'Approved' : 'Denied') : approve === false ? 'Skipped' : answered;
  return actor ? { status: `${verb} by`, person: actor } : { status: `${verb} automatically.` };
}
