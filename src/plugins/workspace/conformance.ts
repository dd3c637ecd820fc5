import assert from 'node:assert/strict';
import { buffer } from 'node:stream/consumers';
import type { Awaitable } from 'turnkeep';
import type { Workspace } from './workspace.js';

/**
 * Checks a `Workspace`. `create` must give a new, empty one each time. With a runner's `test`, it registers one test
 * for each rule. Without, it runs them all and rejects at the first that fails.
 */
export async function workspaceConformance(
  create: () => Awaitable<Workspace>,
  test?: (name: string, run: () => Promise<void>) => unknown,
): Promise<void> {
  for (const [name, check] of Object.entries(CHECKS)) {
    const run = async () => check(await create(), await create());
    if (test) test(`a workspace ${name}`, run);
    else await run();
  }
}

const never = () => new AbortController().signal;

async function fill(workspace: Workspace, files: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(files))
    await workspace.write(`${workspace.root}/${path}`, Buffer.from(text));
}

async function sorted<T>(items: AsyncIterable<T>, label: (item: T) => string): Promise<string[]> {
  const labels: string[] = [];
  for await (const item of items) labels.push(label(item));
  return labels.sort();
}

const TREE = {
  '.gitignore': '*.log\nbuild/\n',
  '.git/config': 'needle',
  '.hidden': 'needle',
  'a.log': 'needle',
  'build/out': 'needle',
  'src/.gitignore': '!kept.log\n',
  'src/kept.log': 'hay\r\nNeedle\r\n',
  'src/名 前.bin': 'needle\0',
};

const CHECKS: Record<string, (workspace: Workspace, other: Workspace) => Promise<void>> = {
  async 'has an identity of its own'(workspace, other) {
    assert.notEqual(workspace.id, other.id);
  },

  async 'writes, reads and removes bytes, making folders as needed'(workspace) {
    const [path, bytes] = [`${workspace.root}/a/b/ü.bin`, Buffer.from([0, 255, 13, 10])];
    assert.equal(await workspace.stat(path), undefined);
    await workspace.write(path, bytes);
    const first = await workspace.stat(path);
    assert.deepEqual([await buffer(workspace.read(path)), first?.type, first?.size], [bytes, 'file', 4]);
    assert.deepEqual(await workspace.entries(`${workspace.root}/a`), [{ name: 'b', type: 'directory' }]);
    await workspace.write(path, Buffer.from('same'));
    assert.notEqual((await workspace.stat(path))?.version, first?.version);
    await assert.rejects(workspace.write(`${workspace.root}/a`, bytes));
    await workspace.remove(path);
    await assert.doesNotReject(workspace.remove(path));
    assert.equal(await workspace.stat(path), undefined);
    await assert.rejects(buffer(workspace.read(path)));
  },

  async "gives real paths, also of what doesn't exist"(workspace) {
    const { root } = workspace;
    assert.deepEqual(
      [await workspace.realPath(`${root}/.`), await workspace.realPath(`${root}/x/../y//z`)],
      [root, `${root}/y/z`],
    );
    assert.ok(!(await workspace.realPath(`${root}/../elsewhere`)).startsWith(`${root}/`));
  },

  async 'lists the files that git would'(workspace) {
    await fill(workspace, TREE);
    const found = await sorted(workspace.files(workspace.root, never()), (path) =>
      path.slice(workspace.root.length + 1),
    );
    assert.deepEqual(found, ['.gitignore', '.hidden', 'src/.gitignore', 'src/kept.log', 'src/名 前.bin']);
  },

  async 'searches the text of those files'(workspace) {
    await fill(workspace, TREE);
    const search = (pattern: string, path = workspace.root) =>
      sorted(
        workspace.search({ pattern, path, signal: never() }),
        (hit) => `${hit.path.slice(workspace.root.length + 1)}:${hit.line}:${hit.text}`,
      );
    assert.deepEqual(await search('(?i)^ne+dle'), ['.hidden:1:needle', 'src/kept.log:2:Needle']);
    assert.deepEqual(await search('y$', `${workspace.root}/src/kept.log`), ['src/kept.log:1:hay']);
    await assert.rejects(search('('));
  },

  async 'that runs commands gives their output and exit code, and can stop them'(workspace) {
    if (!workspace.spawn) return;
    await fill(workspace, { here: 'found' });
    let output = '';
    const options = {
      env: { WORD: 'given' },
      onOutput: (chunk: Uint8Array) => void (output += Buffer.from(chunk).toString()),
    };
    assert.equal((await (await workspace.spawn('cat - here; echo "$WORD" >&2; exit 3', options)).exited).code, 3);
    assert.ok(output.includes('found') && output.includes('given'));
    const sleeper = await workspace.spawn('sleep 60', options);
    await sleeper.kill();
    assert.notEqual((await sleeper.exited).code, 0);
  },
};
