import { readFileSync } from 'node:fs';

const { paths } = JSON.parse(readFileSync(new URL('../tsconfig.json', import.meta.url), 'utf8')).compilerOptions;

/** The source file of each public entry point, by its name in `dist`. `paths` in tsconfig.json is the one list. */
export const entryPoints = Object.fromEntries(
  Object.entries(paths).map(([name, [file]]) => [name.split('/')[1] ?? 'index', file]),
);
