import { fakeModel, providerError } from 'turnkeep/testing';
import { describe, expect, test } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';

const tools = { look: spy('read').tool };
const cut = (text) => [text, { finish: 'length' }];

async function endless(reply, options = {}) {
  const model = fakeModel(reply);
  const turn = await open({ model, tools, ...options })
    .session('s')
    .run('go');
  return { turn, requests: model.requests };
}

test('text and reasoning stream between the events of their turn and step', async () => {
  const session = open({ model: fakeModel([[{ reasoning: 'Hmm' }, 'a b']]) }).session('s');
  const seen = [];
  session.on('*', ({ type }) => seen.push(type));
  expect((await session.run('go')).text).toBe('a b');
  expect(seen.join(' ')).toBe('turn.started step.started reasoning.delta text.delta text.delta step.ended turn.ended');
});

test('each request holds the last one as its prefix', async () => {
  const { model, session } = await play({ tools, instructions: 'Be brief.' }, call('look'), cut('a'));
  await session.run('again');
  const prompts = model.requests.map(({ prompt }) => prompt);
  expect(prompts).toHaveLength(4);
  for (const prompt of prompts) expect(prompts[3].slice(0, prompt.length)).toEqual(prompt);
});

describe('continuation', () => {
  test('joins the pieces', async () => {
    expect((await play({}, cut('One, '), cut('tw'), 'o.')).turn).toMatchObject({
      status: 'completed',
      text: 'One, two.',
    });
  });

  test('is bounded', async () => {
    expect((await endless(() => cut('a'))).turn).toMatchObject({ status: 'limit', limit: 'output', text: 'aaaa' });
  });
});

describe('a stop hook', () => {
  test('sends the model back to work', async () => {
    const beforeStop = ({ text }) => (text === 'draft' ? { continue: 'Run the tests.' } : undefined);
    const { turn, model } = await play({ hooks: { beforeStop } }, 'draft');
    expect(turn.text).toBe('done');
    expect(model.requests[1].inputs[1]).toContain('Run the tests.');
  });

  test('is capped', async () => {
    const { turn, requests } = await endless(() => 'done', { hooks: { beforeStop: () => ({ continue: 'More.' }) } });
    expect([turn.status, turn.limit, requests.length]).toEqual(['limit', 'loop', 9]);
  });

  test('that throws is no success', () =>
    expect(play({ hooks: { beforeStop: () => Promise.reject(new Error('Broken')) } })).rejects.toThrow('Broken'));
});

