import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from 'turnkeep/config';
import { workspace } from 'turnkeep/workspace';
import { describe, expect, test } from 'vitest';
import { call, folder, play } from '../support/kit.js';

const write = (path) => call('write_file', { path, content: 'x' });
const FILE = 'conf/[prod] (a){b}.yaml';
const POLICY = 'permissions: { mode: trust }\nplugins: ["../[ops]"]\nsubagents: { dirs: [../roles] }\n';
const FILES = { '[ops]/plugin.json': '{ "name": "ops" }', 'roles/a.md': '---\ndescription: A\n---\nLook.' };

describe.each([
  ['the file', 'workspace: { root: .. }', () => ({})],
  ['code', '', (root) => ({ plugins: [workspace({ root })] })],
  ['a function', '', (root) => ({ plugins: () => [workspace({ root })] })],
])('in a workspace from %s', (_, section, codeOf) => {
  test.each([
    call('read_file', { path: FILE }),
    write(FILE),
    write('[ops]/hooks/hooks.json'),
    write('roles/b.md'),
    call('run_shell', { command: "echo x > '[ops]/.lsp.json'" }),
  ])('$call $input asks, in trust mode too', async (change) => {
    const root = folder({ ...FILES, [FILE]: POLICY + section });
    const options = await loadConfig(join(root, FILE), codeOf(root));
    const { turn, statuses } = await play(options, write('conf/notes.txt'), change);
    expect(statuses).toEqual(['ok']);
    expect(turn.pending).toMatchObject([
      { tool: change.call, reason: expect.stringMatching(/sensitive|configuration/) },
    ]);
  });
});

test('a plugin that is the whole workspace is sensitive as a whole', async () => {
  const root = folder({
    'a.yaml': 'workspace: { root: . }\npermissions: { mode: trust }\nplugins: [.]',
    'plugin.json': '{}',
  });
  const { turn } = await play(await loadConfig(join(root, 'a.yaml')), write('hooks/hooks.json'));
  expect(turn.status).toBe('waiting');
});

test('with sandbox: true, a script reaches neither the outside nor the policy', async () => {
  const text = 'workspace: { root: ., sandbox: true }\npermissions: { mode: trust }';
  const outside = folder();
  const root = folder({ 'a.yaml': text, 'run.sh': `touch made ${outside}/f; echo x > a.yaml` });
  await play(await loadConfig(join(root, 'a.yaml')), call('run_shell', { command: 'bash run.sh' }));
  expect([existsSync(join(root, 'made')), existsSync(join(outside, 'f'))]).toEqual([true, false]);
  expect(readFileSync(join(root, 'a.yaml'), 'utf8')).toBe(text);
});
