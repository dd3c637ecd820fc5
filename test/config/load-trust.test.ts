import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspectConfig, loadConfig } from 'turnkeep/config';
import { expect, test } from 'vitest';
import { call, folder, play, spy } from '../support/kit.js';

const CONFIG = `
limits: { steps: "\${STEPS}" }
permissions: { mode: trust, deny: [drop] }
hookEnv: { WORD: "\${WORD}" }
hooks:
  PreToolUse:
    - hooks: [{ command: 'printf %s "\${WORD}" > ran' }]
plugins: [tools]
`;
const PLUGIN = {
  '.claude-plugin/plugin.json': '{ "name": "tools" }',
  'commands/hello.md': 'Say hello.',
};
const under = (dir, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [`${dir}/${path}`, text]));
const RESTRICTIONS = {
  permissions: { deny: ['drop'] },
  plugins: [{ name: 'config', configPaths: [expect.any(String)] }],
};
const env = { STEPS: '5', WORD: '$(echo a); b' };

function repository() {
  const root = folder({ 'turnkeep.yaml': CONFIG, ...under('tools', PLUGIN) });
  return { root, path: join(root, 'turnkeep.yaml') };
}

test.each([false, undefined, 'sha256:other'])('with trust %s, only restrictions apply', async (trust) => {
  expect(await loadConfig(repository().path, {}, { trust, env: {} })).toEqual(RESTRICTIONS);
});

test('inspection shows what needs trust, and its digest switches that on', async () => {
  const { root, path } = repository();
  const { digest, needsTrust, variables, plugins } = await inspectConfig(path);
  expect(Object.keys(needsTrust)).toEqual(['limits', 'permissions', 'hookEnv', 'hooks', 'plugins']);
  expect([needsTrust.permissions, variables]).toEqual([{ mode: 'trust' }, ['STEPS', 'WORD']]);
  expect(plugins).toMatchObject([{ commands: [{ name: 'hello' }] }]);
  expect(existsSync(join(root, 'ran'))).toBe(false);

  const options = await loadConfig(
    path,
    { tools: { save: spy('write').tool, drop: spy('write').tool } },
    { trust: digest, env },
  );
  expect(options.plugins.at(-1).enabled).toBe(true);
  expect((await play(options, call('save'))).statuses).toEqual(['ok']);
  expect(readFileSync(join(root, 'ran'), 'utf8')).toBe(env.WORD);
});

test.each(['turnkeep.yaml', 'tools/commands/hello.md'])('a change to %s ends the trust', async (changed) => {
  const { root, path } = repository();
  const { digest } = await inspectConfig(path);
  appendFileSync(join(root, changed), '\n# more');
  expect(await loadConfig(path, {}, { trust: digest, env })).toEqual(RESTRICTIONS);
});

test("a file outside the workspace needs the digest of the workspace's plugin", async () => {
  const text = 'workspace: { root: repo }\nplugins: [{ path: repo/tools, trust: "${DIGEST}" }]';
  const root = folder({
    'bare.yaml': 'workspace: { root: repo }\nplugins: [repo/tools]',
    'pinned.yaml': text,
    ...under('repo/tools', PLUGIN),
  });
  const off = (await loadConfig(join(root, 'bare.yaml'))).plugins.at(-1);
  const on = (await loadConfig(join(root, 'pinned.yaml'), {}, { env: { DIGEST: off.digest } })).plugins.at(-1);
  expect([off.enabled, on.enabled]).toEqual([false, true]);
});
