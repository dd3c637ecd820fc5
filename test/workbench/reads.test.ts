import { subagents } from 'turnkeep/agents';
import { expect, test } from 'vitest';
import { call } from '../support/kit.ts';
import { bench } from './kit.ts';

test('sessions have the start of their first input as a title', async () => {
  const { harness, read } = await bench(() => 'ok');
  await harness.session('a').run('  Two\n lines ');
  await harness.session('a').run('Later');
  await harness.session('b').run(`${'x'.repeat(119)}😀 and more`);
  const { sessions, more } = await read('sessions', { limit: 2 });
  expect(more).toBe(false);
  expect(sessions.find(({ id }) => id === 'a').title).toBe('Two lines');
  expect(sessions.find(({ id }) => id === 'b').title).toBe(`${'x'.repeat(119)}😀`);
  expect(await read('sessions', { limit: 1 })).toMatchObject({ sessions: [{}], more: true });
});

test.each([
  ['default', (harness) => harness],
  ['acme', (harness) => harness.tenant('acme')],
])('a workbench of the tenant %s reads no other', async (own, confine) => {
  const { harness, read } = await bench(() => 'ok', {}, confine);
  await harness.session('default').run('default');
  await harness.tenant('acme').session('acme').run('acme');
  expect((await read('sessions', { limit: 9 })).sessions).toMatchObject([{ id: own }]);
  expect(await read('metrics')).toMatchObject({ turns: 1 });
  expect(await read('timeline', { id: own === 'acme' ? 'default' : 'acme', turns: 9 })).toMatchObject({ turns: [] });
});

test('the timeline is paged, and a request names its files without their bytes', async () => {
  const { harness, read } = await bench(['one', 'two'], { instructions: 'Be brief.' });
  const data = Buffer.from('not much of a picture').toString('base64');
  await harness.session('s').run([{ type: 'file', mediaType: 'image/png', filename: 'a.png', data }]);
  await harness.session('s').run('Again');
  const timeline = await read('timeline', { id: 's', turns: 1 });
  expect(timeline).toMatchObject({ earlier: 1, turns: [{ text: 'two' }] });
  const request = await read('request', { id: 's', seq: timeline.turns[0].steps[0].seq });
  expect(request.instructions).toContain('Be brief.');
  expect(request.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
  expect(request.messages[0].content).toContainEqual(expect.objectContaining({ filename: 'a.png', data: '…' }));
});

test("a session's metrics include its children, whose headings name it", async () => {
  const script = [call('run_agent', { role: 'general', task: 'Look' }), 'Seen.', 'Done.', 'Elsewhere.'];
  const { harness, read } = await bench(script, { plugins: [subagents()] });
  await harness.session('s').run('Go');
  await harness.session('other').run('Go');
  expect(await read('metrics', { id: 's' })).toMatchObject({ turns: 1, steps: 3 });
  expect(await read('metrics')).toMatchObject({ turns: 2, steps: 4 });
  const [id] = (await read('timeline', { id: 's', turns: 1 })).turns[0].children;
  expect(await read('heading', { id })).toEqual({ parentId: 's', title: 'Look' });
});

test.each([
  ['sessions', {}, '"limit"'],
  ['sessions', { limit: '1e3' }, '"limit"'],
  ['timeline', { id: 's', turns: 0 }, '"turns"'],
  ['request', { id: 's', seq: 'last' }, '"seq"'],
  ['request', { id: 's', seq: 999 }, '999'],
  ['runs', {}, 'id'],
])('%s with %j names what is wrong', async (name, query, cause) => {
  const { harness, read } = await bench(['ok']);
  await harness.session('s').run('Go');
  expect(await read(name, query)).toMatchObject({
    code: expect.stringMatching(/^(invalid_|not_found)/),
    message: expect.stringContaining(cause),
  });
});
