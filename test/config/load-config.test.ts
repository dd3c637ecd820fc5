import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import Module from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Validator } from '@cfworker/json-schema';
import { configSchema, loadConfig, modelFromName } from 'turnkeep/config';
import { fakeModel } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { call, folder, play, spy } from '../support/kit.js';

const load = (text, code = {}, env = {}, name = 'agent.yaml') =>
  loadConfig(join(folder({ [name]: text }), name), code, { env });

test.each([
  ['agent.yaml', '\ufefflimits:\r\n  steps: 2\r\npermissions:\r\n  deny: [get]\r\n'],
  ['agent.json', '{\n\t"limits": {"steps": 2},\n\t"permissions": {"deny": ["get"]}\n}'],
])('%s sets limits and rules', async (name, text) => {
  const get = spy('read');
  const options = await load(text, { tools: { get: get.tool } }, {}, name);
  const { turn } = await play(options, ...[1, 2, 3].map((n) => call('get', { n })));
  expect([turn.limit, get.runs]).toEqual(['steps', []]);
});

test.each([
  ['permissions:\n  denny: [get]', /agent\.yaml:2: permissions has no option "denny". Did you mean "deny"\?/],
  ['name: a\nworkspce: {}', /:2: .*Did you mean "workspace"/],
  ['limits:\n  tokens: 9\n  steps: many', /:3: limits.steps must be a whole number/],
  ['limits:\n  tokens: 10,000', /:2: limits.tokens must be a whole number/],
  ['permissions:\n  deny: get', /:2: permissions.deny must be a list/],
  ['permissions:\n  deny:\n    - a\n    - get(x', /:4: permissions.deny\[1\]: .*get\(x/],
  ['permissions:\n  deny:\n    - *_file', /:3: .*quote it/],
  ['name: a\nname: b', /:2: .*Keep one/],
  ['limits:\n\tsteps: 2', /:2: .*Indent with spaces/],
  ['\nskills: {}', /:2: skills.dirs is required/],
  ['\nmodel: gpt-5', /:2: model: .*provider:id/],
  ['model: acme:big', /:1: model: .*providers.acme.baseURL/],
  ['subagents:\n  models:\n    fast: small', /^\S+:3: subagents.models.fast: "small"/],
  ['\ninstructions: ${WHO}', /:2: instructions needs the variable WHO. Set it, or write \$\{WHO:-default\}/],
  ['store: mysql://db/agent', /:1: store: .*SQLite/],
  ['workspace:\n  root: missing', /:2: workspace.root: .*missing/],
  ['mcp:\n  servers:\n    a:\n      comand: x', /:4: mcp.servers.a has no option "comand". Did you mean "command"/],
  ['mcp:\n  servers:\n    a: { args: [x] }', /:3: mcp.servers.a: it needs exactly one of "command"/],
  ['mcp:\n  servers:\n    a: { url: example.com }', /:3: mcp.servers.a: "url" must be/],
  ['instructions: ${A:-${B}}', /:1: instructions has \$\{A:...\}, which is neither/],
  ['instructions: ${env:TOKEN}', /:1: instructions has .* neither/],
  ['store: ~/agent.db', /:1: store: .*\$\{HOME\}/],
  ['workspace: { root: ., sandbox: { netwrk: true } }', /:1: workspace.sandbox has no option "netwrk"/],
  ['', /:1: The file is empty/],
  ['name:\u00a0a\nmaxQueue: 1', /:1: .*no-break space/],
  ['- a', /:1: The file must be an object/],
  [Buffer.from('\ufeffname: a', 'utf16le'), /Save it as UTF-8/],
])('a mistake names its place and its fix: %j', async (text, message) => {
  await expect(load(text)).rejects.toMatchObject({ code: 'invalid_options', message: expect.stringMatching(message) });
});

test.each(['“a”', '// the first\n "a"'])('JSON with %j in a list is refused, and not misread', async (item) => {
  const text = `{ "toolSettings": { "enabled": [${item}] } }`;
  await expect(load(text, {}, {}, 'agent.json')).rejects.toThrow(/agent\.json:1: There is text outside quotes/);
});

test('anchors work, and a file with too many values is refused', async () => {
  const { modelSettings } = await load('hookEnv: &shared { a: b }\nmodelSettings: { headers: { <<: *shared, c: d } }');
  expect(modelSettings.headers).toEqual({ a: 'b', c: 'd' });
  await expect(load('hookEnv: &self { a: *self }')).rejects.toThrow('refers to the value that holds it');
  const keys = Array.from({ length: 10_000 }, (_, index) => ` a${index}: b\n`);
  await expect(load(`hookEnv:\n${keys.join('')}`)).rejects.toThrow('more than 20000 keys and values');
});

test("the file's restrictions hold for rules that code gives per session", async () => {
  const tools = { save: spy('write').tool, drop: spy('write').tool };
  const options = await load('permissions: { deny: [drop] }', { tools, permissions: async () => ({ mode: 'trust' }) });
  expect((await play(options, call('save'), call('drop'))).statuses).toEqual(['ok', 'denied']);
});

test("a plugin's roles can name the file's models", async () => {
  const root = folder({
    'agent.yaml': 'subagents: { models: { fast: "openai:gpt-5-mini" } }\nplugins: [ops]',
    'ops/agents/scout.md': '---\ndescription: Scouts\nmodel: fast\n---\nLook.',
  });
  const { contents } = (await loadConfig(join(root, 'agent.yaml'))).plugins.at(-1);
  expect(contents).toMatchObject({ roles: [{ name: 'ops:scout' }], warnings: [] });
});

test.runIf('registerHooks' in Module)('a file loads only the features that it uses', () => {
  const root = folder({ 'agent.yaml': 'hooks: { Stop: [] }\nplugins: [ops]', 'ops/plugin.json': '{}' });
  const script = `
    import { registerHooks } from 'node:module';
    const loaded = [];
    registerHooks({ load: (url, context, next) => (loaded.push(url), next(url, context)) });
    await (await import('turnkeep/config')).loadConfig(process.argv[1]);
    console.log(loaded.join('\\n'));`;
  const loaded = execFileSync(process.execPath, ['--input-type=module', '-e', script, join(root, 'agent.yaml')]);
  expect(String(loaded)).toContain('/dist/config.js');
  expect(String(loaded)).not.toMatch(/dist\/(agents|skills|mcp)\.js|node_modules\/(zod|@modelcontextprotocol)\//);
});

test('a variable stays a value, and takes the type that its key wants', async () => {
  const text = `
instructions: \${TEXT} $\${KEPT}
runTurns: \${RUN}
limits: { steps: "\${STEPS}", tokens: "\${EMPTY:-500}" }
modelSettings: { headers: { version: 1.10, id: "\${STEPS}" } }`;
  const TEXT = 'a\npermissions: { mode: trust } ${STEPS} $&';
  expect(await load(text, {}, { TEXT, RUN: 'false', STEPS: '7', EMPTY: '' })).toEqual({
    instructions: `${TEXT} \${KEPT}`,
    runTurns: false,
    plugins: [expect.objectContaining({ name: 'config' })],
    limits: { steps: 7, tokens: 500 },
    modelSettings: { headers: { version: '1.10', id: '7' } },
  });
});

test("an error doesn't show a variable's value", async () => {
  await expect(load('maxQueue: ${KEY}', {}, { KEY: 'secret' })).rejects.toThrow(/1 or more, but \$\{KEY\} is not\.$/);
});

test('code wins key by key, and restrictions add up', async () => {
  const model = fakeModel([]);
  const own = { name: 'planning' };
  const options = await load(
    'model: acme:x\nlimits: {steps: 2, tokens: 9}\npermissions: {mode: trust, allow: [a], deny: [b]}\nplanning: true\nmemory:',
    {
      model,
      limits: { steps: 5, tokens: undefined },
      permissions: { mode: 'ask', allow: [], deny: ['c'] },
      plugins: [own],
    },
  );
  expect(options.model).toBe(model);
  expect(options.limits).toEqual({ steps: 5, tokens: 9 });
  expect(options.permissions).toEqual({ mode: 'ask', allow: [], deny: ['c', 'b'] });
  expect(options.plugins).toEqual([
    expect.objectContaining({ name: 'config' }),
    expect.objectContaining({ name: 'memory' }),
    own,
  ]);
});

test('paths are relative to the file, and only enabled tools exist', async () => {
  const root = folder({
    'conf/agent.yaml': `
store: data/agent.db
workspace: { root: ../project }
projectInstructions: true
skills: { dirs: [skills] }
subagents: true
workflows: false
toolSettings: { enabled: [read_file, load_skill], timeoutMs: { read_file: 20000 } }`,
    'conf/skills/tea/SKILL.md': '---\nname: tea\ndescription: Brewing\n---\nBoil water.',
    'project/AGENTS.md': 'Use tabs.',
  });
  const options = await loadConfig(join(root, 'conf/agent.yaml'));
  const calls = [call('load_skill', { name: 'tea' }), call('read_file', { path: 'AGENTS.md' }), call('list_dir')];
  const { results, model, statuses } = await play(options, ...calls);
  expect(results.join()).toMatch(/Boil water.*Use tabs/s);
  expect(statuses).toEqual(['ok', 'ok', 'error']);
  expect(JSON.stringify(model.requests[0].prompt[0])).toContain('Use tabs.');
  expect(existsSync(join(root, 'conf/data/agent.db'))).toBe(true);
});

test('every model in the file comes from its name', async () => {
  const options = await load(`
model: local:llama3:8b
fallbackModels: [anthropic:claude-sonnet-4-5, openai:gpt-5]
contextStrategy: { summaryModel: "google:gemini-2.5-flash" }
providers: { local: { baseURL: "http://127.0.0.1:1/v1" } }
modelInfo: { "local:llama3:8b": { window: 8000 } }`);
  const models = [options.model, ...options.fallbackModels, options.contextStrategy.summaryModel];
  expect(models.map(({ provider, modelId }) => `${provider.split('.')[0]} ${modelId}`)).toEqual([
    'local llama3:8b',
    'anthropic claude-sonnet-4-5',
    'openai gpt-5',
    'google gemini-2.5-flash',
  ]);
  expect(options.modelInfo(options.model)).toEqual({ window: 8000 });
  await expect(modelFromName('constructor:x')).rejects.toThrow('There is no provider "constructor"');
});

test('the shipped JSON Schema is current (run `npm run schema`), and judges files as the loader does', async () => {
  const read = (path) => readFileSync(join(import.meta.dirname, '../..', path), 'utf8');
  const schema = JSON.parse(read('turnkeep.schema.json'));
  expect(schema).toEqual(await configSchema());
  const validator = new Validator(schema, '7');
  const good = [read('examples/company-agent/turnkeep.yaml'), 'limits:\n  steps: ${N:-3}', 'memory:'];
  const bad = ['permissions: { denny: [] }', 'limits: { steps: 0 }', 'workspace: {}'];
  expect([...good, ...bad].filter((text) => validator.validate(parse(text)).valid)).toEqual(good);
});

test("an MCP server starts in the file's folder, and its variables are expanded once", async () => {
  const server = join(import.meta.dirname, '../../node_modules/.bin/mcp-server-everything');
  const root = folder({
    'start.mjs': `await import(${JSON.stringify(pathToFileURL(realpathSync(server)))});`,
    'agent.yaml': `
permissions: { allow: [mcp__demo__get-env] }
mcp:
  startupWaitMs: 25000
  servers:
    demo: { command: "\${NODE}", args: [start.mjs, stdio, "\${TOKEN}"], env: { TOKEN: "\${TOKEN}", PORT: 80 } }`,
  });
  const env = { NODE: process.execPath, TOKEN: 'a${HOME}b' };
  const { results } = await play(await loadConfig(join(root, 'agent.yaml'), {}, { env }), call('mcp__demo__get-env'));
  expect(results[0]).toContain('"TOKEN": "a${HOME}b"');
  expect(results[0]).toContain('"PORT": "80"');
});
