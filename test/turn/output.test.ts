import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod3';
import { call, open } from '../support/kit.js';

const submit = (result) => call('submit_result', { result });
const ask = (output, script, options = {}) =>
  open({ model: fakeModel(script), ...options })
    .session('s')
    .run('go', { output });
const tree = z.object({
  name: z.string(),
  get children() {
    return z.array(tree);
  },
});

test.each([
  ['Zod 4', z.object({ n: z.number() }), { n: 'x' }, { n: 1 }],
  ['Zod 3', z3.array(z3.string()), [1], ['a']],
  ['JSON Schema', { type: 'boolean' }, 0, false],
  ['a refinement', z.number().refine((n) => n % 2 === 0), 1, 0],
  ['recursion', tree, { name: 'a', children: [{}] }, { name: 'a', children: [{ name: 'b', children: [] }] }],
])('%s: prose and a bad result are repaired', async (_, schema, bad, good) => {
  const turn = await ask(schema, ['Here it is.', submit(bad), submit(good)]);
  expect([turn.status, turn.output]).toEqual(['completed', good]);
});

test.each([['Prose.'], [submit('x')]])('repair of %j is bounded', (reply) =>
  expect(ask(z.number(), Array(4).fill(reply))).rejects.toMatchObject({ code: 'invalid_output' }),
);

test("the output has its schema's defaults and transforms, as its type says", async () => {
  const schema = z.object({ tags: z.array(z.string()).default([]), n: z.string().transform(Number) });
  expect((await ask(schema, [submit({ n: '2' })])).output).toEqual({ tags: [], n: 2 });
});

test('the output is the result that was validated, after a hook rewrote it', async () => {
  const hooks = { beforeTool: () => ({ input: { result: 2 } }) };
  expect((await ask({ type: 'number' }, [submit(1)], { hooks })).output).toBe(2);
});

test('rules do not block the result, and its tool leaves with the turn', async () => {
  const model = fakeModel([submit(1), 'done']);
  const session = open({ model, permissions: { mode: 'plan', deny: ['*'] } }).session('s');
  session.on('warning', () => {});
  expect((await session.run('go', { output: z.number() })).output).toBe(1);
  await session.run('again');
  expect(model.requests.map(({ toolNames }) => toolNames)).toEqual([['submit_result'], []]);
});
