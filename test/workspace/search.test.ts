import { join } from 'node:path';
import { memoryWorkspace } from 'turnkeep/workspace';
import { describe, expect, test } from 'vitest';
import { folder } from '../support/kit.ts';
import { agent, grep, list } from './files-kit.ts';

const TREE = {
  '.gitignore': 'dist/\n*.log\n',
  '.env': 'hit',
  'dist/a.js': 'hit',
  'notes.md': 'hit',
  'src/a.log': 'hit',
  'src/a.ts': 'miss\r\nhit\r\n',
  'src/(admin)/b.ts': 'hit',
};

describe.each([
  ['on disk', folder],
  ['in memory', memoryWorkspace],
])('%s', (_, make) => {
  test.each([
    [grep('hit$'), 'notes.md:1:hit\nsrc/(admin)/b.ts:1:hit\nsrc/a.ts:2:hit'],
    [grep('(?i)HIT', { path: 'src' }), 'src/(admin)/b.ts:1:hit\nsrc/a.ts:2:hit'],
    [grep('hit', { glob: '*.md' }), 'notes.md:1:hit'],
    [grep('hit', { glob: 'src/*.{ts,log}' }), 'src/a.ts:2:hit'],
    [grep('--nothing'), expect.stringContaining('No line matches')],
    [grep('('), expect.stringMatching(/unclosed|unterminated/i)],
    [list(), '.env\n.gitignore\nnotes.md\nsrc/'],
    [list({ pattern: '*.ts' }), 'src/(admin)/b.ts\nsrc/a.ts'],
    [list({ pattern: 'src/(admin)/*' }), 'src/(admin)/b.ts'],
    [list({ path: 'notes.md' }), expect.stringContaining('read_file')],
  ])('%j', async (request, result) => {
    expect((await agent(make(TREE)).act(request)).last).toEqual(result);
  });

  test('grep reads past BOMs, and skips binary files but not text about them', async () => {
    const files = { a: '\ufeffé', b: Buffer.from('\ufeffé', 'utf16le'), c: 'é\0', d: 'é binary file matches\né' };
    expect((await agent(make(files)).act(grep('^é'))).last).toBe('a:1:é\nb:1:é\nd:1:é binary file matches\nd:2:é');
  });

  test('many hits are cut, with a note', async () => {
    expect((await agent(make({ f: 'x\n'.repeat(999) })).act(grep('x'))).last).toContain('more than these 200');
  });
});

test('a .gitignore above the repository hides nothing', async () => {
  const home = folder({
    '.gitignore': '*\n',
    'project/.git/HEAD': '',
    'project/.gitignore': 'b',
    'project/a': 'hit',
    'project/b': 'hit',
  });
  expect((await agent(join(home, 'project')).act(grep('hit'))).last).toBe('a:1:hit');
});

test('a rule that denies reading hides names and content', async () => {
  const { act } = agent(folder(TREE), { permissions: { deny: ['read_file(src/**)'] } });
  const { results } = await act([grep('hit'), list({ pattern: '*.{ts,md}' }), grep('hit', { path: 'src/a.ts' })]);
  expect(results).toEqual(['notes.md:1:hit', 'notes.md', expect.not.stringContaining(':hit')]);
});

test('a rule that asks hides content until that path is approved', async () => {
  const asked = [];
  const onApproval = ({ input }) => (asked.push(input.path), { approve: true });
  const { act } = agent(folder({ ...TREE, 'src/.env': 'hit' }), {
    permissions: { ask: ['read_file(src)'] },
    onApproval,
  });
  const { results } = await act(grep('hit'), grep('hit', { path: 'src' }), grep('hit', { path: '.env' }));
  expect(results).toEqual(['notes.md:1:hit', 'src/(admin)/b.ts:1:hit\nsrc/a.ts:2:hit', '.env:1:hit']);
  expect(asked).toEqual(['src', '.env']);
});
