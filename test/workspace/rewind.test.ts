import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin } from 'turnkeep';
import { sqliteStore } from 'turnkeep/sqlite';
import { expect, test } from 'vitest';
import { call, folder, spy } from '../support/kit.ts';
import { agent, edit, read, textOf, write } from './files-kit.ts';

test('rewind restores bytes and the conversation, and removes new files', async () => {
  const bytes = Buffer.from('caf\xe9 1\r\n', 'latin1');
  const root = folder({ f: bytes });
  const { act, session, model } = agent(root);
  await act(read('f'));
  const messages = await session.messages();
  const { turnId } = await act([edit('f', '1', '2'), write('new/g', 'x'), edit('f', '2', '3')]);
  await act(edit('f', '3', '4'));
  expect(await session.rewind({ beforeTurn: turnId })).toEqual({ restored: ['f', 'new/g'], skipped: [] });
  expect([readFileSync(join(root, 'f')), existsSync(join(root, 'new/g'))]).toEqual([bytes, false]);
  expect(await session.messages()).toEqual(messages);
  expect((await act(edit('f', '1', '5'))).last).toContain('Edited');
  expect(model.requests.at(-1).results).toHaveLength(2);
});

test('plugin state goes back too, and so does what was read', async () => {
  const { tool } = spy('read', (_, { state }) => {
    const count = (state.get('count') ?? 0) + 1;
    state.set('count', count);
    return `count ${count}`;
  });
  const { act, session } = agent(folder({ f: '1' }), { plugins: [definePlugin({ name: 'counter', tools: { tool } })] });
  await act(call('tool'));
  await session.rewind({ beforeTurn: (await act(call('tool'), read('f'))).turnId });
  expect((await act(call('tool'), edit('f', '1', '2'))).results).toEqual([
    'count 2',
    expect.stringContaining('not read'),
  ]);
});

test('a file that someone else changed, since or in between, is reported and kept', async () => {
  const root = folder();
  const { act, session } = agent(root);
  const { turnId } = await act([write('since', '1'), write('between', '1'), write('own', '1')]);
  for (const path of ['since', 'between']) writeFileSync(join(root, path), 'theirs 1');
  await act(read('between'), edit('between', '1', '2'));
  const { restored, skipped } = await session.rewind({ beforeTurn: turnId });
  expect([restored, skipped.map(({ path }) => path)]).toEqual([['own'], ['since', 'between']]);
  expect([textOf(root, 'since'), textOf(root, 'between')]).toEqual(['theirs 1', 'theirs 2']);
});

test('it works again and again, also after reopening', async () => {
  const [root, database] = [folder({ f: '0' }), join(folder(), 'db')];
  const before = agent(root, { store: sqliteStore(database) });
  const first = await before.act(read('f'), write('f', '1'));
  const second = await before.act(write('f', '2'));
  await before.session.rewind({ beforeTurn: second.turnId });
  expect(textOf(root, 'f')).toBe('1');
  await before.harness.close();

  const { act, session } = agent(root, { store: sqliteStore(database) });
  await expect(session.rewind({ beforeTurn: second.turnId })).rejects.toMatchObject({ code: 'not_found' });
  expect((await act(write('f', '3'))).last).toBe('Replaced f.');
  await session.rewind({ beforeTurn: first.turnId });
  expect([textOf(root, 'f'), await session.messages()]).toEqual(['0', []]);
  expect((await act(read('f'))).last).toBe('1\t0');
});

test('a fork has the backups, and its rewind leaves the original conversation', async () => {
  const root = folder({ f: '0' });
  const { act, session } = agent(root);
  const { turnId } = await act(read('f'), write('f', '1'));
  const messages = await session.messages();
  const fork = await session.fork();
  await fork.rewind({ beforeTurn: turnId });
  expect([textOf(root, 'f'), await fork.messages(), await session.messages()]).toEqual(['0', [], messages]);
});

test('a fork of a rewound session goes on from there', async () => {
  const { act, actIn, session } = agent(folder());
  await act(write('f', '1'));
  await session.rewind({ beforeTurn: (await act(write('f', '2'))).turnId });
  const fork = await session.fork();
  expect(await fork.messages()).toEqual(await session.messages());
  expect((await actIn(fork)(edit('f', '1', '3'))).last).toContain('Edited');
});

test('a busy session refuses, and changes nothing', async () => {
  const root = folder();
  const { act, session } = agent(root);
  const { turnId } = await act(write('f', '1'));
  await act(read('.env'));
  await expect(session.rewind({ beforeTurn: turnId })).rejects.toMatchObject({ code: 'session_busy' });
  expect(textOf(root, 'f')).toBe('1');
  await session.cancel();
  expect((await session.rewind({ beforeTurn: turnId })).restored).toEqual(['f']);
});
