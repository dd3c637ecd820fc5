import { outputText, type Entry, type ReplyPart, type UserPart } from 'turnkeep';
import type { FakeItem } from './fake-model.js';

/** What is new in a request since the last reply, and what the agent is. What is absent can't be compared. */
export interface Exchange {
  instructions: string;
  tools: string[];
  inputs?: string[];
  results?: string[];
}

export interface RecordedStep {
  seq: number;
  model: string;
  expected: Exchange;
  /** A reply, or the message of the failure that ended the turn. */
  reply: FakeItem[] | string;
  /** The summary that was written just before it. */
  summary?: string;
}

/** The steps and inputs of one session's log, but for those that a rewind has taken back. */
export function readRecording(log: Entry[]): { steps: RecordedStep[]; inputs: string[] } {
  const accepted = new Map(log.flatMap((entry) => (entry.type === 'input.accepted' ? [[entry.id, entry]] : [])));
  const steps: RecordedStep[] = [];
  const inputs: string[] = [];
  let agent = { instructions: '', tools: [] as string[] };
  let since: { inputs?: string[]; results?: Map<string, string>; summary?: string } = {
    inputs: [],
    results: new Map(),
  };
  let failure: RecordedStep | undefined;
  const step = ({ seq, model }: { seq: number; model: string }, reply: RecordedStep['reply']): RecordedStep => ({
    ...{ seq, model, reply, summary: since.summary },
    expected: { ...agent, inputs: since.inputs?.slice(), results: since.results && [...since.results.values()] },
  });

  for (const entry of standing(log)) {
    if (entry.type === 'agent.changed') {
      agent = { instructions: entry.instructions, tools: entry.tools.map((tool) => (tool as { name: string }).name) };
    } else if (entry.type === 'input.taken') {
      const { content, call } = accepted.get(entry.id)!;
      if (!call && entry.id === entry.turnId) inputs.push(textsOf(content).join(''));
      // How a file is sent depends on the model.
      if (content.some(({ type }) => type !== 'text')) since.inputs = undefined;
      since.inputs?.push(...textsOf(entry.content ?? content));
    } else if (entry.type === 'call.ended' && since.results?.has(entry.callId)) {
      since.results.set(entry.callId, outputText(entry.output));
    } else if (entry.type === 'history.appended' || entry.type === 'context.edited') {
      since = { summary: 'edit' in entry && entry.edit.type === 'summary' ? entry.edit.text : since.summary };
    } else if (entry.type === 'step.failed') failure = step(entry, entry.message);
    else if (entry.type === 'turn.ended') {
      if (failure && entry.outcome.status === 'failed') steps.push(failure);
      failure = undefined;
    } else if (entry.type === 'step.replied') {
      const { content, usage } = entry;
      const calls = content.flatMap((part) => (part.type === 'tool-call' && !part.providerExecuted ? part : []));
      const finish = entry.finish === 'cut' ? 'length' : calls.length ? 'tool-calls' : 'stop';
      steps.push(step(entry, [...content.flatMap((part) => itemOf(part, entry.malformed)), { finish, ...usage }]));
      failure = since.summary = undefined;
      // A reply that says nothing is left out of later requests.
      if (calls.length || textsOf(content).length)
        since = { inputs: [], results: new Map(calls.map(({ toolCallId }) => [toolCallId, ''])) };
    }
  }
  return { steps, inputs };
}

/** What people and models wrote. The harness's notes are left out, since they hold such things as the date. */
export const textsOf = (parts: readonly (UserPart | { type: string })[]): string[] =>
  parts.flatMap((part) =>
    part.type === 'text' && 'text' in part && part.text.trim() && !part.text.startsWith('<system-note>')
      ? part.text
      : [],
  );

function standing(log: Entry[]): Entry[] {
  let upTo = Infinity;
  const kept = log.toReversed().filter((entry) => {
    if (entry.seq > upTo) return false;
    if (entry.type === 'session.rewound') upTo = entry.to;
    return true;
  });
  return kept.reverse();
}

function itemOf(part: ReplyPart, malformed: Record<string, string> = {}): FakeItem | never[] {
  if (part.type === 'text') return part.text;
  if (part.type === 'reasoning') return { reasoning: part.text };
  if (part.type !== 'tool-call' || part.providerExecuted) return [];
  return {
    call: part.toolName,
    id: part.toolCallId,
    input: Object.hasOwn(malformed, part.toolCallId) ? '{' : part.input,
  };
}
