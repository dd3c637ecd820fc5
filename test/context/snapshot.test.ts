import { memoryStore } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, spy } from '../support/kit.ts';
import { filler, setUp } from './context-kit.ts';

/** A compacted session that waits for an approval, and every snapshot that it wrote. */
async function longSession() {
  const [disk, snapshots] = [memoryStore(), []];
  const store = {
    ...disk,
    setValue: (key, name, value) => (name === 'snapshot' && snapshots.push(value), disk.setValue(key, name, value)),
  };
  const tools = { work: spy('read', () => filler(200)).tool, send: spy('write').tool };
  const script = ({ index }) =>
    index === 250 ? call('send') : index % 50 === 49 ? 'done' : call('work', { index, text: filler(100) });
  const { session, harness, options } = setUp(script, { store, tools });
  for (const id of ['ann', 'bo', 'ann', 'bo', 'ann']) await session.run('Go on.', { actor: { id } });
  await session.run('Send the parcel.');
  const live = await session.view();
  await harness.close();

  /** Opens a copy of the log with this snapshot, and goes on with the turn. */
  async function reopen(snapshot) {
    const [key, copy] = [(await disk.list({ harness: '', limit: 1 })).records[0], memoryStore()];
    const { entries } = await disk.read(key, 0, Infinity);
    await copy.append(key, {
      uid: key.uid,
      after: 0,
      entries: entries.map((data) => ({ data })),
      child: false,
      sync: false,
    });
    await copy.setValue(key, 'snapshot', snapshot);
    let entriesRead = 0;
    const read = async (...args) => {
      const page = await copy.read(...args);
      entriesRead += page.entries.length;
      return page;
    };
    const model = fakeModel(['sent']);
    const reopened = open({ ...options, model, store: { ...copy, read } }).session('s');
    const view = await reopened.view();
    const share = entriesRead / entries.length;
    await (await reopened.respond(view.pending[0].id, { approve: true })).result();
    return { share, state: { view, prompt: model.requests[0].prompt, tools: model.requests[0].tools } };
  }
  return { live, snapshots, reopen };
}

test('a session opens the same from its log and from any of its snapshots, the last of which saves most reads', async () => {
  const { live, snapshots, reopen } = await longSession();
  const folded = await reopen(undefined);
  expect(folded.state.view).toEqual(live);
  expect(snapshots.length).toBeGreaterThan(1);
  for (const snapshot of snapshots) expect((await reopen(snapshot)).state).toEqual(folded.state);
  expect((await reopen(snapshots.at(-1))).share).toBeLessThan(0.5);
});

test("a snapshot that is cut short, of another version, or another session's is ignored", async () => {
  const [{ snapshots, reopen }, other] = [await longSession(), await longSession()];
  const last = snapshots.at(-1);
  const { state } = await reopen(undefined);
  for (const bad of ['', last.slice(0, last.length / 2), last.replace(/\d+/, '0'), other.snapshots.at(-1)])
    expect((await reopen(bad)).state).toEqual(state);
});
