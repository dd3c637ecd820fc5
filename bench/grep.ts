/** The time of a whole call of the `grep` tool, beside bare ripgrep, on a tree of 50,000 files. */

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { rgPath } from '@vscode/ripgrep';
import { createHarness } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { temporaryFolder } from './support/folder.ts';
import { printHeader, printRow } from './support/table.ts';
import { medianTimes } from './support/timing.ts';

const FILES = 50_000;
const FILES_PER_FOLDER = 50;
const FILES_PER_MARK = 499;
const MARKED = Math.ceil(FILES / FILES_PER_MARK);

// Each has fewer hits than the tool gives. With more, it would stop early while ripgrep went on.
const SEARCHES: Record<string, { pattern: string; glob?: string; hits: number }> = {
  'no match': { pattern: 'absent', hits: 0 },
  'one file': { pattern: 'const id = 31415;', hits: 1 },
  'many files': { pattern: 'TODO\\(\\w+\\)', hits: MARKED },
  'with a glob': { pattern: 'TODO', glob: '*.ts', hits: Math.ceil(MARKED / 2) },
};

const root = temporaryFolder();
const body = 'const value = compute(input); // a line of a file\n'.repeat(40);
for (let id = 0; id < FILES; id++) {
  const folder = join(root, `package${Math.floor(id / 1000)}`, `module${Math.floor(id / FILES_PER_FOLDER)}`);
  if (id % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
  const mark = id % FILES_PER_MARK ? '' : '// TODO(later)\n';
  writeFileSync(join(folder, `file${id}.${id % 2 ? 'js' : 'ts'}`), `const id = ${id};\n${body}${mark}`);
}

const harness = createHarness({ model: fakeModel([]), plugins: [workspace({ root })] });
let sessions = 0;

async function grepTool(pattern: string, glob?: string): Promise<string> {
  const receipt = await harness.session(String(sessions++)).call('grep', { pattern, glob });
  const result = await receipt.result();
  assert.equal(result.callStatus, 'ok', result.text);
  return result.text;
}

async function bareRipgrep(pattern: string, glob?: string): Promise<string> {
  const args = ['--no-config', '--line-number', ...(glob ? ['--glob', glob] : []), pattern];
  const child = spawn(rgPath, args, { cwd: root, stdio: ['ignore', 'pipe', 'inherit'] });
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  return output;
}

const hitsIn = (output: string) => (output.match(/^\S+:\d+:.*$/gm) ?? []).toSorted();

printHeader('search', 'hits', 'grep ms', 'ripgrep ms', 'ratio (target: under 1.3)');
for (const [name, { pattern, glob, hits }] of Object.entries(SEARCHES)) {
  const cases = { tool: () => grepTool(pattern, glob), bare: () => bareRipgrep(pattern, glob) };
  const found = hitsIn(await cases.tool());
  assert.equal(found.length, hits);
  assert.deepEqual(found, hitsIn(await cases.bare()));
  const { tool, bare } = await medianTimes(cases, { rounds: 11 });
  printRow(name, `${hits}`, tool, bare, `${(tool / bare).toFixed(2)}x`);
}
await harness.close();
