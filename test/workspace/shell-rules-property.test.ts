import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspace } from 'turnkeep/workspace';
import { expect, test } from 'vitest';
import { call, folder, play } from '../support/kit.js';

// Every path is relative and leads down, so that even a misjudged command touches only the temporary folder.
const PATHS = ['a', 'b', 'sub/c', 'sub', 'new', '*', 'sub/*', '{a,b}', '"a"', '-'];
const PROGRAMS = {
  cat: ['-n'],
  ls: ['-la', '-R'],
  sort: ['-r', '-o new', '-ronew', '--out=new'],
  uniq: ['-c', 'a'],
  sed: ['-n 1p', 's/x/y/', '-i s/x/y/', "'w new'", "'s/x/y/w new'", "'1e touch new'", '1p -i'],
  'find .': ['-name', '-delete -name', '-fprint', '-exec touch new \\; -name'],
  grep: ['x', '-rn x'],
  echo: ['-n', '"; touch new"', '$(touch new)', '`touch new`', "'$(touch new)'", '${u:-$(touch new)}'],
  wc: ['-l'],
  diff: ['a'],
  tee: ['-a'],
  touch: ['-m'],
  rm: ['-f'],
};

function generator(seed) {
  const pick = (list) => list[Math.floor(((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647) * list.length)];
  function simple() {
    const [program, options] = pick(Object.entries(PROGRAMS));
    const wrapper = pick(['', '', '', '', 'env ', 'command ', 'timeout 5 ', 'xargs ']);
    const redirect = pick(['', '', '', '', '', ' 2>&1', ' >/dev/null', ' < a', ' > new', ' >& new', ' # > new\n:']);
    return `${wrapper}${program} ${pick(options)} ${pick(PATHS)}${redirect}`;
  }
  return () =>
    pick([
      simple,
      simple,
      () => `${simple()} ${pick(['|', '&&', '||', ';'])} ${simple()}`,
      () => `(cd sub && ${simple()})`,
      () => `if true; then ${simple()}; fi`,
      () => `cat <<${pick(['E', "'E'"])}\n$(${simple()})\nE`,
    ])();
}

const snapshot = (root) =>
  ['.', ...readdirSync(root, { recursive: true }).sort()].map((path) => {
    const info = lstatSync(join(root, path));
    return [path, info.mode, info.ctimeMs, info.isFile() && readFileSync(join(root, path), 'utf8')];
  });

test.each([1, 2, 3])(
  'commands that are judged to be reads change nothing (seed %i)',
  { timeout: 60_000 },
  async (seed) => {
    // In `sub`, a glob expands to an option of `sort`.
    const root = folder({ a: 'x\nx\n', b: 'y\n', 'sub/c': 'x\n', 'sub/-onew': '' });
    const before = snapshot(root);
    const commands = Array.from({ length: 200 }, generator(seed * 7919));
    const { statuses } = await play(
      { plugins: [workspace({ root })], permissions: { mode: 'plan' } },
      commands.map((command) => call('run_shell', { command })),
    );
    expect(snapshot(root)).toEqual(before);
    expect(statuses.filter((status) => status === 'denied').length).toBeGreaterThan(30);
    expect(statuses.filter((status) => status === 'ok').length).toBeGreaterThan(20);
  },
);
