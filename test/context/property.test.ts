import { memoryStore, messageOf } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, spy } from '../support/kit.ts';
import { isSummaryRequest, sizeOf } from './context-kit.ts';

const WORDS = ['some words ', '汉字文本', 'слово ', 'a😀', '{"k":[1]}\n'];
const SEEDS = Array.from({ length: Number(process.env.CONTEXT_SEEDS ?? 20) }, (_, index) => index + 1);

function generator(seed) {
  let state = (seed * 2654435761) % 2147483647;
  const next = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const below = (limit) => Math.floor(next() * limit);
  /** Mostly short, and now and then close to `tokens`. */
  const text = (tokens) => WORDS[below(WORDS.length)].repeat(1 + Math.floor((next() ** 3 * tokens) / 4));
  return { next, below, text };
}

test.each(SEEDS)('history %i gives only valid requests within the budget', async (seed) => {
  const { next, below, text } = generator(seed);
  const window = Math.floor(4000 * 16 ** next());
  let current = '';
  const lostInput = [];
  const model = fakeModel((request) => {
    if (isSummaryRequest(request)) return text(100);
    if (!request.inputs.some((input) => input.includes(current))) lostInput.push(request.index);
    if (!below(6)) return text(Math.min(window / 4, 1000));
    const calls = Array.from({ length: 1 + below(4) ** 2 }, () => call('work', { n: next(), text: text(window / 10) }));
    return below(3) ? calls : [{ reasoning: text(200) }, text(100), ...calls];
  });
  const work = spy('read', () => {
    if (!below(8)) throw new Error(text(window / 2));
    return text(window);
  });
  const options = {
    model,
    store: memoryStore(),
    instructions: text(window / 4),
    tools: { work: work.tool },
    contextStrategy: { window, keepSteps: 1 + below(8), compactAt: 0.5 + next() / 2 },
  };
  let harness = open(options);
  for (let turn = 0; turn < 6; turn++) {
    const session = harness.session('s');
    const imported = () => ({ role: below(3) ? 'user' : 'assistant', content: text(window / 2) });
    if (!below(3)) await session.append(Array.from({ length: 1 + below(12) }, imported));
    const { commandId, result } = await session.submit((current = `Turn ${turn}: ${text(window / 4)}`));
    // A run of huge steps may trip the breaker. Nothing else may stop a turn.
    const ending = await result().then(({ status }) => status, messageOf);
    expect(ending).toMatch(/^completed$|^The context refills/);
    if (!below(6)) await session.rewind({ beforeTurn: commandId });
    if (!below(6)) await session.compact();
    if (below(3)) continue;
    await harness.close();
    harness = open(options);
  }
  model.assertDone();
  expect(lostInput).toEqual([]);
  expect(Math.max(...model.requests.map(sizeOf))).toBeLessThanOrEqual(window * 0.875);
});
