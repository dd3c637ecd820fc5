import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const root = resolve(import.meta.dirname, '../..');
const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'bench/README.md',
  ...readdirSync(resolve(root, 'docs')).map((name) => `docs/${name}`),
]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(resolve(root, path), 'utf8') }));

/** Each sample is a module of its own. It may use these names without declaring them, and imports all others. */
const GLOBALS = `
  declare const harness: import('turnkeep').Harness;
  declare const session: import('turnkeep').Session;
  declare const model: import('ai').LanguageModel;
`;

/** A page's samples as files beside it, padded so that an error gives the line in the page. */
const samplesOf = ({ path, text }) =>
  [...text.matchAll(/^ *```(?:ts|typescript)\n([^]*?)^ *```/gm)].map((match, index) => [
    resolve(root, `${path}.${index + 1}.ts`),
    `${'\n'.repeat(text.slice(0, match.index).split('\n').length)}${match[1]}export {};`,
  ]);

test('every TypeScript sample compiles', { timeout: 120_000 }, () => {
  const samples = pages.flatMap(samplesOf);
  const files = new Map([...samples, [resolve(root, 'docs/globals.d.ts'), GLOBALS]]);
  const { config } = ts.readConfigFile(resolve(root, 'tsconfig.json'), ts.sys.readFile);
  // `tsc --init` turns this option on.
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root, { exactOptionalPropertyTypes: true });
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => files.get(resolve(file)) ?? ts.sys.readFile(file);
  const program = ts.createProgram([...files.keys()], options, host);
  const problems = samples
    .map(([file]) => program.getSourceFile(file))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(samples.length).toBeGreaterThan(0);
  expect(ts.formatDiagnostics(problems, host)).toBe('');
});

test('every link to a file leads to one', () => {
  const broken = pages.flatMap(({ path, text }) =>
    [...text.replace(/```[^]*?```/g, '').matchAll(/\]\((?!\w+:)([^)#]+)/g)]
      .filter(([, target]) => !existsSync(resolve(root, dirname(path), target)))
      .map(([, target]) => `${path}: ${target}`),
  );
  expect(broken).toEqual([]);
});

test('every link to a section leads to one', () => {
  const anchorsOf = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!\w+:)([^)#]*)#([^)]+)/g)]
      .filter(
        ([, file, anchor]) =>
          !anchorsOf(file ? resolve(root, dirname(path), file) : resolve(root, path)).includes(anchor),
      )
      .map(([link]) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('errors.md explains every error code', () => {
  const source = readFileSync(resolve(root, 'src/common/harness-error.ts'), 'utf8');
  const codes = [...source.matchAll(/^ {2}\| '(\w+)'/gm)].map(([, code]) => code);
  const { text } = pages.find(({ path }) => path === 'docs/errors.md');
  expect([...text.matchAll(/^\| `(\w+)`/gm)].map(([, code]) => code).sort()).toEqual(codes.sort());
});
