import { execFileSync } from 'node:child_process';
import { build } from 'esbuild';

/** An esbuild plugin: it runs each `*.precomputed.ts` module, and puts the JSON that it exports in its place. */
export const precompute = {
  name: 'precompute',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.precomputed\.ts$/ }, async ({ path }) => {
      const contents = `import * as all from ${JSON.stringify(path)}; console.log(JSON.stringify(all));`;
      const { outputFiles } = await build({
        stdin: { contents, resolveDir: process.cwd() },
        bundle: true,
        packages: 'external',
        platform: 'node',
        format: 'esm',
        write: false,
      });
      const json = execFileSync(process.execPath, ['--input-type=module'], { input: outputFiles[0].text });
      return { contents: json, loader: 'json' };
    }),
};
