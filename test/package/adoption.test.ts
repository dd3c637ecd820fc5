// Installs the package outside the checkout, from the registry's real dependencies, and uses it as a newcomer would.
// It runs on this Node, and on each that TEST_NODES lists, separated as in PATH.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { LLMock } from '@copilotkit/aimock';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const INSTALL_MS = 900_000;
const repo = join(import.meta.dirname, '../..');
const root = mkdtempSync(join(tmpdir(), 'turnkeep-adoption-'));
const source = join(root, 'source');
const manifest = JSON.parse(readFileSync(join(repo, 'package.json'), 'utf8'));
const readme = readFileSync(join(repo, 'README.md'), 'utf8');
const nodes = [process.execPath, ...(process.env.TEST_NODES?.split(delimiter) ?? [])];
const mock = new LLMock({ host: '127.0.0.1', port: 0 });

async function exec(cwd, [command, ...args], env = {}) {
  const running = promisify(execFile)(command, args, { cwd, env: { ...process.env, ...env } });
  running.child.stdin.end();
  return (await running).stdout.trim();
}

/** A new project with Turnkeep from `spec`, and what the README says to install beside it. */
async function project(name, spec) {
  const dir = join(root, name);
  const [, others] = /^npm install \S+\.tgz (.*)$/m.exec(readme);
  mkdirSync(dir);
  writeFileSync(join(dir, 'package.json'), '{ "private": true }');
  await exec(dir, ['npm', 'install', spec, ...others.split(' ')]);

  const [, example] = /```ts\n([^]*?)```/.exec(readme);
  writeFileSync(join(dir, 'import.mjs'), example);
  const required = example.replace(/^import (.*) from (.*);$/gm, 'const $1 = require($2);');
  writeFileSync(join(dir, 'require.cjs'), `(async () => {\n${required}})();`);
  buildSync({
    entryPoints: [join(dir, 'import.mjs')],
    outfile: join(dir, 'bundle.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: ['better-sqlite3'],
  });
  return dir;
}

const apps = {};
let tarball;

beforeAll(async () => {
  mock.on({ hasToolResult: true }, { content: 'Take a coat.' });
  mock.on({ toolName: 'weather' }, { toolCalls: [{ name: 'weather', arguments: '{"city":"Oslo"}' }] });
  mock.on({ userMessage: 'Say hello' }, { content: 'Hello.' });
  await mock.start();

  const generated = ['.git', 'node_modules', 'dist', 'site', 'temp'];
  cpSync(repo, source, { recursive: true, filter: (path) => !generated.includes(basename(path)) });
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'test']]) await exec(source, [...git, ...args]);
  apps.git = await project('from-git', `git+${pathToFileURL(source)}`);

  // Without its scripts, packing takes the `dist` that is built already.
  cpSync(join(repo, 'dist'), join(source, 'dist'), { recursive: true });
  writeFileSync(join(source, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  tarball = join(root, await exec(root, ['npm', 'pack', source, '--silent']));
  apps.tarball = await project('from-tarball', tarball);
}, INSTALL_MS);

afterAll(async () => {
  await mock.stop();
  rmSync(root, { recursive: true, force: true });
}, INSTALL_MS);

describe.each(nodes.flatMap((node) => ['tarball', 'git'].map((from) => [from, node])))(
  'from %s on %s',
  (from, node) => {
    const run = (...command) =>
      exec(mkdtempSync(join(root, 'cwd-')), command, {
        PATH: dirname(node) + delimiter + process.env.PATH,
        HOME: root,
        ANTHROPIC_API_KEY: 'test',
        ANTHROPIC_BASE_URL: `${mock.url}/v1`,
      });

    test.each(['import.mjs', 'require.cjs', 'bundle.mjs'])("the README's example runs as %s", async (file) => {
      expect(await run(node, join(apps[from], file))).toBe('Take a coat.');
    });

    test('the command runs', async () => {
      const turnkeep = join(apps[from], 'node_modules/.bin/turnkeep');
      expect(await run(turnkeep, '--version')).toContain(manifest.version);
      expect(await run(turnkeep, '--model', 'anthropic:claude-sonnet-4-5', '-p', 'Say hello')).toBe('Hello.');
    });
  },
);

const evaluate = (code) => exec(apps.tarball, [process.execPath, '--input-type=module', '--eval', code]);

test('the root import loads no other package', async () => {
  const loaded = await evaluate(`
    import { registerHooks } from 'node:module';
    const urls = [];
    registerHooks({ load: (url, context, next) => (urls.push(url), next(url, context)) });
    await import('turnkeep');
    console.log([...new Set(urls.flatMap((url) => /.*node_modules.([^/]+)/.exec(url)?.[1] ?? []))].join());`);
  expect(loaded).toBe('turnkeep');
});

test.each([
  ['pg', `(await import('turnkeep/postgres')).postgresStore('postgres://127.0.0.1/none').list({ limit: 1 })`],
  ['@ai-sdk/openai', `(await import('turnkeep/config')).modelFromName('openai:gpt-5')`],
  ['@typescript/typescript6', `createWorkflowRunner(createHarness({ model: 'none' })).check('return 1;')`],
])('without %s, the error gives its install command', async (name, use) => {
  const said = await evaluate(`
    import { createHarness, createWorkflowRunner } from 'turnkeep';
    await ${use}.catch((error) => console.log(error.code, error.message));`);
  expect(said).toMatch(new RegExp(`^missing_package .*npm install .*${name}`));
});

test("without the sandbox's package, no command runs, and the result gives its install command", async () => {
  const root = mkdtempSync(join(apps.tarball, 'root-'));
  const said = await evaluate(`
    import { createHarness } from 'turnkeep';
    import { sandbox } from 'turnkeep/sandbox';
    import { fakeModel } from 'turnkeep/testing';
    import { workspace } from 'turnkeep/workspace';
    const model = fakeModel([{ call: 'run_shell', input: { command: 'echo x > made' } }, 'Done.']);
    const plugins = [workspace({ root: ${JSON.stringify(root)}, sandbox: sandbox() })];
    const harness = createHarness({ model, plugins, permissions: { mode: 'trust' } });
    await harness.session('s').run('Go.');
    console.log(JSON.stringify(model.requests[1].prompt));
    await harness.close();`);
  expect(said).toContain('npm install @anthropic-ai/sandbox-runtime');
  expect(readdirSync(root)).toEqual([]);
});

test('every entry point loads without the optional peers', async () => {
  const names = Object.keys(manifest.exports).filter((name) => !name.endsWith('.json'));
  const sizes = await evaluate(`
    for (const name of ${JSON.stringify(names)}) console.log(Object.keys(await import('turnkeep' + name.slice(1))).length);`);
  expect(sizes.split('\n').filter((size) => size > 0)).toHaveLength(names.length);
});

test('publint and are-the-types-wrong find nothing', { timeout: INSTALL_MS }, async () => {
  expect(await exec(repo, ['publint', 'run', '--strict', tarball])).toContain('All good');
  // The package is ES modules only, so .attw.json leaves out the resolutions that can't load one. A finding fails the command.
  expect(await exec(repo, ['attw', tarball])).toContain('node16 (from ESM): 🟢');
});
