import { once } from 'node:events';
import { fakeModel } from 'turnkeep/testing';
import { expect } from 'vitest';
import { call, spy } from '../support/kit.ts';
import { soon } from '../support/sessions.js';

/** One model for a tree of agents. Each plays the part that its first input names: a function, or replies by step. */
export function cast(parts) {
  const model = fakeModel((request) => {
    const part = parts[request.inputs[0]];
    const reply = Array.isArray(part) ? (part[request.step] ?? 'done') : part;
    return typeof reply === 'function' ? reply(request) : reply;
  });
  return Object.assign(model, { of: (name) => model.requests.filter(({ inputs }) => inputs[0] === name) });
}

export const delegate = (task, role = 'general') => call('run_agent', { role, task });
export const background = (task, role = 'general') => call('run_agent', { role, task, background: true });
export const agentId = ({ results }) => /Agent (\w+)/.exec(results[0])[1];
export const echo = ({ results }) => results.join('\n');
export const costing = (tokens, reply) => [
  reply,
  { finish: reply.call ? 'tool-calls' : 'stop', inputTokens: tokens, outputTokens: 1 },
];

export const until = soon;
export const reportsIn = async (session) =>
  (await session.messages()).filter((message) => JSON.stringify(message).includes('<agent-report>'));
export const untilReported = (session, count = 1) =>
  until(async () => {
    expect(await reportsIn(session)).toHaveLength(count);
    expect((await session.view()).status).toBe('idle');
  });
export const untilPending = (session) =>
  until(async () => {
    const { pending } = await session.view();
    expect(pending).not.toEqual([]);
    return pending;
  });

/** A tool that runs until it is opened or aborted. */
export function gate() {
  const [entered, opened, aborted] = [Promise.withResolvers(), Promise.withResolvers(), Promise.withResolvers()];
  const { tool } = spy('read', (_, { signal }) => {
    entered.resolve();
    return Promise.race([opened.promise, once(signal, 'abort').then(() => (aborted.resolve(), 'aborted'))]);
  });
  return { tool, entered: entered.promise, aborted: aborted.promise, open: () => opened.resolve('open') };
}
