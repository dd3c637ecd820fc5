import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createHarness, defineTool } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { onTestFinished } from 'vitest';

/** A harness that closes with the test, and retries without delay. */
export function open(options) {
  const harness = createHarness({ retry: { baseDelayMs: 1 }, ...options });
  onTestFinished(() => harness.close());
  return harness;
}

/** A tool that takes any object, and records its inputs in `runs`. */
export function spy(effect, execute = () => 'ok', rest = {}) {
  const runs = [];
  const tool = defineTool({
    description: 'A test tool.',
    effect,
    inputSchema: { type: 'object' },
    ...rest,
    execute: (input, context) => (runs.push(input), execute(input, context)),
  });
  return { tool, runs };
}

export const call = (name, input = {}, id = undefined) => ({ call: name, input, id });

/** Runs one turn in which the model gives these replies, then "done". A function gives its reply when its step comes. */
export async function play(options, ...replies) {
  const model = fakeModel(({ index }) =>
    typeof replies[index] === 'function' ? replies[index]() : (replies[index] ?? 'done'),
  );
  const harness = open({ model, ...options });
  const session = harness.session('s');
  const statuses = [];
  session.on('tool.ended', ({ status }) => statuses.push(status));
  const turn = await session.run('go');
  return { turn, harness, session, model, statuses, results: model.requests.at(-1).results };
}

/** A temporary folder with these files, removed with the test. */
export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'turnkeep-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}
