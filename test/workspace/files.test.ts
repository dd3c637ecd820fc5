import * as fs from 'node:fs';
import { join } from 'node:path';
import { sqliteStore } from 'turnkeep/sqlite';
import { localWorkspace, memoryWorkspace, workspace } from 'turnkeep/workspace';
import { describe, expect, test } from 'vitest';
import { folder, play } from '../support/kit.ts';
import { agent, edit, grep, list, read, textOf, write } from './files-kit.ts';

const TEN = Array.from({ length: 10 }, (_, index) => `line ${index + 1};\n`).join('');
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe('read_file', () => {
  test.each([
    [read('ten.txt', { offset: 2, limit: 1 }), '2\tline 2;\n[Lines 2 to 2 of 10. Go on with offset 3.]'],
    [read('ten.txt', { offset: 11 }), 'only 10 lines'],
    [read('ten.md'), 'Did you mean ten.txt?'],
    [read('empty'), 'is empty'],
    [read('long'), 'more characters in this line]\n2\tend'],
    [read('binary'), 'binary file'],
    [read('.'), 'list_dir'],
  ])('%j says what it left out, or what to do', async (request, text) => {
    const root = folder({ 'ten.txt': TEN, empty: '', long: `${'x'.repeat(2e5)}\nend`, binary: 'a\0b' });
    expect((await agent(root).act(request)).last).toContain(text);
  });

  test('a character and a CRLF may lie across chunks', async () => {
    const root = folder({ a: `${'x'.repeat(65_535)}\r\nend`, b: `${'x'.repeat(65_534)}\n名` });
    const { results } = await agent(root).act([read('a', { offset: 2 }), read('b', { offset: 2 })]);
    expect(results).toEqual(['2\tend', '2\t名']);
  });

  test('an image reaches the model as an image, and a text file with such a name as text', async () => {
    const { act, model } = agent(folder({ 'a.png': Buffer.from(PIXEL, 'base64'), 'b.png': 'version 1' }));
    await act(read('a.png'));
    expect(JSON.stringify(model.requests.at(-1).prompt)).toContain('image/png');
    expect((await act(read('b.png'))).last).toBe('1\tversion 1');
  });
});

describe('read tracking', () => {
  test('a change to what is unread, unseen or stale is refused', async () => {
    const root = folder({ f: TEN });
    const { act } = agent(root);
    expect((await act(write('f', 'x'))).last).toContain('have not read f');
    expect((await act(read('f', { limit: 2 }), edit('f', 'line 5;', 'x'))).last).toContain('lines 5 to 5');
    expect((await act(write('f', 'y'))).last).toContain('only part');
    fs.appendFileSync(join(root, 'f'), 'more');
    expect((await act(edit('f', 'line 1;', 'x'))).last).toContain('changed since');
    expect(textOf(root, 'f')).toBe(`${TEN}more`);
  });

  test('parallel reads add up, and seen lines move with an edit', async () => {
    const { act } = agent(folder({ f: TEN, g: TEN }));
    const halves = [read('f', { limit: 5 }), read('f', { offset: 6 })];
    expect((await act(halves, write('f', 'new'))).last).toBe('Replaced f.');
    await act(read('g', { limit: 2 }), edit('g', 'line 1;', 'a\nb\nc'));
    expect((await act(edit('g', 'line 2;', 'x'))).last).toBe('Edited g at line 4.');
    expect((await act(edit('g', 'line 3;', 'x'))).last).toContain('not read');
  });

  test('it survives a restart, but not a move to another machine', async () => {
    const [root, database] = [folder({ f: 'one' }), join(folder(), 'db')];
    const once = async (id, request) => {
      const { act, harness } = agent(localWorkspace(root, { id }), { store: sqliteStore(database) });
      return (await act(request).finally(() => harness.close())).last;
    };
    await once('here', read('f'));
    expect(await once('there', edit('f', 'one', 'two'))).toContain('not read');
    expect(await once('here', edit('f', 'one', 'two'))).toContain('Edited');
  });

  test('a note tells once of changes by others, and not of a touch or an own edit', async () => {
    const root = folder({ changed: '1', gone: '1', touched: '1', own: '1' });
    const { act, model } = agent(root);
    await act([read('changed'), read('gone'), read('touched'), read('own')], edit('own', '1', '2'));
    fs.writeFileSync(join(root, 'changed'), '22');
    fs.rmSync(join(root, 'gone'));
    fs.utimesSync(join(root, 'touched'), 1, 1);
    await act(list(), read('own'));
    const notes = JSON.stringify(model.requests.at(-1).prompt).match(/(?<=Changed since you read them: )[^.]*/g);
    expect(notes.map((note) => note.split(', ').sort())).toEqual([['changed', 'gone (deleted)']]);
  });
});

