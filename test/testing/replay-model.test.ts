import { subagents } from 'turnkeep/agents';
import { exportJsonLines, metricsOf, timelineOf } from 'turnkeep/metrics';
import { fakeModel, providerError, replayModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';

const agent = (price = '5 EUR', rest = {}) => ({
  instructions: 'Sell.',
  tools: { price: spy('read', () => price).tool },
  ...rest,
});
const record = () => play(agent(), providerError(529, 'Busy'), [{ reasoning: 'Hm.' }, call('price')], 'Five euros.');

async function rerun(model, options) {
  const session = open({ model, ...options }).session('again');
  for (const input of model.inputs) await session.run(input);
  model.assertDone();
  return session;
}

test('an unchanged agent repeats its session, from the store or from an export', async () => {
  const { session } = await record();
  await session.run('And again?');
  const exported = (await Array.fromAsync(exportJsonLines(session))).join('');
  for (const recording of [session, exported]) {
    const again = await rerun(await replayModel(recording), agent());
    expect(await again.messages()).toEqual(await session.messages());
    expect((await again.view()).usage).toEqual((await session.view()).usage);
  }
});

test.each([
  ['results', agent('6 EUR'), /step 2 of session "s".*\nThe results differ.\n.*"5 EUR"\n.*"6 EUR"/],
  ['instructions', agent(undefined, { instructions: 'Buy.' }), /step 1 .*\nThe instructions differ/],
  ['tools', { ...agent(), tools: { ...agent().tools, more: spy('read').tool } }, /"price"\n.*"more, price"/],
  ['inputs', agent(undefined, { hooks: { onInput: () => ({ input: 'stop' }) } }), /"go"\n.*"stop"/],
])('changed %s fail the turn and the assertion, unless ignored', async (part, options, message) => {
  const { session } = await record();
  const model = await replayModel(session);
  await expect(rerun(model, options)).rejects.toThrow(message);
  expect(() => model.assertDone()).toThrow(message);
  await rerun(await replayModel(session, { ignore: [part] }), options);
});

test('normalize blanks out what varies', async () => {
  const model = await replayModel((await record()).session, { normalize: (text) => text.replace(/\d+/, 'N') });
  await expect(rerun(model, agent('6 EUR'))).resolves.toBeDefined();
});

test('a run that is shorter or longer than the recording fails', async () => {
  const model = await replayModel((await record()).session);
  expect(() => model.assertDone()).toThrow('after 0 of the 2 steps');
  await expect((await rerun(model, agent())).run('More.')).rejects.toThrow('past the end');
});

test('children replay beside their root', async () => {
  const options = () => ({ plugins: [subagents()] });
  const tasks = ['a', 'b'].map((task) => call('run_agent', { role: 'general', task }));
  const { session, harness } = await play(options(), tasks, 'One.', 'Two.');
  const children = (await timelineOf(session)).children.map((id) => harness.session(id));
  const again = await rerun(await replayModel([session, ...children]), options());
  expect(await metricsOf(again)).toMatchObject({ steps: 4 });
});

test('rewound turns are left out, and a failed turn fails again', async () => {
  const session = open({ model: fakeModel(['A.', 'B.', providerError(401, 'Bad key')]) }).session('s');
  for (const id of ['a', 'b']) await session.run(id, { id });
  await session.rewind({ beforeTurn: 'b' });
  await session.run('c').catch(() => {});
  const model = await replayModel(session);
  expect(model.inputs).toEqual(['a', 'c']);
  await expect(rerun(model, {})).rejects.toThrow('Bad key');
  model.assertDone();
});

test('a session that was summarised replays', async () => {
  const options = { instructions: 'Talk.', contextStrategy: { window: 4000 } };
  const model = fakeModel(({ instructions }) => (instructions === 'Talk.' ? 'Many words. '.repeat(250) : 'In short.'));
  const session = open({ model, ...options }).session('s');
  for (let turn = 0; turn < 7; turn++) await session.run(`Turn ${turn}`);
  const again = await rerun(await replayModel(session), options);
  expect((await metricsOf(again)).compactions.summaries).toBeGreaterThan(0);
});

test('a path or an unknown session is refused', async () => {
  await expect(replayModel('run.jsonl')).rejects.toMatchObject({ code: 'invalid_input' });
  await expect(replayModel(open({ model: fakeModel([]) }).session('no'))).rejects.toMatchObject({ code: 'not_found' });
});

test('an export may have a BOM and CRLF, and one that lacks an entry is refused by name', async () => {
  const session = open({ model: fakeModel(['Hello.']) }).session('s');
  await session.run('Hi');
  const lines = await Array.fromAsync(exportJsonLines(session));
  expect((await replayModel(`\ufeff${lines.join('').replaceAll('\n', '\r\n')}`)).inputs).toEqual(['Hi']);
  const damaged = lines.filter((line) => !line.includes('input.accepted')).join('');
  await expect(replayModel(damaged)).rejects.toThrow('session "s" has entries that are missing or changed');
});
