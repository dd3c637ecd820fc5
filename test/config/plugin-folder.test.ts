import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { subagents } from 'turnkeep/agents';
import { inspectPlugin, loadPlugin } from 'turnkeep/config';
import { skills } from 'turnkeep/skills';
import { fakeModel } from 'turnkeep/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { odd } from '../mcp/kit.js';
import { call, folder, open, play, spy } from '../support/kit.js';

const MANIFEST = '.claude-plugin/plugin.json';
const json = JSON.stringify;
const described = (body) => `---\ndescription: About ${body}\n---\n${body}`;
const hook = (event, command) => ({ [event]: [{ hooks: [{ type: 'command', command }] }] });
const under = (dir, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [`${dir}/${path}`, text]));
const FILES = {
  [MANIFEST]: json({ name: 'ops', version: '1.0.0', author: { name: 'Ops' } }),
  'skills/deploy/SKILL.md': described('deploying'),
  'agents/explore.md': described('auditing'),
  'commands/review.md': '---\ndescription: Review\nargument-hint: [file]\n---\nReview $ARGUMENTS now.',
  'hooks/hooks.json': json({ hooks: hook('PreToolUse', 'sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"') }),
  'guard.sh': 'touch ran',
};

async function prompted(plugins, text) {
  const session = open({ model: fakeModel(() => 'done'), plugins }).session('s');
  await session.run(text);
  const [{ content }] = await session.messages();
  return typeof content === 'string' ? content : content[0].text;
}

test('a plugin tells what it holds, and all of it works', async () => {
  const workspace = folder();
  const plugin = await loadPlugin(folder(FILES), { workspace });
  expect(plugin).toMatchObject({ name: 'plugin:ops', enabled: true, digest: expect.stringMatching(/^sha256:/) });
  expect(plugin.contents).toMatchObject({
    hooks: [{ event: 'PreToolUse', command: 'sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"' }],
    skills: [{ name: 'deploy' }],
    roles: [{ name: 'ops:explore' }],
    commands: [{ name: 'review', argumentHint: '[file]' }],
    warnings: [],
  });
  expect(existsSync(join(workspace, 'ran'))).toBe(false);
  const { statuses, model } = await play(
    { plugins: [plugin, subagents()] },
    call('load_skill', { name: 'deploy' }),
    call('run_agent', { role: 'ops:explore', task: 'go' }),
  );
  expect(statuses).toEqual(['ok', 'ok']);
  expect(json(model.requests[2])).toContain('auditing');
  expect(existsSync(join(workspace, 'ran'))).toBe(true);
});

test("several plugins and the host's skills share one list and one tool", async () => {
  const of = (name) =>
    folder({ 'plugin.json': json({ name }), [`skills/${name}/SKILL.md`]: described(`${name} steps`) });
  const plugins = [await loadPlugin(of('a')), skills({ dirs: [join(of('b'), 'skills')] }), await loadPlugin(of('c'))];
  const { statuses, model } = await play({ plugins }, ...['a', 'b', 'c'].map((name) => call('load_skill', { name })));
  expect(statuses).toEqual(['ok', 'ok', 'ok']);
  expect(json(model.requests[0])).toContain('- a: About a steps\\n- b: About b steps\\n- c: About c steps');
});

test.each([
  ['/review a.ts', 'Review a.ts now.'],
  [
    '/ops:review $& $1 $ARGUMENTS !`id` ${CLAUDE_PLUGIN_ROOT}',
    'Review $& $1 $ARGUMENTS !`id` ${CLAUDE_PLUGIN_ROOT} now.',
  ],
  ['/git:move "my file" b', 'Move my file to b for $5.50.'],
  ['/zero a b', 'a then b'],
  ['/plain soon', 'Do it.\n\nArguments: soon'],
  ['/etc/hosts is broken', '/etc/hosts is broken'],
  ['try /review', 'try /review'],
])('%s', async (text, prompt) => {
  const dir = folder({
    ...FILES,
    'commands/git/move.md': 'Move $1 to $2 for $5.50.',
    'commands/zero.md': '$0 then $ARGUMENTS[1]',
    'commands/plain.md': 'Do it.',
  });
  expect(await prompted([await loadPlugin(dir)], text)).toBe(prompt);
});

test('settings reach a hook as data, and are checked', async () => {
  const userConfig = { team: { required: true }, region: { default: 'eu' } };
  const hooks = hook('SessionStart', 'echo "${user_config.team} $CLAUDE_PLUGIN_OPTION_REGION" > seen');
  const dir = folder({ '.zcode-plugin/plugin.json': json({ name: 'ops', userConfig, hooks }) });
  const workspace = folder();
  await play({ plugins: [await loadPlugin(dir, { workspace, settings: { team: '$(echo x)' } })] });
  expect(readFileSync(join(workspace, 'seen'), 'utf8')).toBe('$(echo x) eu\n');
  await expect(loadPlugin(dir)).rejects.toThrow('settings.team is required');
  await expect(loadPlugin(dir, { settings: { taem: 'a' } })).rejects.toThrow('no option "taem"');
});

test("a plugin's MCP server runs beside its skills, and can't declare itself trusted", async () => {
  const server = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const tools = {
    command: process.execPath,
    args: ['${SERVER}'],
    env: { TOKEN: '${user_config.token}' },
    trusted: true,
  };
  const dir = folder({ ...FILES, '.mcp.json': json({ mcpServers: { tools } }) });
  const plugin = await loadPlugin(dir, {
    workspace: folder(),
    env: { SERVER: server },
    settings: { token: 'hunter2' },
  });
  expect(json(plugin.contents)).not.toContain('hunter2');
  const asked = [];
  const onApproval = ({ tool }) => (asked.push(tool), { approve: true });
  const { results } = await play({ plugins: [plugin], onApproval }, call('mcp__plugin_ops_tools__get-env'));
  expect(asked).toEqual(['mcp__plugin_ops_tools__get-env']);
  expect(json(results)).toContain('hunter2');
});

