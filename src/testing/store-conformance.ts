import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createHarness, defineTool, type Awaitable, type Commit, type SessionKey, type SessionStore } from 'turnkeep';
import { fakeModel } from './fake-model.js';

/** A runner's `test` or `it`. */
export type TestFunction = (name: string, run: () => Promise<void>) => unknown;

/**
 * Checks a `SessionStore`. With a runner's `test`, it registers one test for each rule. Without, it runs them all and
 * rejects at the first that fails. Each check uses names of its own, so the stores may share a database.
 */
export async function storeConformance(createStore: () => Awaitable<SessionStore>, test?: TestFunction): Promise<void> {
  for (const [name, check] of Object.entries(CHECKS)) {
    const run = async () => {
      const store = await createStore();
      await check(store, { harness: randomUUID(), tenant: 't', id: 's' }).finally(() => store.close());
    };
    if (test) test(`a store ${name}`, run);
    else
      await run().catch((cause: unknown) =>
        Promise.reject(new Error(`It doesn't hold that a store ${name}.`, { cause })),
      );
  }
}

const commit = (after: number, data: string[], rest?: Partial<Commit>): Commit => ({
  uid: 'u',
  after,
  entries: data.map((text) => ({ data: text })),
  child: false,
  sync: false,
  ...rest,
});

const AWKWARD = JSON.stringify({ text: 'nul \0, half \ud83d, 中文 😀, \' " \\ % _ $1 ?' });

