import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const outdir = 'dist/workbench-page';
const BUNDLED = ['preact', 'marked', 'diff'];

/** Bundles the page for a browser, with the licences of the packages in it. tsup calls it, in the project's root. */
export async function buildPage() {
  await build({
    entryPoints: ['main.tsx', 'main.css', 'index.html', 'icon.svg'].map((file) =>
      join('adapters/workbench/page', file),
    ),
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    logLevel: 'error',
  });
  const licence = (name) => `${name}\n\n${readFileSync(join('node_modules', name, 'LICENSE'), 'utf8')}`;
  writeFileSync(join(outdir, 'LICENSES.txt'), BUNDLED.map(licence).join('\n\n'));
}