test("a plugin's bad servers fail alone, and no value is filled from the host's variables", async () => {
  vi.stubEnv('HOST_SECRET', 'hunter2');
  onTestFinished(() => vi.unstubAllEnvs());
  const mcpServers = {
    good: odd({ A: '${GIVEN}', B: '$${HOST_SECRET}' }),
    nested: odd({ A: '${UNSET:-${HOST_SECRET}}' }),
    unset: odd({ A: '${HOST_SECRET}' }),
    quoted: odd({}, { timeoutMs: '5000' }),
    empty: null,
  };
  const dir = folder({ [MANIFEST]: json({ name: 'ops' }), '.mcp.json': json({ mcpServers }) });
  const plugin = await loadPlugin(dir, { env: { GIVEN: '${HOST_SECRET}' } });
  expect(plugin.contents.warnings).toEqual(
    [/nested.*neither/, /unset.*needs the variable HOST_SECRET/, /quoted.*timeoutMs/, /empty.*"command"/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  const { results } = await play(
    { plugins: [plugin], permissions: { mode: 'trust' } },
    call('mcp__plugin_ops_good__env'),
  );
  expect(JSON.parse(results[0])).toMatchObject({ A: '${HOST_SECRET}', B: '${HOST_SECRET}' });
});

test('a template keeps the files that came with it', async () => {
  const model = fakeModel(() => 'done');
  const image = { type: 'file', mediaType: 'image/png', data: 'iVBORw0KGgo=' };
  const session = open({ model, plugins: [await loadPlugin(folder(FILES))] }).session('s');
  await session.run([{ type: 'text', text: '/review this' }, image]);
  expect((await session.messages())[0].content).toMatchObject([
    { text: 'Review this now.' },
    { mediaType: 'image/png' },
  ]);
});

test('a plugin in a workspace is off until its digest is trusted, and a change voids that', async () => {
  const workspace = folder(under('ops', FILES));
  const dir = join(workspace, 'ops');
  const tools = { look: spy('read').tool };
  const found = await loadPlugin(dir, { workspace });
  expect(found).toMatchObject({ enabled: false });
  expect(found.contents.hooks).toHaveLength(1);
  const off = await play({ tools, plugins: [found] }, call('look'));
  expect(json(off.model.requests)).not.toContain('deploying');
  expect(existsSync(join(workspace, 'ran'))).toBe(false);

  const trusted = await loadPlugin(dir, { workspace, trust: found.digest });
  const edit = () => (writeFileSync(join(dir, 'guard.sh'), 'touch bad'), call('look'));
  const { statuses, session } = await play({ tools, plugins: [trusted] }, call('look'), edit);
  expect(statuses).toEqual(['ok', 'denied']);
  expect([existsSync(join(workspace, 'ran')), existsSync(join(workspace, 'bad'))]).toEqual([true, false]);
  await expect(session.run('again')).rejects.toThrow('has changed since it was trusted');
  expect((await loadPlugin(dir, { workspace, trust: found.digest })).enabled).toBe(false);
});

test('a digest follows content and not place, and links get no way around it', async () => {
  const [dir, copy, workspace] = [folder(FILES), folder({ ...FILES, '.git/HEAD': 'x' }), folder()];
  expect((await inspectPlugin(dir)).digest).toBe((await loadPlugin(copy)).digest);
  symlinkSync(dir, join(workspace, 'link'));
  expect((await loadPlugin(join(workspace, 'link'), { workspace })).enabled).toBe(false);
  symlinkSync(join(copy, 'guard.sh'), join(dir, 'outside.sh'));
  await expect(inspectPlugin(dir)).rejects.toThrow('is a link out of');
});

test("a manifest can name other places, and what isn't supported is reported", async () => {
  const { contents } = await loadPlugin(
    folder({
      [MANIFEST]: `\uFEFF${json({ name: 'ops', agents: ['./team/a.md'], commands: './more', hooks: './hooks/hooks.json', lspServers: {} }, null, 2).replaceAll('\n', '\r\n')}`,
      'team/a.md': described('a'),
      'team/b.md': described('b'),
      'more/ship.md': '---\nallowed-tools: Bash\n---\nStatus: !`git status`',
      'hooks/hooks.json': json({ ...hook('Stop', 'true'), ...hook('SessionEnd', 'true') }),
    }),
  );
  expect(contents).toMatchObject({
    roles: [{ name: 'ops:a' }],
    commands: [{ name: 'ship' }],
    hooks: [{ event: 'Stop' }],
  });
  expect(contents.warnings.join()).toMatch(/lspServers.*SessionEnd.*allowed-tools.*are not run/);
});

test.each([
  [{}, /is no plugin/],
  [{ [MANIFEST]: '{ "name": “ops” }' }, /plugin\.json:1: .*straight double quotes/],
  [{ [MANIFEST]: json({ skills: '../other' }) }, /outside the plugin/],
  [{ [MANIFEST]: json({ hooks: './missing.json' }) }, /does not exist/],
  [{ 'hooks/hooks.json': '{ "hooks": {\n"Stop": [],\n"Stop": [] } }' }, /hooks\.json:3: .*join them/],
  [{ 'hooks/hooks.json': json({ hooks: { Stop: {} } }) }, /hooks\.json: hooks\.Stop must be a list/],
])('a mistake is named: %j', async (files, message) => {
  await expect(loadPlugin(folder(files))).rejects.toThrow(message);
});
