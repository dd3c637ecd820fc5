// Long sessions: whether requests fit the window, how much of each repeats the last, and what a step and a reopening cost.
import { join } from 'node:path';
import { createHarness, defineTool, estimateTokens, type HarnessOptions } from 'turnkeep';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel, type FakeItem } from 'turnkeep/testing';
import { temporaryFolder } from './support/folder.ts';
import { cpuMs, median } from './support/timing.ts';

const STEPS = 2000;
const STEPS_PER_TURN = 25;
const TURNS_PER_RESTART = 4;

const folder = temporaryFolder();

/** Gives from 400 to 4,400 characters. */
const read = defineTool({
  description: 'Reads a page.',
  effect: 'read',
  inputSchema: { type: 'object' },
  execute: ({ page }: { page: number }) => `Page ${page}. ${'some text '.repeat(40 + ((page * 7919) % 400))}`,
});

/** An agent that reads a page at each step. `inspect` gets each request as lines of JSON, and returns its tokens. */
function reader(file: string, window: number, inspect?: (request: string) => number) {
  const counts = { steps: 0, summaries: 0, modelCpuMs: 0 };
  const summaryModel = fakeModel(() => (counts.summaries++, 'A fact worth keeping. '.repeat(100)));
  const scripted = fakeModel(() => {
    const page = ++counts.steps;
    return page % STEPS_PER_TURN ? { call: 'read', input: { page }, id: `call_${page}` } : 'Done.';
  });
  const model: typeof scripted = {
    ...scripted,
    async doStream(options) {
      const began = cpuMs();
      // Cache marks move with each request, and are no part of what a provider caches.
      const lines = () => options.prompt.map(({ role, content }) => JSON.stringify([role, content]));
      const total = inspect?.([JSON.stringify(options.tools), ...lines()].join('\n'));
      const { stream } = await scripted.doStream({
        prompt: [{ role: 'user', content: [{ type: 'text', text: '.' }] }],
      });
      const parts: FakeItem[] = [];
      for await (const part of stream) {
        if (part.type === 'finish') part.usage.inputTokens.total = total;
        parts.push(part);
      }
      scripted.requests.length = summaryModel.requests.length = 0;
      counts.modelCpuMs += cpuMs() - began;
      return { stream: ReadableStream.from(parts) as typeof stream };
    },
  };
  const options: HarnessOptions = { model, tools: { read }, contextStrategy: { window, summaryModel } };
  return { counts, start: () => createHarness({ ...options, store: sqliteStore(join(folder, file)) }) };
}

function sharedPrefix(a: string, b: string): number {
  let [low, high] = [0, Math.min(a.length, b.length)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (a.slice(low, middle) === b.slice(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

async function longSession(window: number): Promise<void> {
  let [previous, sent, repeated, largest] = ['', 0, 0, 0];
  const { counts, start } = reader(`${window}.db`, window, (request) => {
    const tokens = estimateTokens(request);
    sent += request.length;
    repeated += sharedPrefix(previous, request);
    [previous, largest] = [request, Math.max(largest, tokens)];
    return tokens;
  });
  const cpuPerStep: number[] = [];
  while (counts.steps < STEPS) {
    const harness = start();
    const began = cpuMs() - counts.modelCpuMs;
    for (let turn = 0; turn < TURNS_PER_RESTART; turn++) await harness.session('s').run('Read on.');
    cpuPerStep.push((cpuMs() - counts.modelCpuMs - began) / TURNS_PER_RESTART / STEPS_PER_TURN);
    await harness.close();
  }
  // The first quarter warms up the engine and fills the window.
  const quarter = cpuPerStep.length / 4;
  const [early, late] = [median(cpuPerStep.slice(quarter, 2 * quarter)), median(cpuPerStep.slice(-quarter))];
  console.log(
    `window ${window}: ${counts.steps} steps, ${cpuPerStep.length - 1} restarts, ${counts.summaries} summary requests; ` +
      `largest request ${((100 * largest) / window).toFixed(0)}% of the window; prefix reuse ${((100 * repeated) / sent).toFixed(1)}%; ` +
      `CPU per step ${late.toFixed(2)} ms in the last quarter, ${(late / early).toFixed(2)} times the second`,
  );
}

/** The median time for a new harness to open the database and give the session's view. */
async function reopenMs(entries: number): Promise<number> {
  const { start } = reader(`reopen-${entries}.db`, 32_000);
  const writer = start();
  const session = writer.session('s');
  while ((await session.view()).revision < entries) await session.run('Read on.');
  await session.compact();
  await writer.close();
  const times: number[] = [];
  for (let round = 0; round < 21; round++) {
    const began = performance.now();
    const harness = start();
    await harness.session('s').view();
    times.push(performance.now() - began);
    await harness.close();
  }
  return median(times);
}

for (const window of [32_000, 200_000]) await longSession(window);
const [small, large] = [await reopenMs(10_000), await reopenMs(100_000)];
console.log(
  `reopening: ${small.toFixed(1)} ms at 10,000 entries, ${large.toFixed(1)} ms at 100,000, ${(large / small).toFixed(2)} times`,
);
