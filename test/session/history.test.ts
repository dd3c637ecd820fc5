import { expect, test } from 'vitest';
import { desk, failure } from '../support/sessions.js';

const texts = async (session) => (await session.messages()).map(({ content }) => content[0].text);
const file = { type: 'file', mediaType: 'image/png', data: new Uint8Array([1, 2, 3]) };

test('append starts no turn, happens once for an id, and follows a running turn', async () => {
  const { session, hold, release } = desk();
  const note = [{ role: 'user', content: 'note' }];
  const held = await hold();
  await Promise.all([session.append(note, { id: 'n' }), session.append(note, { id: 'n' })]);
  await expect(session.append([], { id: 'n' })).rejects.toMatchObject(failure('command_conflict'));
  release();
  await held.result();
  expect(await texts(session)).toEqual(['hold', 're: hold', 'note']);
});

test('exported history imports as a valid conversation, even with an open call', async () => {
  const { session, harness, model } = desk();
  await session.run([{ type: 'text', text: 'look' }, file]);
  await session.run('pay x');
  const copy = harness.session('copy');
  await copy.append(await session.messages());
  await copy.run('next');
  expect((await copy.messages())[0]).toEqual((await session.messages())[0]);
  expect(model.requests.at(-1).results).toEqual([expect.stringContaining('No result')]);
  model.assertDone();
});

test('a result with no call is refused', async () => {
  const content = [{ type: 'tool-result', toolCallId: 'lost', toolName: 't', output: { type: 'text', value: '' } }];
  await expect(desk().session.append([{ role: 'tool', content }])).rejects.toMatchObject(
    failure('invalid_input', 'lost'),
  );
});

test('a fork ends at the chosen turn, is made once, and keeps its files when the source is deleted', async () => {
  const { session } = desk();
  await session.run([{ type: 'text', text: 'one' }, file], { id: 'one' });
  await session.run('two');
  const expected = (await session.messages()).slice(0, 2);
  const [fork] = await Promise.all([1, 2].map(() => session.fork({ id: 'f', afterTurn: 'one' })));
  await expect(session.fork({ id: 'f' })).rejects.toMatchObject(failure('command_conflict'));
  await expect(session.fork({ afterTurn: 'nope' })).rejects.toMatchObject(failure('not_found'));
  await session.delete();
  expect(await fork.messages()).toEqual(expected);
});

test('a fork leaves the waiting turn and the queue behind', async () => {
  const { session } = desk();
  await session.run('one');
  await session.run('pay x');
  await session.submit('queued');
  const fork = await session.fork();
  expect(await fork.view()).toMatchObject({ status: 'idle', pending: [], queue: [] });
  await fork.run('two');
  expect(await texts(fork)).toEqual(['one', 're: one', 'two', 're: two']);
});

test('deltas are never stored, and only receipts and side effects are synced', async () => {
  const { store } = desk();
  const commits = [];
  const append = (key, commit) => (commits.push(commit), store.append(key, commit));
  const { session } = desk({ store: { ...store, append }, permissions: { mode: 'trust' } });
  await session.run('pay x');
  const types = ({ entries }) => entries.map(({ data }) => JSON.parse(data).type);
  expect(commits.filter(({ sync }) => sync).map(types)).toEqual([
    expect.arrayContaining(['input.accepted']),
    expect.arrayContaining(['call.started']),
  ]);
  const long = 'word '.repeat(2000);
  await session.run(long);
  expect(JSON.stringify(commits).length).toBeLessThan(long.length * 4);
});
