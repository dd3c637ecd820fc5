import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { HarnessError } from 'turnkeep';

const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/main.js', 'main.js', 'text/javascript'],
  ['/main.css', 'main.css', 'text/css'],
  ['/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

/** The built page, by path. No request ever names a file. */
export async function loadAssets(): Promise<Map<string, () => Response>> {
  try {
    const root = dirname(createRequire(import.meta.url).resolve('turnkeep/package.json'));
    const assets = FILES.map(async ([path, file, type]) => {
      const text = await readFile(join(root, 'dist/workbench-page', file), 'utf8');
      return [path, () => new Response(text, { headers: { 'content-type': `${type}; charset=utf-8` } })] as const;
    });
    return new Map(await Promise.all(assets));
  } catch (cause) {
    const advice = 'If you bundle your server, keep turnkeep external. In a checkout, run "npm run build".';
    throw new HarnessError('missing_package', `The workbench's page is not in turnkeep/dist. ${advice}`, { cause });
  }
}
