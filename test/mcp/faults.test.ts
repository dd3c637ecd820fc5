import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mcp } from 'turnkeep/mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { call, folder, play } from '../support/kit.js';
import { isRunning, logFile, odd, rig, until } from './kit.js';

const withTools = (...tools) => odd({ TOOLS: JSON.stringify(tools) });
const onLinux = test.runIf(process.platform === 'linux');

test('odd names get safe, distinct and stable aliases', async () => {
  const names = ['a.b', 'a_b', 'a/b', `${'x'.repeat(78)}1`, `${'x'.repeat(78)}2`];
  const { offered, use } = rig({ 'my.server': withTools(...names.map((name) => ({ name }))) });
  const aliases = (await offered()).filter((name) => /__(a_b|xx)/.test(name));
  for (const alias of aliases) expect(alias).toMatch(/^(?=.{1,64}$)mcp__my_server__[\w-]+$/);
  const ran = [];
  for (const alias of aliases) ran.push(await use(alias.slice(5)));
  expect(ran.sort()).toEqual(names.map((name) => `ran ${name}`).sort());
  const [alone] = (await rig({ 'my.server': withTools({ name: 'a.b' }) }).offered()).filter((name) => /a_b/.test(name));
  expect(aliases).toContain(alone);
});

test("a rule for one server doesn't cover another whose name extends it", async () => {
  const { run } = rig({ a__b: odd() }, { permissions: { allow: ['mcp__a__*'] } });
  expect((await run('a_b__pid')).status).toBe('waiting');
});

test('an odd schema is adapted, or costs only its own tool', async () => {
  const { use, offered, warnings, model } = rig({
    s: withTools(
      { name: 'union', inputSchema: { anyOf: [{ properties: { a: { type: 'array' } } }, { properties: { b: {} } }] } },
      { name: 'loose', inputSchema: { properties: { a: { type: 'any', required: true, pattern: '(?P<x>a)' } } } },
      { name: 'scalar', inputSchema: { type: 'string' } },
      { name: 'dangling', inputSchema: { properties: { a: { $ref: '#/$defs/gone' } } } },
      null,
    ),
  });
  expect(await use('s__loose', { a: 'b' })).toBe('ran loose');
  expect(await offered()).not.toContain('mcp__s__scalar');
  expect(model.requests[0].tools.find(({ name }) => name === 'mcp__s__union').inputSchema).toEqual({
    type: 'object',
    properties: { a: { type: 'array', items: {} }, b: {} },
  });
  expect(warnings).toEqual([/"scalar"/, /"dangling".*gone/, /no name/].map((text) => expect.stringMatching(text)));
});

test('all pages are read, and a changed list shows at the next step', async () => {
  const options = { plugins: [mcp({ servers: { s: odd() } })], permissions: { mode: 'trust' } };
  const { results, model } = await play(options, call('mcp__s__grow'), call('mcp__s__fresh'));
  expect(model.requests.map(({ toolNames }) => toolNames.length)).toEqual([9, 10, 10]);
  expect(results).toEqual(['grown', 'ran fresh']);
});

test('a write whose server dies has an unknown outcome, and the next call reconnects', async () => {
  const { use, statuses } = rig({ s: odd() });
  const first = await use('s__pid');
  await use('s__die');
  expect(await use('s__pid')).not.toBe(first);
  expect(statuses).toEqual(['ok', 'unknown', 'ok']);
});

test('isError stays an error, and stderr is drained', async () => {
  const { use, statuses } = rig({ s: odd() });
  expect(await use('s__fail')).toContain('no such ticket');
  expect(await use('s__noise')).toBe('written');
  expect(statuses).toEqual(['error', 'ok']);
});

onLinux('closing ends the process tree', async () => {
  const { use, harness } = rig({ s: odd() });
  const pids = [await use('s__pid'), await use('s__fork')];
  expect(pids.map(isRunning)).toEqual([true, true]);
  await harness.close();
  await until(() => expect(pids.map(isRunning)).toEqual([false, false]));
});

test('a cancel and a deadline both reach the server', async () => {
  const { LOG, lines } = logFile();
  const { run, harness, statuses } = rig({ s: odd({ LOG }), quick: odd({ LOG }, { timeoutMs: 50 }) });
  const turn = run('s__hang');
  await until(() => expect(lines()).toContain('hanging'));
  await harness.session('s').cancel();
  await turn;
  await run('quick__hang', {}, { id: 'other' });
  await until(() => expect(lines().filter((line) => line === 'notifications/cancelled')).toHaveLength(2));
  expect(statuses).toEqual(['unknown', 'unknown']);
});

