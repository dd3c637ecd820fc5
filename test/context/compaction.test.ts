import { estimateTokens, memoryStore } from 'turnkeep';
import { crashTest, fakeModel, providerError } from 'turnkeep/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, open, spy } from '../support/kit.ts';
import { cacheMisses, filler, isSummaryRequest, promptText, setUp, sizeOf, working } from './context-kit.ts';

const wordy = (tokens) => () => ({ text: filler(tokens) });
const overflowWith = (pattern) => ({ code: 'context_overflow', message: expect.stringMatching(pattern) });

describe('budgets', () => {
  test.each([8000, 32_000, 200_000, 1_000_000])('a window of %i is well used and never exceeded', async (window) => {
    const size = window / 20;
    const { session, model, edits } = setUp(working(20), {
      window,
      result: () => filler(size),
      strategy: { resultTokens: size * 2 },
    });
    expect((await session.run('go')).status).toBe('completed');
    const largest = Math.max(...model.requests.map(sizeOf));
    expect(largest).toBeGreaterThan(window * 0.6);
    expect(largest).toBeLessThan(window * 0.875);
    expect(edits).toEqual(['prune']);
  });

  test('Chinese counts as a token a character', async () => {
    const { session, model } = setUp(working(30), { result: () => '汉'.repeat(600) });
    await session.run('go');
    for (const request of model.requests) expect(request.results.join('').length).toBeLessThan(7000);
  });

  test("the provider's count outranks the estimate", async () => {
    const script = (request) => {
      const reply = working(30)(request);
      return [reply, { finish: reply.call ? 'tool-calls' : 'stop', inputTokens: sizeOf(request) * 2 }];
    };
    const { session, model } = setUp(script, { window: 16_000, result: () => filler(500) });
    await session.run('go');
    expect(Math.max(...model.requests.map(sizeOf)) * 2).toBeLessThan(16_000);
  });

  test('results are capped singly and per step', async () => {
    const many = Array.from({ length: 10 }, (_, n) => call('work', { n }));
    const { session, model } = setUp([call('work'), many, 'done'], { window: 32_000, result: () => filler(100_000) });
    await session.run('go');
    const [single, ...step] = model.requests[2].results.map(estimateTokens);
    expect(single).toBeLessThan(3200 * 1.1);
    expect(step.reduce((sum, tokens) => sum + tokens)).toBeLessThan(6400 * 1.2);
  });

  test('instructions that overflow alone are named, and nothing is sent', async () => {
    const { session, model } = setUp([], { instructions: filler(9000) });
    await expect(session.run('go')).rejects.toMatchObject(overflowWith(/instructions 9000/));
    expect(model.requests).toEqual([]);
  });

  test('an input that is too large fails its own turn only', async () => {
    const { session } = setUp(['fine']);
    await expect(session.run(filler(9000))).rejects.toMatchObject(overflowWith(/input 90\d\d/));
    expect((await session.run('a short one')).text).toBe('fine');
  });

  test('a long run of appended user messages is summarised', async () => {
    const { session, model } = setUp(['fine']);
    await session.append(Array.from({ length: 50 }, () => ({ role: 'user', content: filler(300) })));
    expect((await session.run('What did I miss?')).text).toBe('fine');
    expect(model.requests[0].inputs.at(-1)).toContain('What did I miss?');
  });
});

describe('pruning', () => {
  test('is rare, keeps every call and the last five results, and alone breaks the prefix', async () => {
    const { session, model, summaryModel, edits } = setUp(working(100), { window: 32_000, result: () => filler(800) });
    await session.run('go');
    const misses = cacheMisses(model.requests);
    expect(misses).toHaveLength(edits.length);
    expect(misses.length).toBeLessThan(6);
    const { results } = model.requests[misses[0]];
    expect(results).toHaveLength(misses[0]);
    expect(results[0]).toContain('recall_history({"id":"c0"})');
    expect(results.slice(-6).map((text) => text === filler(800))).toEqual([false, true, true, true, true, true]);
    expect(summaryModel.requests).toEqual([]);
  });

  test.each([
    [1, []],
    [6, ['prune']],
  ])('under the threshold, a pause of %i minutes gives the edits %j', async (minutes, expected) => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const { session, edits } = setUp(working(20), { window: 32_000, result: () => filler(800) });
    await session.run('go');
    vi.setSystemTime(Date.now() + minutes * 60_000);
    await session.run('again');
    expect(edits).toEqual(expected);
  });

  test('the prefix survives a restart after it', async () => {
    const { session, harness, model, options } = setUp(working(80), {
      result: () => filler(300),
      store: memoryStore(),
    });
    await session.run('go');
    await harness.close();
    await open(options).session('s').run('again');
    expect(cacheMisses(model.requests.slice(-2))).toEqual([]);
  });
});

