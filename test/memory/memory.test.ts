import { join } from 'node:path';
import { memory } from 'turnkeep/memory';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, folder, open } from '../support/kit.js';

const save = (name, text) => call('memory_write', { name, text });

function agent(options = {}, rest = {}) {
  const plugin = memory(options);
  let script = [];
  const model = fakeModel(() => script.shift() ?? 'done');
  const harness = open({ model, plugins: [plugin], ...rest });
  /** One turn in a new session. */
  async function turn(tenant, user, ...replies) {
    script = replies;
    const result = await harness
      .tenant(tenant)
      .session(crypto.randomUUID())
      .run('go', { actor: { id: user } });
    const { prompt, results } = model.requests.at(-1);
    return { ...result, results, seen: JSON.stringify(prompt) };
  }
  return { plugin, harness, turn };
}

test('a note outlasts its session and the process', async () => {
  const path = join(folder(), 'agent.db');
  const first = agent({}, { store: sqliteStore(path) });
  await first.turn('t', 'u', save('इकाई', 'Prefers metric'));
  await first.harness.close();
  const later = await agent({}, { store: sqliteStore(path) }).turn('t', 'u', call('memory_read', { name: 'इकाई' }));
  expect(later.seen).toContain('- इकाई: Prefers metric');
  expect(later.results[0]).toMatch(/^Written on .*\nPrefers metric$/);
});

test.each([
  ['another user', 't', 'u2'],
  ['the same user id in another tenant', 't2', 'u'],
])('%s can neither see nor delete a note', async (_, tenant, user) => {
  const { turn } = agent({}, { store: sqliteStore(join(folder(), 'agent.db')) });
  await turn('t', 'u', save('n', 'PRIVATE'));
  const other = await turn(tenant, user, call('memory_read'), call('memory_read', { name: 'n' }), save('n', ''));
  expect(other.seen).not.toContain('PRIVATE');
  expect(other.results).toEqual(['There are no notes.', expect.stringContaining('no note'), 'There was no note "n".']);
  expect((await turn('t', 'u')).seen).toContain('PRIVATE');
});

test.each(['tenant', { project: 'p' }])('scope %j asks to save, and shares within one tenant', async (scope) => {
  const { harness, turn } = agent({ scope });
  const { pending } = await turn('t', 'u', save('n', 'SHARED'));
  expect(pending).toMatchObject([{ kind: 'approval', tool: 'memory_write' }]);
  const [{ id }] = (await harness.tenant('t').listSessions()).sessions;
  await (await harness.tenant('t').session(id).respond(pending[0].id, { approve: true })).result();
  expect((await turn('t', 'u2')).seen).toContain('SHARED');
  expect((await turn('t2', 'u')).seen).not.toContain('SHARED');
});

test('the host lists and deletes notes', async () => {
  const { plugin, harness, turn } = agent();
  await turn('t', 'u', save('a', 'A'), save('b', 'B'));
  await turn('t', 'u2', save('a', 'Other'));
  const tenant = harness.tenant('t');
  await plugin.delete(tenant, { user: 'u' }, 'a');
  expect(await plugin.list(tenant, { user: 'u' })).toMatchObject([{ name: 'b', text: 'B' }]);
  await plugin.delete(tenant, { user: 'u' });
  expect(await plugin.list(tenant, { user: 'u' })).toEqual([]);
  expect(await plugin.list(tenant, { user: 'u2' })).toMatchObject([{ text: 'Other' }]);
  expect(await plugin.list(harness, { user: 'u2' })).toEqual([]);
});

test("an id that is undefined by mistake never opens the tenant's notes", async () => {
  const problem = /undefined user or project/;
  expect(() => memory({ scope: { project: undefined } })).toThrow(problem);
  const { plugin, harness, turn } = agent({ scope: () => ({ user: undefined }) });
  await expect(turn('t', 'u')).rejects.toThrow(problem);
  await expect(plugin.list(harness, { user: undefined })).rejects.toThrow(problem);
  await expect(plugin.delete(harness, { user: undefined })).rejects.toThrow(problem);
});

test('the index is bounded, and the model can list the rest', async () => {
  const { turn } = agent({ indexTokens: 40 });
  await turn(
    't',
    'u',
    Array.from({ length: 20 }, (_, index) => save(`note ${index}`, 'Some lasting fact')),
  );
  const { seen, results } = await turn('t', 'u', call('memory_read'));
  expect(seen).toMatch(/There are 1\d older ones/);
  expect(results[0].split('\n')).toHaveLength(20);
});

test('a description that is cut to size keeps whole characters', async () => {
  const { turn } = agent();
  await turn('t', 'u', save('n', `a${'😀'.repeat(200)}`));
  expect((await turn('t', 'u')).seen).not.toMatch(/\\ud83d|\ufffd/);
});
