import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { folder } from '../support/kit.js';

const repo = join(import.meta.dirname, '../..');
const exec = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

test('finished and cancelled turns leave no requests or signals in memory', () => {
  const { seen, kept } = JSON.parse(exec(repo, process.execPath, '--expose-gc', 'test/support/soak-process.js'));
  expect(seen).toBe(800);
  expect(kept).toBeLessThan(20);
});

test('the packed tarball works with import, require and esbuild', () => {
  const manifest = JSON.parse(readFileSync(join(repo, 'package.json'), 'utf8'));
  const main = (store) => `
    const harness = createHarness({ model: fakeModel(['hello']), store: ${store} });
    harness.session('s').run('hi').then(({ text }) => console.log(text)).finally(() => harness.close());`;
  const imports = `import { createHarness } from 'turnkeep'; import { fakeModel } from 'turnkeep/testing';`;
  const root = folder({
    // Without its scripts, packing doesn't rebuild the `dist` that other tests are using.
    'source/package.json': JSON.stringify({ ...manifest, scripts: {} }),
    'import.mjs': `${imports} import { sqliteStore } from 'turnkeep/sqlite'; ${main("sqliteStore('a.db')")}`,
    'require.cjs': `const { createHarness } = require('turnkeep'), { fakeModel } = require('turnkeep/testing'); ${main("require('turnkeep/sqlite').sqliteStore('b.db')")}`,
    'entry.mjs': imports + main('undefined'),
  });
  cpSync(join(repo, 'dist'), join(root, 'source/dist'), { recursive: true });
  const tarball = exec(root, 'npm', 'pack', './source', '--offline', '--silent');
  mkdirSync(join(root, 'node_modules/turnkeep'), { recursive: true });
  exec(root, 'tar', '-xzf', tarball, '-C', 'node_modules/turnkeep', '--strip-components=1');
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(root, 'node_modules', name)), { recursive: true });
    symlinkSync(join(repo, 'node_modules', name), join(root, 'node_modules', name));
  }
  const bundles = folder();
  for (const [format, name] of [
    ['esm', 'bundle.mjs'],
    ['cjs', 'bundle.cjs'],
  ]) {
    const outfile = join(bundles, name);
    buildSync({ entryPoints: [join(root, 'entry.mjs')], bundle: true, platform: 'node', format, outfile });
    expect(exec(bundles, process.execPath, name)).toBe('hello');
  }
  for (const name of ['import.mjs', 'require.cjs']) expect(exec(root, process.execPath, name)).toBe('hello');
}, 90_000);
