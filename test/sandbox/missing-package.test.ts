import { readdirSync } from 'node:fs';
import { sandbox } from 'turnkeep/sandbox';
import { workspace } from 'turnkeep/workspace';
import { expect, test, vi } from 'vitest';
import { call, folder, play } from '../support/kit.js';

vi.mock('@anthropic-ai/sandbox-runtime', () => {
  throw new Error('Cannot find package');
});

test('without its package, nothing runs and the error says what to install', async () => {
  const root = folder();
  const options = { plugins: [workspace({ root, sandbox: sandbox() })], permissions: { mode: 'trust' } };
  const { results } = await play(options, call('run_shell', { command: 'echo x > made' }));
  expect(results[0]).toContain('npm install @anthropic-ai/sandbox-runtime');
  expect(readdirSync(root)).toEqual([]);
});
