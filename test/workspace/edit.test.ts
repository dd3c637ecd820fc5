import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { memoryWorkspace } from 'turnkeep/workspace';
import { expect, test } from 'vitest';
import { folder } from '../support/kit.ts';
import { agent, edit, read, textOf, write } from './files-kit.ts';

const latin1 = (text) => Buffer.from(text, 'latin1');
const ENCODINGS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a BOM': (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16LE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

async function change(before, request) {
  const root = folder({ f: before });
  const { results, last } = await agent(root).act(read('f'), request);
  return { shown: results[0], last, bytes: readFileSync(join(root, 'f')) };
}

test.each(Object.keys(ENCODINGS).flatMap((name) => ['\n', '\r\n', '\r'].map((end) => [name, end])))(
  '%s with %j is read, edited and replaced in its own form',
  async (name, end) => {
    const saved = (text) => ENCODINGS[name](text.replaceAll('\n', end));
    const edited = await change(saved('größe\n名前 😀\nשלום'), edit('f', 'größe\n名前 😀', 'größe\nновое\n名前 😎'));
    expect(edited.shown).toBe('1\tgröße\n2\t名前 😀\n3\tשלום');
    expect(edited.bytes).toEqual(saved('größe\nновое\n名前 😎\nשלום'));
    expect((await change(saved('a\nb\n'), write('f', 'é\nü\n'))).bytes).toEqual(saved('é\nü\n'));
  },
);

test.each([
  ['mixed line ends', 'a\r\nb\nc\r\nd\n', 'a\nb\nc', 'A\nb\nC', 'A\r\nb\nC\r\nd\n'],
  ['CRLF search text in an LF file', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
  ['Latin-1', 'caf\xe9 = 1\n', '= 1', '= 2', 'caf\xe9 = 2\n'],
  ['GBK', '\xd6\xd0\xce\xc4 = 1\n', '= 1', '= 2', '\xd6\xd0\xce\xc4 = 2\n'],
  [
    'spaces for tabs',
    'if a:\n\tb\n\t\tc\n',
    '    b\n        c',
    '    b\n        d\n            e',
    'if a:\n\tb\n\t\td\n\t\t\te\n',
  ],
  ['an exact match beside a loose one', '\tx = 1\n  x = 1\n', '  x = 1', '  x = 2', '\tx = 1\n  x = 2\n'],
  ['dollar signs', 'a\n', 'a', "$& $1 $$ $'", "$& $1 $$ $'\n"],
])('an edit copes with %s', async (_, before, oldText, newText, after) => {
  expect((await change(latin1(before), edit('f', oldText, newText))).bytes).toEqual(latin1(after));
});

test('composed accents match decomposed ones', async () => {
  const { bytes } = await change('cafe\u0301 1', edit('f', 'caf\xe9 1', 'caf\xe9 2'));
  expect(bytes.toString()).toBe('cafe\u0301 2');
});

test.each([
  ['text that Latin-1 may not hold', 'caf\xe9 = 1', edit('f', '1', '€'), 'not UTF-8'],
  ['a replacement in another encoding', 'caf\xe9', write('f', 'café'), 'not UTF-8'],
  ['half of a Shift JIS character', '\x95\x5c', edit('f', '\\', '/'), 'second half'],
  ['two matches', 'x\ny\nx\n', edit('f', 'x', 'z'), 'lines 1, 3'],
  ['overlapping matches', 'aaa', edit('f', 'aa', 'b'), 'more than once'],
  ['two loose matches', '\tx\n\t\tx\n', edit('f', '  x', '  y', true), 'more than once'],
  ['no match', 'x', edit('f', 'y', 'z'), 'not in the file'],
  ['no change', 'x', edit('f', 'x', 'x'), 'the same'],
])('it refuses %s', async (_, before, request, message) => {
  const { bytes, last } = await change(latin1(before), request);
  expect(last).toContain(message);
  expect(bytes).toEqual(latin1(before));
});

test('replaceAll changes every match, and listeners get a diff', async () => {
  const root = folder({ f: 'x\ny\nx\n' });
  const { act, session } = agent(root);
  const events = [];
  session.on('tool.progress', (event) => events.push(event));
  expect((await act(read('f'), edit('f', 'x', 'z', true))).last).toContain('2 places');
  expect(textOf(root, 'f')).toBe('z\ny\nz\n');
  expect(events[0].data).toEqual({ path: 'f', diff: expect.stringContaining('-x\n+z\n y\n-x\n+z') });
});

test('an edit keeps every untouched byte of random files', async () => {
  let seed = 20_240_229;
  const pick = (items) => items[(seed = (seed * 48_271) % 2_147_483_647) % items.length];
  for (let round = 0; round < 200; round++) {
    const encode = pick([...Object.values(ENCODINGS), latin1]);
    const pieces = [
      'a',
      ' ',
      '\t',
      '\n',
      '\r\n',
      '\r',
      'é',
      '\xa0',
      ...(encode === latin1 ? [] : ['名', '😀', '\u2028']),
    ];
    const noise = () => Array.from({ length: pick([0, 1, 5, 40]) }, () => pick(pieces)).join('');
    const [head, tail, end] = [noise(), noise(), pick(['\n', '\r\n', '\r'])];
    const [oldText, newText] = ['<one\ntwo>', pick(['', '<1\n2>', '<one\n2\n3>', '<one>'])];
    const file = (middle) => encode(head + middle.replaceAll('\n', end) + tail);
    const tree = memoryWorkspace({ f: file(oldText) });
    await agent(tree).act([read('f'), edit('f', oldText, newText)]);
    expect(await buffer(tree.read(`${tree.root}/f`)), `round ${round}`).toEqual(file(newText));
  }
});
