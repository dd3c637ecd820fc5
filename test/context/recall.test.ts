import { expect, test } from 'vitest';
import { call } from '../support/kit.ts';
import { filler, setUp } from './context-kit.ts';

/** A session whose model follows `replies`, and `recall`, which has it call the tool in a turn of its own. */
function recalling(options, ...replies) {
  const parts = setUp(() => replies.shift() ?? 'done', options);
  async function recall(input) {
    replies.push(call('recall_history', input));
    await parts.session.run('Look it up.');
    return parts.model.requests.at(-1).results.at(-1);
  }
  return { ...parts, recall };
}

test('recall is offered only once something is left out, and finds what a summary dropped', async () => {
  const { session, model, recall } = recalling({ result: () => 'The Door code is 4711.' }, call('work'));
  await session.run('My cat is called Miso.');
  expect(model.requests.at(-1).toolNames).toEqual(['work']);
  await session.compact();
  expect(await recall({ query: 'code door' })).toMatch(/result of work.*4711/);
  const [, id] = /^id (#\d+).*\(user\)/.exec(await recall({ query: 'cat miso' }));
  expect(await recall({ id })).toBe('My cat is called Miso.');
  expect(await recall({ query: 'dog' })).toContain('Nothing in the record');
  expect(await recall({ id: 'nope' })).toContain('nothing with the id nope');
  expect(await recall({})).toContain('give `query`');
});

test.each(['line ', '汉字', 'a😀'])('paging gives the whole of a cut result of %s', async (word) => {
  const whole = Array.from({ length: 900 }, (_, n) => word + n).join('');
  const { session, recall } = recalling({ result: () => whole }, call('work', {}, 'big'));
  await session.run('go');
  let [text, offset] = ['', '0'];
  while (offset) {
    const page = await recall({ id: 'big', offset: Number(offset) });
    const more = /\n\[\d+ more characters. Go on with offset (\d+).\]$/.exec(page);
    text += page.slice(0, more?.index);
    offset = more?.[1];
  }
  expect(text).toBe(whole);
});

test('a search pages through its hits', async () => {
  const { session, recall } = recalling({});
  for (let n = 0; n < 20; n++) await session.run(`needle ${n}`);
  await session.compact();
  expect(await recall({ query: 'needle' })).toMatch(/needle 14\n.*offset 15/);
  expect((await recall({ query: 'needle', offset: 15 })).match(/needle \d+/g)).toHaveLength(5);
});

test('the marker of a pruned result works for appended history too', async () => {
  const { session, model, edits, recall } = recalling({});
  const step = (n) => {
    const ids = { toolCallId: `old${n}`, toolName: 'work' };
    return [
      { role: 'assistant', content: [{ type: 'tool-call', ...ids, input: {} }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', ...ids, output: { type: 'text', value: `${n} ${filler(400)}` } }],
      },
    ];
  };
  await session.append([{ role: 'user', content: 'go' }, ...Array.from({ length: 20 }, (_, n) => step(n)).flat()]);
  await session.run('Go on.');
  const marked = JSON.parse(/recall_history\((.*)\)/.exec(model.requests[0].results[3])[1]);
  expect(await recall(marked)).toBe(`3 ${filler(400)}`);
  expect(edits).toEqual(['prune']);
});

test('recall shows input as hooks left it, and none that they rejected', async () => {
  const onInput = ({ text }) => (text.includes('forbidden') ? { deny: 'no' } : { input: text.replace('4111', '****') });
  const { session, recall } = recalling({ hooks: { onInput } });
  await session.run('My card is 4111.');
  await expect(session.run('A forbidden card.')).rejects.toMatchObject({ code: 'input_rejected' });
  await session.compact();
  expect(await recall({ query: 'card' })).toMatch(/^[^\n]*My card is \*{4}\.$/);
});

test('recall leaves out turns that were rewound', async () => {
  const { session, recall } = recalling({});
  await session.run('Plan A');
  await session.rewind({ beforeTurn: (await session.run('Plan B')).turnId });
  await session.compact();
  expect((await recall({ query: 'plan' })).match(/Plan \w/g)).toEqual(['Plan A']);
});
