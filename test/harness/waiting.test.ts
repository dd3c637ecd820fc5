import { definePlugin } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { expect, test, vi } from 'vitest';
import { gate } from '../agents/cast.ts';
import { serve, connect, listen } from '../http/kit.js';
import { call, open } from '../support/kit.js';
import { soon } from '../support/sessions.js';

function held(options) {
  const reading = gate();
  const harness = open({ model: fakeModel([call('tool'), 'done']), tools: { tool: reading.tool }, ...options });
  return { ...reading, harness, session: harness.session('s') };
}

test.each(['local', 'remote'])('a signal ends a %s wait for a result, and the turn goes on', async (where) => {
  const { harness, entered, open: finish } = held();
  const onError = vi.fn();
  const { url } = await listen(serve(harness, { onError }).handler);
  const session = (where === 'local' ? harness : connect({ url, headers: { 'x-user': 'ann' } })).session('s');
  const { commandId } = await session.submit('go');
  await entered;
  await expect(session.result(commandId, { signal: AbortSignal.timeout(50) })).rejects.toHaveProperty(
    'name',
    'TimeoutError',
  );
  await expect(session.result(commandId, { signal: AbortSignal.abort('gone') })).rejects.toBe('gone');
  finish();
  expect(await session.result(commandId)).toMatchObject({ status: 'completed', text: 'done' });
  expect(onError).not.toHaveBeenCalled();
});

test('a read that is cancelled under way is reported as stopped', async () => {
  const { session, entered } = held();
  await session.submit('go');
  await entered;
  await session.cancel();
  expect(JSON.stringify(await session.messages())).toContain('stopped while it ran');
});

test("the hooks after a turn use its options, and don't repeat its warnings", async () => {
  const [instructions, afterTurn, warned] = [vi.fn(() => 'Be brief.'), vi.fn(), vi.fn()];
  const plugins = [definePlugin({ name: 'p', hooks: { afterTurn } })];
  const { session, open: finish } = held({ instructions, plugins, permissions: { deny: ['missing'] } });
  session.on('warning', warned);
  finish();
  await session.run('go');
  await soon(() => expect(afterTurn).toHaveBeenCalledOnce());
  expect(instructions).toHaveBeenCalledOnce();
  expect(warned).toHaveBeenCalledOnce();
});