describe('saving', () => {
  test('it keeps symbolic links, hard links and modes', async () => {
    const root = folder({ run: 'one', first: 'one' });
    fs.chmodSync(join(root, 'run'), 0o755);
    fs.symlinkSync('run', join(root, 'link'));
    fs.linkSync(join(root, 'first'), join(root, 'second'));
    await agent(root).act([read('link'), edit('link', 'one', '2'), read('first'), edit('first', 'one', '2')]);
    expect([textOf(root, 'run'), textOf(root, 'second')]).toEqual(['2', '2']);
    expect([fs.readlinkSync(join(root, 'link')), fs.statSync(join(root, 'run')).mode & 0o777]).toEqual(['run', 0o755]);
  });

  test('two edits in one reply both land', async () => {
    const root = folder({ f: 'a b' });
    await agent(root).act(read('f'), [edit('f', 'a', 'A'), edit('f', 'b', 'B')]);
    expect(textOf(root, 'f')).toBe('A B');
  });

  test('of two sessions that edit one file at once, the second is told', async () => {
    const root = folder({ f: 'a b' });
    fs.symlinkSync('f', join(root, 'link'));
    const [one, two] = [agent(root), agent(root)];
    await Promise.all([one.act(read('f')), two.act(read('link'))]);
    const turns = await Promise.all([one.act(edit('f', 'a', 'A')), two.act(edit('link', 'b', 'B'))]);
    const winner = turns.findIndex(({ last }) => last.startsWith('Edited'));
    expect(textOf(root, 'f')).toBe(['A b', 'a B'][winner]);
    expect(turns[1 - winner].last).toContain('changed since');
  });

  test('a failed write can be tried again', async () => {
    const tree = memoryWorkspace({ f: 'a' });
    const failures = [new Error('disk full')];
    const flaky = {
      ...tree,
      write: (...args) => (failures.length ? Promise.reject(failures.pop()) : tree.write(...args)),
    };
    const { results } = await agent(flaky).act(read('f'), edit('f', 'a', 'b'), edit('f', 'a', 'c'));
    expect(results.slice(1)).toEqual([expect.stringContaining('disk full'), 'Edited f at line 1.']);
  });
});

describe('paths', () => {
  test.each(['My Files (2)', '[id]', '{a,b}', '名前', 'cafe\u0301', '-rf', "it's $HOME", '#50%'])(
    'a folder named %s works as a root, in a path and in a rule',
    async (name) => {
      const root = join(folder({ [`${name}/${name}/f`]: 'one' }), name);
      const path = `${name}/f`;
      const { results } = await agent(root).act(
        read(path),
        edit(path, 'one', 'two'),
        grep('two', { path: name }),
        list(),
      );
      expect(results.slice(2)).toEqual([`${path}:1:two`, `${name}/`]);
      const denied = await agent(root, { permissions: { deny: [`read_file(${name}/**)`] } }).act(
        read(path),
        grep('two'),
      );
      expect(denied.results.join()).not.toMatch(/1.two/);
    },
  );

  test('nothing leaves the root, in trust mode too', async () => {
    const outer = folder({ 'root/f': '', 'root-2/f': 'private' });
    const root = join(outer, 'root');
    fs.symlinkSync('../root-2', join(root, 'out'));
    fs.symlinkSync('../root-2/new', join(root, 'dangling'));
    const requests = [
      read('../root-2/f'),
      read(`${outer}/root-2/f`),
      read('out/f'),
      write('dangling', 'x'),
      list({ path: 'out' }),
    ];
    const { results } = await agent(root, { permissions: { mode: 'trust' } }).act([...requests, grep('private')]);
    expect(results).toEqual([
      ...requests.map(() => expect.stringContaining('outside')),
      expect.stringContaining('No line'),
    ]);
    expect(fs.readdirSync(join(outer, 'root-2'))).toEqual(['f']);
  });

  test.each([
    read('.env'),
    read('a/.env.local'),
    read('link'),
    read('id_rsa'),
    write('.git/hooks/pre-commit', ''),
    write('.mcp.json', ''),
    grep('K', { path: '.env' }),
  ])('%j asks, in trust mode and under a wide rule too', async (request) => {
    const root = folder({ '.env': 'KEY=1' });
    fs.symlinkSync('.env', join(root, 'link'));
    const permissions = { mode: 'trust', allow: ['read_file(**)', 'write_file', 'grep'] };
    expect((await agent(root, { permissions }).act(request)).status).toBe('waiting');
  });

  test('a rule that names a sensitive path, or an approval, opens it', async () => {
    const root = folder({ '.env': 'KEY=1' });
    for (const options of [{ permissions: { allow: ['read_file(.env)'] } }, { onApproval: () => ({ approve: true }) }])
      expect((await agent(root, options).act(read('.env'))).last).toBe('1\tKEY=1');
  });

  test("each harness that shares the plugin guards its own store, and the host's sensitive paths", async () => {
    const root = folder();
    const plugins = [workspace({ root, sensitive: ['payroll'] })];
    for (const [name, path] of [
      ['a.db', 'a.db'],
      ['b.db', 'b.db-wal'],
      ['c.db', 'payroll/may.csv'],
    ]) {
      const { turn } = await play({ plugins, store: sqliteStore(join(root, name)) }, read(path));
      expect(turn.status, path).toBe('waiting');
    }
  });

  test('a rule on one way of changing a file holds for the other, and through links', async () => {
    const root = folder({ 'locked/f': 'one' });
    fs.symlinkSync('locked', join(root, 'alias'));
    for (const tool of ['edit_file', 'write_file']) {
      const { act } = agent(root, { permissions: { mode: 'trust', deny: [`${tool}(locked/**)`] } });
      const { results } = await act(read('alias/f'), write('alias/f', 'two'), edit('x/../locked/f', 'one', 'two'));
      expect([results[0], textOf(root, 'locked/f')]).toEqual(['1\tone', 'one']);
    }
  });

  test('by default a change asks, unless a rule allows its path', async () => {
    const { act } = agent(folder(), { permissions: { allow: ['write_file(src/**)'] } });
    expect((await act(write('src/new', ''))).last).toBe('Created src/new.');
    expect((await act(write('new', ''))).status).toBe('waiting');
  });
});
