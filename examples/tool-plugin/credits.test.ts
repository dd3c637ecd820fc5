import { crashTest, fakeModel, testTool } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { credits } from './credits.ts';

const gift = { customer: 'c-1', cents: 500 };

test('reading a balance needs no approval', async () => {
  const result = await testTool(credits(new Map([['c-1', 200]])), { customer: 'c-1' }, { tool: 'get_balance' });
  expect(result).toMatchObject({ status: 'ok', output: { cents: 200 }, asked: [] });
});

test('giving credit asks first', async () => {
  const result = await testTool(credits(new Map()), gift, { tool: 'give_credit' });
  expect(result).toMatchObject({ status: 'ok', output: { cents: 500 }, asked: [{ kind: 'approval', input: gift }] });
});

test('a declined credit changes nothing', async () => {
  const balances = new Map<string, number>();
  const { status } = await testTool(credits(balances), gift, { tool: 'give_credit', answers: [{ approve: false }] });
  expect(status).toBe('denied');
  expect(balances.size).toBe(0);
});

test('a rule can allow some customers', async () => {
  const permissions = { allow: ['give_credit(c-*)'] };
  const result = await testTool(credits(new Map()), gift, { tool: 'give_credit', permissions });
  expect(result).toMatchObject({ status: 'ok', asked: [] });
});

test('the model is told what to do about bad input and about the cap', async () => {
  const give = (cents: number) => testTool(credits(new Map()), { ...gift, cents }, { tool: 'give_credit' });
  expect(await give(-1)).toMatchObject({ status: 'error', modelText: expect.stringContaining('cents') });
  expect(await give(9000)).toMatchObject({ status: 'denied', modelText: expect.stringContaining('Offer a refund') });
});

test('no crash gives the credit twice', async () => {
  // It rejects if a call of a tool that writes runs more often after a crash than with none.
  const { effects } = await crashTest({
    options: () => ({
      model: fakeModel(({ step }) => (step === 0 ? { call: 'give_credit', input: gift } : 'Done.')),
      plugins: [credits(new Map())],
      permissions: { allow: ['give_credit'] },
    }),
    run: (harness) => harness.session('ticket').run('The parcel was late.', { id: 'message-1' }),
  });
  expect(effects).toEqual({ [`give_credit(${JSON.stringify(gift)})`]: 1 });
});
