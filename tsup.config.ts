import { defineConfig } from 'tsup';
import { entryPoints } from './scripts/entry-points.js';

export default defineConfig({
  entry: entryPoints,
  format: 'esm',
  target: 'node22',
  splitting: true,
  removeNodeProtocol: false,
  clean: true,
  dts: { compilerOptions: { ignoreDeprecations: '6.0' } },
});
