import { defineConfig } from 'tsup';
import { buildPage } from './adapters/workbench/page/build.js';
import { entryPoints } from './scripts/entry-points.js';

export default defineConfig({
  entry: { ...entryPoints, cli: 'adapters/cli/main.ts' },
  format: 'esm',
  target: 'node22',
  splitting: true,
  removeNodeProtocol: false,
  // Loading Kysely's hundreds of files would double a cold start.
  noExternal: ['kysely'],
  clean: true,
  onSuccess: buildPage,
  dts: { entry: entryPoints, compilerOptions: { ignoreDeprecations: '6.0' } },
});