test('variables expand, the environment stays out, and each bad server fails alone', async () => {
  vi.stubEnv('MCP_GIVEN', 'given');
  onTestFinished(() => vi.unstubAllEnvs());
  const { use, warnings } = rig({
    s: odd({ A: '${MCP_GIVEN}', B: '${MCP_UNSET:-fallback}' }),
    unset: odd({ A: '${MCP_UNSET}' }),
    typo: { comand: 'x' },
    bare: { url: 'example.com/mcp' },
    empty: null,
    off: { command: 'no-such-program', disabled: true },
    lost: odd({}, { cwd: join(folder(), 'gone') }),
    words: { command: 'no-such-program --stdio' },
    missing: { command: 'no-such-program' },
    crash: { command: process.execPath, args: ['-e', 'console.error("needs a token")'] },
  });
  expect(JSON.parse(await use('s__env'))).toEqual({ PATH: process.env.PATH, A: 'given', B: 'fallback' });
  expect(warnings.sort()).toEqual(
    [
      /bare.*http:/,
      /crash.*needs a token/s,
      /empty.*object/,
      /lost.*gone doesn't exist/,
      /missing.*ENOENT/,
      /typo.*"command"/,
      /unset.*MCP_UNSET/,
      /words.*arguments in "args"/,
    ].map((text) => expect.stringMatching(text)),
  );
  expect(() => mcp({ server: {} })).toThrow(/Did you mean "servers"/);
});

test.each([
  [true, 'given ${MCP_GIVEN}'],
  [false, '${MCP_GIVEN} $${MCP_GIVEN}'],
])('with expand: %s, a value is %s', async (expand, A) => {
  vi.stubEnv('MCP_GIVEN', 'given');
  onTestFinished(() => vi.unstubAllEnvs());
  const { use } = rig({ s: odd({ A: '${MCP_GIVEN} $${MCP_GIVEN}' }) }, { settings: { expand } });
  expect(JSON.parse(await use('s__env')).A).toBe(A);
});

test("a server is told the package's version", async () => {
  const { LOG, lines } = logFile();
  await rig({ s: odd({ LOG }) }).offered();
  expect(lines()).toContain(`turnkeep ${manifest.version}`);
});

test('turns go on without a slow server, whose tools join once it is ready', async () => {
  const GATE = join(folder(), 'gate');
  const { offered, warnings } = rig({ s: odd({ GATE }) }, { settings: { startupWaitMs: 20 } });
  expect(await offered()).toEqual([]);
  expect(warnings[0]).toMatch(/still connecting/);
  writeFileSync(GATE, '');
  await until(async () => expect(await offered()).toContain('mcp__s__pid'));
});

test('a server that failed is tried again', async () => {
  const cwd = folder();
  const { offered } = rig({ s: { command: process.execPath, args: ['late.mjs'], cwd } });
  expect(await offered()).toEqual([]);
  writeFileSync(join(cwd, 'late.mjs'), `import ${JSON.stringify(odd().args[0])};`);
  await until(async () => expect(await offered()).toContain('mcp__s__pid'));
});

test('sessions share a connection, but not across tenants or credentials', async () => {
  const env = ({ actor }) => ({ TOKEN: actor?.id ?? 'none' });
  const { use } = rig({}, { plugins: () => [mcp({ servers: { s: odd(env) } })] });
  const pid = await use('s__pid');
  expect(await use('s__pid', {}, { id: 'other' })).toBe(pid);
  expect(await use('s__pid', {}, { tenant: 'acme' })).not.toBe(pid);
  for (const id of ['a', 'b']) expect(JSON.parse(await use('s__env', {}, { actor: { id } })).TOKEN).toBe(id);
});

onLinux.each([{ maxConnections: 1 }, { idleMs: 20 }])('%o closes a connection, which opens again', async (settings) => {
  const { use } = rig({ s: odd({}, { share: 'actor' }) }, { settings });
  const pid = await use('s__pid', {}, { actor: { id: 'a' } });
  await use('s__pid', {}, { actor: { id: 'b' } });
  await until(() => expect(isRunning(pid)).toBe(false));
  expect(await use('s__pid', {}, { actor: { id: 'a' } })).toMatch(/^\d+$/);
});

test('plugins with different names work side by side', async () => {
  const plugins = ['a', 'b'].map((name) => mcp({ name, servers: { [name]: odd() } }));
  expect(await rig({}, { plugins }).offered()).toEqual(expect.arrayContaining(['mcp__a__pid', 'mcp__b__pid']));
});