const CHECKS: Record<string, (store: SessionStore, key: SessionKey) => Promise<void>> = {
  async 'gives entries back whole, in order and in pages'(store, key) {
    const entries = ['1', AWKWARD, JSON.stringify('x'.repeat(2_000_000))];
    assert.equal(await store.read(key, 0, 10), undefined);
    assert.ok(await store.append(key, commit(0, entries.slice(0, 2), { sync: true })));
    assert.ok(await store.append(key, commit(2, entries.slice(2))));
    assert.deepEqual((await store.read(key, 0, 10))?.entries, entries);
    assert.deepEqual((await store.read(key, 1, 1))?.entries, [AWKWARD]);
    const { record, entries: none } = (await store.read(key, 3, 10))!;
    const { createdAt, updatedAt, ...rest } = record;
    assert.deepEqual([rest, none], [{ ...key, uid: 'u', head: 3, status: 'idle', child: false, leaseMs: 0 }, []]);
    assert.ok(createdAt <= updatedAt && Math.abs(Date.now() - createdAt) < 600_000);
  },

  async 'appends only on the head and uid that the writer saw'(store, key) {
    assert.equal(await store.append(key, commit(1, ['0'])), false);
    assert.ok(await store.append(key, commit(0, ['1'])));
    for (const stale of [commit(0, ['2']), commit(2, ['2']), commit(1, ['2'], { uid: 'other', status: 'active' })])
      assert.equal(await store.append(key, stale), false);
    const { record, entries } = (await store.read(key, 0, 10))!;
    assert.deepEqual([entries, record.status], [['1'], 'idle']);
  },

  async 'lets one of several concurrent writers win'(store, key) {
    for (const after of [0, 2]) {
      const won = await Promise.all(
        ['1', '2', '3', '4', '5'].map((data) => store.append(key, commit(after, [data, data]))),
      );
      assert.equal(won.filter(Boolean).length, 1);
      assert.deepEqual((await store.read(key, after, 10))?.entries, Array(2).fill(String(won.indexOf(true) + 1)));
    }
  },

  async 'finds an entry by its key'(store, key) {
    await store.append(key, commit(0, [], { entries: [{ data: '1' }, { data: '2', key: 'a:中' }] }));
    assert.deepEqual(await store.find(key, 'a:中'), { seq: 2, data: '2' });
    assert.equal(await store.find(key, 'A:中'), undefined);
  },

  async 'keeps, renews and ends a lease'(store, key) {
    const state = async () => (await store.read(key, 0, 0))!.record;
    await store.append(key, commit(0, ['1'], { status: 'active', leaseMs: 1 }));
    await sleep(20);
    assert.equal((await state()).leaseMs, 0);
    await store.renew([key, { ...key, id: 'missing' }], 60_000);
    await store.append(key, commit(1, ['2']));
    await store.append(key, commit(2, ['3'], { status: 'active' }));
    assert.ok((await state()).leaseMs > 30_000 && (await state()).status === 'active');
    await store.append(key, commit(3, ['4'], { status: 'waiting', leaseMs: 0 }));
    await store.renew([key], 60_000);
    assert.deepEqual([(await state()).leaseMs, (await state()).status], [0, 'waiting']);
  },

  async 'keeps harnesses, tenants and sessions apart'(store, key) {
    await store.append(key, commit(0, [], { entries: [{ data: '1', key: 'k' }] }));
    await store.setValue(key, 'v', '1');
    for (const other of [{ harness: `${key.harness}2` }, { tenant: '' }, { tenant: 'T' }, { id: 's ' }].map(
      (change) => ({ ...key, ...change }),
    )) {
      const seen = [
        await store.read(other, 0, 1),
        await store.find(other, 'k'),
        await store.getValue(other, 'v'),
        await store.listValues(other, ''),
      ];
      assert.deepEqual(seen, [undefined, undefined, undefined, []]);
      await store.delete(other);
    }
    assert.deepEqual([(await store.read(key, 0, 1))?.entries, await store.getValue(key, 'v')], [['1'], '1']);
  },

  async 'lists sessions newest first, by filter and in pages'(store, { harness, tenant }) {
    for (const id of 'abcd')
      await store.append(
        { harness, tenant, id },
        commit(0, ['1'], {
          child: id === 'b',
          owner: id === 'a' ? 'ann' : undefined,
          status: id === 'c' ? 'active' : undefined,
        }),
      );
    await store.append({ harness, tenant: '', id: 'e' }, commit(0, ['1'], { status: 'active' }));
    const ids = async (query: object) =>
      (await store.list({ harness, limit: 10, ...query })).records.map(({ id }) => id).join('');
    const filters = [
      {},
      { tenant },
      { tenant: '' },
      { status: 'active' },
      { tenant, child: false },
      { updatedBefore: 1 },
      { owner: 'ann' },
    ];
    assert.deepEqual(await Promise.all(filters.map(ids)), ['edcba', 'dcba', 'e', 'ec', 'dca', '', 'a']);
    const { cursor } = await store.list({ harness, tenant, limit: 2 });
    assert.equal(await ids({ tenant, limit: 2, cursor }), 'ba');
    assert.equal((await store.list({ harness, tenant, limit: 2, cursor })).cursor, undefined);
  },

  async 'keeps values, and lists them by a literal prefix'(store, key) {
    for (const name of ['a%1', 'a%2', 'ab', 'A%3']) await store.setValue(key, name, 'old');
    await store.setValue(key, 'a%1', AWKWARD);
    await store.setValue(key, 'a%2', undefined);
    assert.deepEqual(
      [await store.getValue(key, 'a%1'), await store.getValue(key, 'a%2'), await store.listValues(key, 'a%')],
      [AWKWARD, undefined, ['a%1']],
    );
  },

  async 'deletes all of a session, whose id can then be used again'(store, key) {
    await store.append(key, commit(0, [], { entries: [{ data: '1', key: 'k' }] }));
    await store.setValue(key, 'v', '1');
    await store.delete(key);
    assert.equal(await store.append(key, commit(1, ['2'])), false);
    assert.ok(await store.append(key, commit(0, ['3'], { uid: 'new' })));
    assert.deepEqual(
      [(await store.read(key, 0, 9))?.entries, await store.find(key, 'k'), await store.getValue(key, 'v')],
      [['3'], undefined, undefined],
    );
  },

  async 'carries a turn through an approval and a restart'(store, { harness: name }) {
    let runs = 0;
    const pay = defineTool({ description: 'Pays.', inputSchema: { type: 'object' }, execute: () => ++runs });
    const model = fakeModel([{ call: 'pay' }, 'Paid.']);
    const first = createHarness({ name, model, store, tools: { pay } });
    const { pending } = await first.session('s').run('Pay.', { id: 'm1' });
    await first.close();
    const second = createHarness({ name, model, store, tools: { pay } });
    await second.session('s').respond(pending[0]!.id, { approve: true });
    const { text } = await second
      .session('s')
      .run('Pay.', { id: 'm1' })
      .finally(() => second.close());
    assert.deepEqual([text, runs], ['Paid.', 1]);
  },
};
