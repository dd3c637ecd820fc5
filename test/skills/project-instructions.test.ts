import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { projectInstructions } from 'turnkeep/skills';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { expect, test } from 'vitest';
import { call, folder, open } from '../support/kit.js';

async function read(options, ...paths) {
  const model = fakeModel([...paths.map((path) => call('read_file', { path })), 'done']);
  const harness = open({ model, plugins: [workspace({ root: options.root }), projectInstructions(options)] });
  const warnings = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  await harness.session('s').run('go');
  const { instructions, inputs } = model.requests.at(-1);
  return { instructions, notes: inputs.join('\n'), warnings };
}

test("the root's files are instructions, and a subfolder's come once, when it is touched", async () => {
  const root = folder({
    'AGENTS.md': '\ufeffRoot rule\r\nSecond line\r\n',
    'CLAUDE.md': '@AGENTS.md\n',
    'a/CLAUDE.md': 'Outer rule',
    'a/b/AGENTS.md': 'Inner rule',
    'a/b/x.ts': 'x',
    'c/AGENTS.md': 'Other rule',
  });
  const { instructions, notes } = await read({ root }, 'a/b/x.ts', 'a/b/x.ts');
  expect(instructions).toContain('AGENTS.md:\nRoot rule\nSecond line');
  expect(instructions).not.toContain('CLAUDE.md');
  expect(notes.match(/\w+ rule/g)).toEqual(['Outer rule', 'Inner rule']);
});

test('absolute paths count, also when the root is a link', async () => {
  const root = join(folder(), 'link');
  symlinkSync(folder({ 'a/AGENTS.md': 'Inner rule', 'a/x.ts': 'x' }), root);
  expect((await read({ root }, join(root, 'a/x.ts'))).notes).toContain('Inner rule');
});

test('large outer files never crowd out the nearest, and the cut is visible', async () => {
  const large = 'A long rule.\n'.repeat(5000);
  const root = folder({ 'AGENTS.md': large, 'a/AGENTS.md': large, 'a/b/AGENTS.md': 'Nearest rule', 'a/b/x.ts': 'x' });
  const { instructions, notes } = await read({ root, maxTokens: 300 }, 'a/b/x.ts');
  expect(instructions).toMatch(/left out.*Read AGENTS.md/);
  expect(notes).toMatch(/left out.*Read a\/AGENTS.md[^]*Nearest rule/);
  expect(notes.length).toBeLessThan(2500);
});

test('a link out of the project is reported and not read', async () => {
  const root = folder({ 'CLAUDE.md': 'Root rule' });
  symlinkSync(join(folder({ 'private.md': 'Private words' }), 'private.md'), join(root, 'AGENTS.md'));
  const { instructions, warnings } = await read({ root });
  expect(instructions).toContain('Root rule');
  expect(instructions).not.toContain('Private words');
  expect(warnings).toEqual([expect.stringContaining('AGENTS.md was not loaded')]);
});

test('the date and the state of git are notes', async () => {
  const root = folder({ 'new.ts': 'x' });
  execFileSync('git', ['init', '-q', '-b', 'trunk'], { cwd: root });
  const { instructions, notes } = await read({ root });
  expect(notes).toMatch(/date: \d{4}-\d\d-\d\d[^]*trunk[^]*\?\? new\.ts/);
  expect(instructions).not.toContain('trunk');
});

test('a root that is no folder throws at once', () => {
  expect(() => projectInstructions({ root: join(folder(), 'absent') })).toThrow(/absent" is not a folder/);
});
