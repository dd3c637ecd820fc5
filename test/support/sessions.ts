import { memoryStore } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { expect, vi } from 'vitest';
import { call, open, spy } from './kit.js';

export const until = (check) => vi.waitUntil(check, { timeout: 20_000, interval: 5 });
export const failure = (code, message = '') => ({ code, message: expect.stringContaining(message) });
export const logOf = async (session, type) =>
  (await Array.fromAsync(session.entries())).filter((entry) => entry.type === type);

/** An agent that echoes. "hold" keeps its reply back until `release()`, and "pay X" calls a tool that needs approval. */
export function desk(options = {}) {
  const gate = Promise.withResolvers();
  const pay = spy('write', () => 'paid', { targets: ({ to }) => [to] });
  const model = fakeModel(async ({ inputs, results, prompt }) => {
    if (prompt.at(-1).role === 'tool') return `result: ${results.at(-1)}`;
    const [verb, ...payees] = inputs.at(-1).split(' ');
    if (verb === 'hold') await gate.promise;
    return verb === 'pay' ? payees.map((to) => call('pay', { to })) : `re: ${inputs.at(-1)}`;
  });
  const store = options.store ?? memoryStore();
  const harness = open({ model, tools: { pay: pay.tool }, ...options, store });
  const session = harness.session('s');
  async function hold(handle = session, submitOptions = {}) {
    const before = model.requests.length;
    const receipt = await handle.submit('hold', submitOptions);
    await until(() => model.requests.length > before);
    return receipt;
  }
  return { harness, session, model, store, paid: pay.runs, hold, release: gate.resolve };
}
