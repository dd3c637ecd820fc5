import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import ts from 'typescript';

const ROOT = resolve(import.meta.dirname, '..');

/** The other folders of the core that each one may import. */
const CORE = {
  common: [],
  session: ['common'],
  model: ['common', 'session'],
  permissions: ['common', 'session'],
  tools: ['common', 'session', 'permissions'],
  context: ['common', 'session', 'model', 'tools'],
  turn: ['common', 'session', 'model', 'permissions', 'tools', 'context'],
  harness: ['common', 'session', 'model', 'permissions', 'tools', 'context', 'turn'],
};

/** Folders that stand on the public API, as a host's code does. */
const OUTER = ['plugins', 'workflow', 'testing', 'adapters'];

const { paths } = JSON.parse(readFileSync(resolve(ROOT, 'tsconfig.json'), 'utf8')).compilerOptions;
const shortName = (file) => relative(ROOT, file).replaceAll(sep, '/');
const layerOf = (file) =>
  shortName(file)
    .replace(/^src\//, '')
    .split('/')[0];

/** The source file that a specifier names, or nothing for another package. */
function fileOf(specifier, importer) {
  if (specifier.startsWith('.')) return resolve(dirname(importer), specifier.replace(/\.js$/, '.ts'));
  return Object.hasOwn(paths, specifier) ? resolve(ROOT, paths[specifier][0]) : undefined;
}

/** All imports of this package's files: types, re-exports and dynamic ones too. */
const importsIn = (text, importer) =>
  ts
    .preProcessFile(text)
    .importedFiles.map(({ fileName, pos }) => ({ specifier: fileName, file: fileOf(fileName, importer), pos }))
    .filter(({ file }) => file);

function layerProblem(importer, { specifier, file }) {
  const [from, to] = [layerOf(importer), layerOf(file)];
  if (['index.ts', 'core.ts', 'protocol.ts'].includes(from)) return undefined;
  // The root export includes the workflow runner, which therefore can't import it.
  if (from === 'workflow' && to === 'core.ts') return undefined;
  if (OUTER.includes(from)) {
    if (to === 'adapters' && from !== 'adapters') return `${from} may not import an adapter.`;
    if (from === to || !specifier.startsWith('.')) return undefined;
    return `${from} reaches the rest of the package only as 'turnkeep' or 'turnkeep/*'.`;
  }
  if (!CORE[from]) return `Give src/${from} its place in scripts/eslint-imports.js.`;
  return from === to || CORE[from].includes(to) ? undefined : `${from} may not import ${to}.`;
}

const scanned = new Map();

function importsOf(file) {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  if (scanned.get(file)?.text !== text) scanned.set(file, { text, imports: importsIn(text, file) });
  return scanned.get(file).imports;
}

/** A chain of imports from `file` to `goal`, if there is one. */
function chain(file, goal, seen) {
  if (file === goal) return [file];
  if (seen.has(file)) return undefined;
  seen.add(file);
  for (const next of importsOf(file)) {
    const rest = chain(next.file, goal, seen);
    if (rest) return [file, ...rest];
  }
  return undefined;
}

/** An ESLint rule: imports point down the layers, and never form a cycle. */
export const oneWayImports = {
  meta: { type: 'problem', schema: [] },
  create: (context) => ({
    Program() {
      const { filename, sourceCode } = context;
      const seen = new Set();
      for (const imported of importsIn(sourceCode.text, filename)) {
        const cycle = chain(imported.file, filename, seen)?.map(shortName);
        const message = layerProblem(filename, imported) ?? (cycle && `Import cycle: ${cycle.join(' -> ')}.`);
        if (message) context.report({ loc: sourceCode.getLocFromIndex(imported.pos), message });
      }
    },
  }),
};