describe('summaries', () => {
  test('keep the request word for word and once, and carry the last summary forward', async () => {
    const { session, model, summaryModel } = setUp(working(40, wordy(500)), {
      summary: ({ index }) => `NOTES-${index}.`,
    });
    await session.run('Do exactly this.');
    for (const request of model.requests) expect(promptText(request).split('Do exactly this.')).toHaveLength(2);
    expect(summaryModel.requests.length).toBeGreaterThan(2);
    for (const request of summaryModel.requests.slice(1))
      expect(request.inputs[0]).toContain(`NOTES-${request.index - 1}.`);
    expect(promptText(model.requests.at(-1)).match(/NOTES-\d+/g)).toEqual([
      `NOTES-${summaryModel.requests.length - 1}`,
    ]);
  });

  test('let plugins restore their notes', async () => {
    const beforeStep = ({ summaries, state }) => {
      if (state.get('at') === summaries) return undefined;
      state.set('at', summaries);
      return { note: 'ACTIVE SKILL' };
    };
    const { session, model, edits } = setUp(working(30, wordy(500)), { hooks: { beforeStep } });
    await session.run('go');
    expect(edits).toContain('summary');
    for (const request of model.requests) expect(promptText(request)).toContain('ACTIVE SKILL');
  });

  test.each([
    ['empty', ' '],
    ['cut off', ['Half of', { finish: 'length' }]],
    ['over \\d+ tokens', 'x'.repeat(20_000)],
  ])('replace nothing when they are %s', async (problem, reply) => {
    const { session, edits } = setUp(['hello'], { summary: () => reply });
    await session.run('hi');
    await expect(session.compact()).rejects.toMatchObject(overflowWith(problem));
    expect(edits).toEqual([]);
    expect((await session.view()).phase).toBe('idle');
  });

  test('are put off when the summariser fails, until the request no longer fits', async () => {
    const { session, summaryModel } = setUp(working(60, wordy(150)), { summary: () => providerError(400, 'no') });
    const warnings = [];
    session.on('warning', ({ message }) => warnings.push(message));
    await expect(session.run('go')).rejects.toMatchObject({ code: 'model_failed' });
    expect(warnings).toEqual([expect.stringContaining('put off')]);
    expect(summaryModel.requests).toHaveLength(2);
  });

  test('reach every message through a summariser with a small, unknown window', async () => {
    const summary = (request) => (sizeOf(request) > 4000 ? providerError(400, 'prompt is too long') : 'NOTES');
    const script = working(40, (n) => ({ mark: `mark-${n}.`, text: filler(1000) }));
    const { session, summaryModel } = setUp(script, { window: 200_000, summary });
    await session.run('go');
    await session.compact();
    const read = summaryModel.requests.filter((request) => sizeOf(request) <= 4000).map(promptText);
    expect(new Set(read.join().match(/mark-\d+\./g)).size).toBe(40);
  });

  test('stop with an error when the summariser overflows on any input', async () => {
    const { session, summaryModel } = setUp(working(5, wordy(900)), {
      summary: () => providerError(400, 'prompt is too long'),
    });
    await session.run('go');
    await expect(session.compact()).rejects.toMatchObject(overflowWith(/summariser's window/));
    expect(summaryModel.requests.length).toBeLessThan(10);
  });

  test('survive a crash at any commit', async () => {
    const script = (request) => {
      if (isSummaryRequest(request)) return `Reached step-${lastStep(request)}`;
      const next = lastStep(request) + 1;
      return next > 5 ? 'done' : call('work', { step: `step-${next}`, text: filler(1500) });
    };
    const lastStep = (request) => Math.max(0, ...[...promptText(request).matchAll(/step-(\d)/g)].map(([, n]) => +n));
    await crashTest({
      options: () => ({
        model: fakeModel(script),
        tools: { work: spy('write').tool },
        permissions: { mode: 'trust' },
        contextStrategy: { window: 8000 },
      }),
      async run(harness) {
        const session = harness.session('s');
        expect((await session.run('go', { id: 'once' })).text).toBe('done');
        expect((await session.view()).tokens.archive).toBeGreaterThan(0);
      },
    });
  });

  test('that never last trip the breaker, which names the tool', async () => {
    const { session, model } = setUp(working(100, wordy(6500)));
    await expect(session.run('go')).rejects.toMatchObject(overflowWith(/refills.*the tool work/));
    expect(model.requests.length).toBeLessThan(8);
  });
});

describe("a provider's overflow error", () => {
  const limited = (message) => {
    const refused = [];
    let steps = 0;
    const script = (request) => {
      if (sizeOf(request) > 8000) return (refused.push(request), providerError(400, message));
      return ++steps % 40 ? call('work', { steps, text: filler(500) }) : 'done';
    };
    return { refused, ...setUp(script, { window: 200_000, store: memoryStore() }) };
  };

  test('teaches the window, for later processes too', async () => {
    const { session, harness, options, refused } = limited('prompt is too long: 8400 tokens > 8000 maximum');
    await session.run('go');
    await harness.close();
    const reopened = open(options).session('s');
    await reopened.run('again');
    expect(refused).toHaveLength(1);
    expect((await reopened.view()).tokens.window).toBe(8000);
  });

  test('compacts even when it states no window', async () => {
    const { session, refused, edits } = limited('context_length_exceeded');
    expect((await session.run('go')).text).toBe('done');
    expect(refused.length).toBeGreaterThan(0);
    expect(edits).toHaveLength(refused.length);
  });

  test('is quoted when nothing can be compacted', async () => {
    const { session } = setUp(() => providerError(400, 'prompt is too long'));
    await expect(session.run('go')).rejects.toMatchObject(overflowWith(/provider said: 400 prompt is too long/));
  });
});

describe('session.compact()', () => {
  test('moves tokens to the archive, keeps the messages, and does nothing a second time', async () => {
    const hooks = { beforeCompaction: ({ reason }) => ({ instructions: `Keep ids (${reason}).` }) };
    const { session, summaryModel } = setUp(working(3), { result: () => filler(500), hooks });
    await session.run('go');
    const [before, messages] = [await session.view(), await session.messages()];
    await session.compact();
    await session.compact();
    const after = await session.view();
    expect(before.tokens.working).toBeGreaterThan(1500);
    expect(after.tokens).toMatchObject({ task: 0, working: 0, window: 8000 });
    expect(after.tokens.archive).toBeGreaterThan(0);
    expect(after.usage.inputTokens).toBeGreaterThan(before.usage.inputTokens);
    expect(await session.messages()).toEqual(messages);
    expect(summaryModel.requests.map(({ instructions }) => instructions)).toEqual([
      expect.stringContaining('Keep ids (manual).'),
    ]);
  });
});

describe('a custom strategy', () => {
  const proposing = (edit) => {
    const edits = [undefined, edit];
    const budget = () => ({ window: 8000, request: 7000, result: 800, step: 1600 });
    return setUp(() => 'fine', { contextStrategy: { budget, edit: () => edits.shift() } });
  };

  test.each([
    [{ type: 'summarise', before: 2, text: 'x' }, /type must be/],
    [{ type: 'summary', before: 2 }, /text is required/],
    [{ type: 'prune', before: NaN }, /before must be/],
  ])('has the edit %j refused before it reaches the log', async (edit, problem) => {
    const { session, model } = proposing(edit);
    await session.run('first');
    await expect(session.run('second')).rejects.toThrow(problem);
    await session.run('third');
    expect(model.requests.at(-1).inputs[0]).toBe('first');
  });

  test('may cut its summary in the middle of a character', async () => {
    const { session } = proposing({ type: 'summary', before: 2, text: 'ok 😀'.slice(0, 4) });
    await session.run('first');
    expect((await session.run('second')).text).toBe('fine');
  });
});
