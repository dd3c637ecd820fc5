import { createPermissionPolicy, matchesWildcard } from 'turnkeep';
import { fakeModel, testTool } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, open, play, spy } from '../support/kit.js';

const targets = ({ on }) => on;

async function verdict(permissions, on = [], traits = {}) {
  const { tool } = spy('write', undefined, { targets, ...traits });
  const { status, asked } = await testTool(tool, { on }, { tool: 'refund', permissions });
  return asked.length ? 'ask' : { ok: 'allow', denied: 'deny' }[status];
}

test.each([
  [{ effect: 'read' }, 'allow allow allow allow'],
  [{ effect: 'read', permission: 'ask' }, 'ask ask ask allow'],
  [{ effect: 'idempotent' }, 'ask ask deny allow'],
  [{ effect: undefined }, 'ask ask deny allow'],
  [{ effect: () => 'unheard of' }, 'ask ask deny allow'],
  [{ permission: 'edit' }, 'ask allow deny allow'],
  [{ internal: true }, 'allow allow allow allow'],
])('in ask, edit, plan and trust mode, %j gets: %s', async (traits, expected) => {
  const verdicts = await Promise.all(['ask', 'edit', 'plan', 'trust'].map((mode) => verdict({ mode }, [], traits)));
  expect(verdicts.join(' ')).toBe(expected);
});

test.each([
  [{ mode: 'trust', allow: ['refund'], ask: ['refund'], deny: ['ref*'] }, [], 'deny'],
  [{ mode: 'plan', allow: ['refund'], ask: ['refund'] }, [], 'deny'],
  [{ mode: 'trust', allow: ['refund'], ask: ['refund'] }, [], 'ask'],
  [{ allow: ['refund'] }, [], 'allow'],
  [{ allow: ['refund(*)'] }, [], 'ask'],
  [{ allow: ['refund(eu-*)'] }, ['eu-1', 'eu-2'], 'allow'],
  [{ allow: ['refund(eu-*)'] }, ['eu-1', 'us-1'], 'ask'],
  [{ allow: ['refund(eu-*)', 'refund(us-*)'] }, ['eu-1', 'us-1'], 'allow'],
  [{ mode: 'trust', deny: ['refund(us-*)'] }, ['eu-1', 'us-1'], 'deny'],
  [{ mode: 'trust', ask: ['refund(us-*)'] }, ['eu-1', 'us-1'], 'ask'],
  [{ mode: 'trust', deny: ['refund(us-*)'] }, ['eu-1'], 'allow'],
  [{ allow: ['refund(*)'] }, [{ value: 'x', opaque: true }], 'ask'],
  [{ mode: 'trust', deny: ['refund(us-*)'] }, [{ value: 'x', opaque: true }], 'ask'],
  [{ mode: 'trust' }, [{ value: 'x', caution: 'Large' }], 'ask'],
  [
    { allow: ['refund(x)'] },
    [
      { value: 'x', caution: 'Large' },
      { value: 'y', harmless: true },
    ],
    'allow',
  ],
  [{ decide: () => Promise.reject(new Error('Down')) }, [], 'deny'],
  [{ decide: () => true }, [], 'deny'],
])('%j on %j: %s', async (rules, on, expected) => {
  expect(await verdict(rules, on)).toBe(expected);
});

test.each([
  ['npm test *', 'npm test', true],
  ['npm test *', 'npm test -- a/b', true],
  ['npm test *', 'npm tests', false],
  ['a*a', 'a', false],
  ['a.c', 'abc', false],
  ['a*c', 'a\nc', true],
])('the pattern %j on %j is %s', (pattern, text, expected) => {
  expect(matchesWildcard(pattern, text)).toBe(expected);
});

test.each(['', 'refund(', 'refund()', 'two words'])('the rule %j is refused', (rule) => {
  expect(() => createPermissionPolicy({ deny: [rule] })).toThrow(expect.objectContaining({ code: 'invalid_options' }));
});

test('a pattern on a tool without targets is refused', () =>
  expect(play({ tools: { pay: spy().tool }, permissions: { deny: ['pay(x)'] } })).rejects.toMatchObject({
    code: 'invalid_options',
  }));

test('a deny rule that names no tool is reported', async () => {
  const options = { model: fakeModel(['done']), tools: { refund: spy().tool }, permissions: { deny: ['refnud'] } };
  const session = open(options).session('s');
  const warnings = [];
  session.on('warning', ({ message }) => warnings.push(message));
  await session.run('go');
  expect(warnings).toEqual([expect.stringContaining('Did you mean refund?')]);
});

test('a denial gives the model its rule and hint, and is in the log', async () => {
  const permissions = { deny: [{ match: 'pay', hint: 'Open a ticket.' }] };
  const { results, session } = await play({ tools: { pay: spy().tool }, permissions }, call('pay'));
  expect(results[0]).toMatch(/rule pay.*Open a ticket/);
  const entries = await Array.fromAsync(session.entries());
  expect(entries.find(({ type }) => type === 'call.ended').review).toMatchObject({ verdict: 'deny', rule: 'pay' });
});
