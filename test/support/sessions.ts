import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryStore } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { expect } from 'vitest';
import { call, open, spy } from './kit.js';

const PATIENCE_MS = 20_000;

/** Waits until `check` doesn't throw. Vitest's own waits move fake timers, even those of a later test. */
export async function soon(check) {
  for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(5)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}

/** Waits for a truthy value. */
export const until = (check) => soon(async () => (await check()) || assert.fail(`Still false: ${check}`));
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
