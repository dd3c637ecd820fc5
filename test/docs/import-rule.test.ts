import { resolve } from 'node:path';
import { Linter } from 'eslint';
import { expect, test } from 'vitest';
import { oneWayImports } from '../../scripts/eslint-imports.js';

const config = {
  files: ['**/*.ts'],
  plugins: { turnkeep: { rules: { imports: oneWayImports } } },
  rules: { 'turnkeep/imports': 'error' },
};
const lint = (file, specifier) =>
  new Linter().verify(`import '${specifier}';`, config, resolve(file)).map(({ message }) => message);

test.each([
  ['src/session/new.ts', '../turn/loop.js', 'session may not import turn'],
  ['src/model/new.ts', '../tools/tool.js', 'model may not import tools'],
  ['src/harness/new.ts', 'turnkeep', 'harness may not import index.ts'],
  ['src/testing/new.ts', '../session/log.js', "only as 'turnkeep'"],
  ['src/plugins/new.ts', 'turnkeep/sqlite', 'may not import an adapter'],
  ['src/tools/tool.ts', './registry.js', 'Import cycle'],
])('the layers of architecture.md refuse %s importing %s', (file, specifier, message) => {
  expect(lint(file, specifier)).toEqual([expect.stringContaining(message)]);
});

test.each([
  ['src/tools/new.ts', '../permissions/policy.js'],
  ['adapters/new/index.ts', '../sql/rows.js'],
  ['adapters/new/index.ts', 'turnkeep'],
])('they let %s import %s', (file, specifier) => {
  expect(lint(file, specifier)).toEqual([]);
});
