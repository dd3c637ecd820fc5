import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { skills } from 'turnkeep/skills';
import { fakeModel, testTool } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, folder, open } from '../support/kit.js';

const skill = (name, description = `About ${name}`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\nBody of ${name}.\n`;

async function start(options, ...replies) {
  const model = fakeModel([...replies, 'done']);
  const harness = open({ model, plugins: [skills(options)] });
  const warnings = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  await harness.session('s').run('go');
  const { instructions, results, toolNames } = model.requests.at(-1);
  return { instructions, results, toolNames, warnings };
}

const typed = skill('report', 'Use for: reports on issue #4, café');
test.each([
  ['a colon and a # in its description', typed],
  ['a BOM', `\ufeff${typed}`],
  ['CRLF', typed.replaceAll('\n', '\r\n')],
  ['UTF-16', Buffer.from(`\ufeff${typed}`, 'utf16le')],
  ['blank lines first', `\n\n${typed}`],
  ['quotes', typed.replace(/^(name|description): (.*)/gm, '$1: "$2"')],
  ['a folded description', skill('report', '>-\n  Use for: reports\n  on issue #4, café')],
  ['a comment after its name', typed.replace('name: report', 'name: report # keep short')],
])('a SKILL.md with %s loads', async (_, text) => {
  const seen = await start({ dirs: [folder({ 'x/SKILL.md': text })] }, call('load_skill', { name: 'report' }));
  expect(seen.instructions).toMatch(/\n- report: Use for: reports on issue #4, café$/);
  expect(seen).toMatchObject({ results: ['Body of report.'], warnings: [] });
});

test('broken skills are reported by path, and the rest load', async () => {
  const dir = folder({
    'good/SKILL.md': skill('good'),
    'open/SKILL.md': '---\nname: open\n',
    'bare/SKILL.md': 'No front matter.',
    'binary/SKILL.md': Buffer.from([1, 0, 2]),
  });
  const { instructions, warnings } = await start({ dirs: [dir, join(dir, 'absent')] });
  expect(instructions).toMatch(/first\.\n- good: About good$/);
  for (const problem of [/open.SKILL.md.*closing/, /bare.SKILL.md.*description/, /binary.*not a text/, /absent/])
    expect(warnings).toContainEqual(expect.stringMatching(problem));
});

test('links are followed, and broken or circular ones harm nothing', async () => {
  const dir = folder();
  symlinkSync(folder({ 'SKILL.md': skill('linked') }), join(dir, 'linked'));
  symlinkSync(join(dir, 'gone'), join(dir, 'broken'));
  symlinkSync(dir, join(dir, 'loop'));
  const { instructions, warnings } = await start({ dirs: [dir] });
  expect(instructions).toMatch(/first\.\n- linked: About linked$/);
  expect(warnings).toContainEqual(expect.stringContaining('broken'));
});

test('the earlier folder wins a name', async () => {
  const dirs = ['One', 'Two'].map((description) => folder({ 'a/SKILL.md': skill('a', description) }));
  const { instructions, warnings } = await start({ dirs });
  expect(instructions).toMatch(/- a: One$/);
  expect(warnings).toEqual([expect.stringContaining('is hidden by')]);
});

test.each(['true', 'true # people only'])('disable-model-invocation: %s hides a skill', async (flag) => {
  const dir = folder({ 'a/SKILL.md': skill('a', `Deploys\ndisable-model-invocation: ${flag}`) });
  expect(await start({ dirs: [dir] })).toMatchObject({ instructions: '', toolNames: [] });
});

test('the list degrades to names, and the model can get those left out', async () => {
  const names = Array.from({ length: 30 }, (_, index) => `skill-${index + 10}`);
  const dirs = [
    folder(Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skill(name, 'word '.repeat(100))]))),
  ];
  expect((await start({ dirs, listTokens: 250 })).instructions).toContain(names.join(', '));
  const tight = await start({ dirs, listTokens: 20 }, call('load_skill', { name: '' }));
  expect(tight.instructions).toMatch(/and \d+ more/);
  expect(tight.results[0]).toContain(names.join(', '));
});

test('bundled files can be read, but not hidden ones or those outside the skill', async () => {
  const dir = folder({
    'a/SKILL.md': skill('a'),
    'a/ref/x.md': 'Reference',
    'a/.env': 'private',
    'out.txt': 'private',
  });
  symlinkSync(join(dir, 'out.txt'), join(dir, 'a/link.txt'));
  const load = (file) => testTool(skills({ dirs: [dir] }), { name: 'a', file }, { tool: 'load_skill' });
  const { modelText } = await load(undefined);
  expect(modelText).toContain('ref/x.md');
  expect(modelText).not.toContain('.env');
  expect((await load('ref/x.md')).modelText).toBe('Reference');
  for (const file of ['.env', '../out.txt', 'link.txt', join(dir, 'out.txt')])
    expect(await load(file)).toMatchObject({ status: 'error', modelText: expect.stringContaining('has no file') });
});

test('an edit takes effect at the next turn', async () => {
  const dir = folder({ 'a/SKILL.md': skill('a') });
  const model = fakeModel(() => 'done');
  const session = open({ model, plugins: [skills({ dirs: [dir] })] }).session('s');
  await session.run('one');
  writeFileSync(join(dir, 'a/SKILL.md'), skill('a', 'A newer description'));
  await session.run('two');
  expect(model.requests[1].instructions).toContain('A newer description');
});
