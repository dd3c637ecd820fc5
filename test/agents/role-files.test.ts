import { loadRoles, subagents } from 'turnkeep/agents';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { expect, test } from 'vitest';
import { call, folder, open } from '../support/kit.ts';
import { cast, delegate } from './cast.ts';

const role = (fields) => `---\ndescription: Reviews: code\n${fields}\n---\nBe blunt.\n`;

async function load(files) {
  const warnings = [];
  return { roles: await loadRoles(folder(files), { warn: (message) => warnings.push(message) }), warnings };
}

test('a file sets instructions, model, tools and rules', async () => {
  const small = fakeModel([call('read_file', { path: '.secret' }), 'fine']);
  const dir = folder({ 'critic.md': role('model: small\ntools: Read, grep\ndeny: read_file(.secret)') });
  const plugins = [
    workspace({ root: folder({ '.secret': 'hunter2' }) }),
    subagents({ dirs: [dir], models: { small } }),
  ];
  await open({ model: cast({ go: [delegate('look', 'critic')] }), plugins })
    .session('s')
    .run('go');
  const { instructions, toolNames, results } = small.requests[1];
  expect(instructions).toContain('Be blunt.');
  expect(toolNames.toSorted()).toEqual(['grep', 'read_file']);
  expect(results[0]).toMatch(/denied/i);
});

test.each([
  'tools: Read, Grep',
  'tools: [Read, Grep]',
  'Tools:\r\n  - read_file\r\n  - grep',
  'tools: Read; Grep',
  'tools: Read, Grep # no shell',
])('reads %j', async (fields) => {
  expect((await load({ 'a.md': role(fields) })).roles.a).toMatchObject({
    description: 'Reviews: code',
    tools: ['read_file', 'grep'],
  });
});

test('a tool that is listed with a pattern asks for any other use', async () => {
  const { roles } = await load({ 'a.md': role('tools: Bash(git diff:*)') });
  expect(roles.a).toMatchObject({
    tools: ['run_shell'],
    permissions: { mode: 'ask', allow: ['run_shell(git diff *)'] },
  });
});

test.each([
  ['No front matter.', 'description'],
  [role('mode: readonly'), 'mode'],
  [role('deny: run_shell(rm *'), 'run_shell(rm'],
])('a broken file is reported, and the rest load: %#', async (text, cause) => {
  const { roles, warnings } = await load({ 'bad.md': text, 'good.md': role(''), 'README.md': 'Roles.' });
  expect(Object.keys(roles)).toEqual(['good']);
  expect(warnings).toEqual([expect.stringContaining(cause)]);
});