describe('limits', () => {
  const work = ({ index }) => [call('look', { index }), { finish: 'tool-calls', inputTokens: 90, outputTokens: 10 }];

  test.each([
    ['an answer', 'So far.', 'So far.'],
    ['a call that is ignored', ['So far.', call('look')], 'So far.'],
    ['a failure', providerError(400, 'Bad'), ''],
  ])('the step limit asks for a closing answer, and gets %s', async (_, closing, text) => {
    const { tool: look, runs } = spy('read');
    const reply = (request) => (request.toolChoice.type === 'none' ? closing : work(request));
    const { turn, requests } = await endless(reply, { tools: { look }, limits: { steps: 2 } });
    expect(turn).toMatchObject({ status: 'limit', limit: 'steps', text });
    expect([requests.length, runs.length]).toEqual([3, 2]);
  });

  test('an answer in the last step completes', async () => {
    expect((await play({ tools, limits: { steps: 2 } }, call('look'))).turn.status).toBe('completed');
  });

  test('steps are finite by default', async () => {
    expect((await endless(work)).turn.limit).toBe('steps');
  });

  test.each([
    ['tokens', { tokens: 250 }],
    ['cost', { costUsd: 0.3 }],
  ])('%s add up over steps', async (limit, limits) => {
    const { turn } = await endless(work, { limits, modelInfo: () => ({ prices: { input: 1000, output: 2000 } }) });
    expect(turn).toMatchObject({ status: 'limit', limit, usage: { inputTokens: 270, outputTokens: 30 } });
    expect(turn.usage.costUsd).toBeCloseTo(0.33);
  });

  test('a cost limit needs a price', async () => {
    const limits = { costUsd: 1 };
    expect(() => open({ model: fakeModel([]), limits })).toThrow('costUsd');
    await expect(
      open({ model: () => fakeModel([]), limits })
        .session('s')
        .run('go'),
    ).rejects.toThrow('costUsd');
  });

  const never = () => new Promise(() => {});
  test.each([
    ['model', never, {}],
    ['tool', () => call('look'), { tools: { look: spy('read', never).tool } }],
    ['hook', () => 'done', { hooks: { beforeStop: never } }],
  ])('time ends a stuck %s', async (_, reply, options) => {
    const { turn } = await endless(reply, { limits: { timeMs: 100 }, ...options });
    expect(turn).toMatchObject({ status: 'limit', limit: 'time' });
  });

  test('waiting for a person is free', async () => {
    const onApproval = () => new Promise((resolve) => setTimeout(resolve, 1200, { approve: true }));
    const { turn } = await play({ tools: { pay: spy().tool }, onApproval, limits: { timeMs: 1000 } }, call('pay'));
    expect(turn.status).toBe('completed');
  });

  test("a command's limits hold for its turn only", async () => {
    const session = open({ model: fakeModel(work), tools, limits: { tokens: 300 } }).session('s');
    const turns = [await session.run('a', { limits: { tokens: 100 } }), await session.run('b')];
    expect(turns.map(({ usage }) => usage.inputTokens)).toEqual([90, 270]);
  });
});

describe('loop detection', () => {
  test.each([
    ['repeats a call', () => call('look')],
    ['bounces between two', ({ index }) => call('look', { side: index % 2 })],
    ['repeats an unknown tool', () => call('missing')],
  ])('nudges, then stops, a model that %s', async (_, reply) => {
    const { turn, requests } = await endless(reply);
    expect(turn).toMatchObject({ status: 'limit', limit: 'loop' });
    expect(requests.at(-1).inputs).toEqual(['go', expect.stringContaining('repeating')]);
  });

  test('stops a model that repeats a call with an oversized result', async () => {
    const look = spy('read', () => 'line\n'.repeat(50_000)).tool;
    const modelInfo = () => ({ window: 10_000_000 });
    const { turn } = await endless(() => call('look'), { tools: { look }, modelInfo, limits: { steps: 12 } });
    expect(turn.limit).toBe('loop');
  });

  test('leaves polling alone while its result changes', async () => {
    let percent = 0;
    const options = { tools: { poll: spy('read', () => ++percent).tool } };
    const { turn, model } = await play(options, ...Array(12).fill(call('poll')));
    expect([turn.status, model.requests.at(-1).inputs]).toEqual(['completed', ['go']]);
  });
});

describe('input hooks', () => {
  test('rewrite input and add notes', async () => {
    const hooks = {
      onSessionStart: () => ({ note: 'Welcome' }),
      onInput: ({ text }) => ({ input: text.toUpperCase() }),
      beforeStep: ({ step }) => ({ note: `Step ${step}` }),
    };
    const { model, session } = await play({ hooks });
    await session.run('again');
    const said = model.requests[1].inputs.join().match(/Welcome|GO|AGAIN|Step \d/gi);
    expect(said).toEqual(['Welcome', 'GO', 'Step 0', 'AGAIN', 'Step 0']);
  });

  test('keep denied input from the model', async () => {
    const model = fakeModel(['done']);
    const onInput = ({ text }) => (text === 'secret' ? { deny: 'Private.' } : undefined);
    const session = open({ model, hooks: { onInput } }).session('s');
    await expect(session.run('secret')).rejects.toMatchObject({ code: 'input_rejected' });
    await session.run('hello');
    expect(model.requests[0].inputs).toEqual(['hello']);
  });
});
