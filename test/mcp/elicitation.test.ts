import { join } from 'node:path';
import { sqliteStore } from 'turnkeep/sqlite';
import { expect, test } from 'vitest';
import { folder } from '../support/kit.js';
import { everything, logFile, odd, rig, until } from './kit.js';

const pendingOf = (session) =>
  until(async () => {
    const { pending } = await session.view();
    expect(pending).toHaveLength(1);
    return pending[0];
  });

test('a question is answered with respond, and asked again if the answer does not fit', async () => {
  const { run, harness } = rig({ s: odd() });
  const { status, pending } = await run('s__ask');
  expect([status, pending[0]]).toMatchObject([
    'waiting',
    { kind: 'question', input: { server: 's', message: 'Name?' } },
  ]);
  const session = harness.session('s');
  const again = await (await session.respond(pending[0].id, { value: { name: 1 } })).result();
  expect(again.pending[0].reason).toMatch(/doesn't fit.*name/s);
  const { text } = await (await session.respond(again.pending[0].id, { value: { name: 'x' } })).result();
  expect(JSON.parse(text)).toEqual({ action: 'accept', content: { name: 'x' } });
});

test("onApproval answers or declines the reference server's form", async () => {
  const answers = [{ value: { name: 'given-name' } }, { approve: false }];
  const { use } = rig({ s: everything }, { onApproval: () => answers.shift() });
  expect(await use('s__trigger-elicitation-request')).toContain('given-name');
  expect(await use('s__trigger-elicitation-request')).toContain('decline');
});

test('a cancel withdraws the question', async () => {
  const { run, use, harness, statuses } = rig({ s: odd() });
  await run('s__ask');
  await harness.session('s').cancel();
  expect((await harness.session('s').view()).pending).toEqual([]);
  await use('s__pid');
  expect(statuses).toEqual(['unknown', 'ok']);
});

test('a server that dies takes its question with it', async () => {
  const { run, use, harness } = rig({ s: odd() });
  await run('s__ask');
  await use('s__die', {}, { id: 'other' });
  await until(async () => expect(await harness.session('s').view()).toMatchObject({ status: 'idle', pending: [] }));
});

test('a restart ends the question, and does not repeat the call', async () => {
  const path = join(folder(), 'agent.db');
  const before = rig({ s: odd() }, { store: sqliteStore(path) });
  await before.run('s__ask');
  await before.harness.close();
  const { harness, statuses } = rig({ s: odd() }, { store: sqliteStore(path) });
  const [receipt] = await harness.recover();
  expect(await receipt.result()).toMatchObject({ status: 'completed', pending: [] });
  expect(statuses).toEqual(['unknown']);
});

test("a question that could be someone else's reaches nobody", async () => {
  const { LOG, lines } = logFile();
  const { run, use, harness, warnings } = rig({ s: odd({ LOG }) });
  const hanging = run('s__hang', {}, { id: 'a' });
  await until(() => expect(lines()).toContain('hanging'));
  expect(await use('s__ask', {}, { id: 'b' })).toBe('{"action":"cancel"}');
  expect((await harness.session('a').view()).pending).toEqual([]);
  expect(warnings[0]).toContain('share: "session"');

  // The server may still be working on a cancelled call, until the connection is replaced.
  await harness.session('a').cancel();
  await hanging;
  expect(await use('s__ask', {}, { id: 'b' })).toBe('{"action":"cancel"}');
  expect((await run('s__ask', {}, { id: 'b' })).status).toBe('waiting');
});

test('with a connection for each session, two people are asked at once', async () => {
  const { run, harness } = rig({ s: odd({}, { share: 'session' }) });
  await Promise.all(['a', 'b'].map((id) => run('s__ask', { message: id }, { id })));
  for (const id of ['a', 'b']) expect((await pendingOf(harness.session(id))).input.message).toBe(id);
});
