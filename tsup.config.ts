import { defineConfig } from 'tsup';
import { buildPage } from './adapters/workbench/page/build.js';
import { entryPoints } from './scripts/entry-points.js';
import { precompute } from './scripts/precompute.js';

/** Loading these file by file would double a cold start. They stay dependencies, so their licences come along. */
const BUNDLED = ['kysely', 'p-queue', 'eventemitter3', '@cfworker/json-schema'];

export default defineConfig({
  entry: { ...entryPoints, cli: 'adapters/cli/main.ts' },
  format: 'esm',
  target: 'node22',
  splitting: true,
  removeNodeProtocol: false,
  noExternal: BUNDLED,
  esbuildPlugins: [precompute],
  clean: true,
  onSuccess: buildPage,
  dts: { entry: entryPoints, compilerOptions: { ignoreDeprecations: '6.0' } },
});
