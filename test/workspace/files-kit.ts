import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeModel } from 'turnkeep/testing';
import { workspace } from 'turnkeep/workspace';
import { call, open } from '../support/kit.ts';

export const read = (path, range = {}) => call('read_file', { path, ...range });
export const write = (path, content) => call('write_file', { path, content });
export const edit = (path, oldText, newText, replaceAll = undefined) =>
  call('edit_file', { path, oldText, newText, replaceAll });
export const grep = (pattern, rest = {}) => call('grep', { pattern, ...rest });
export const list = (input = {}) => call('list_dir', input);
export const textOf = (root, path) => readFileSync(join(root, path), 'utf8');

/** An agent on `root`. Each `act` is a turn with these replies, and gives the turn with its calls' results. */
export function agent(root, { plugins = [], ...options } = {}) {
  let replies = [];
  const model = fakeModel(() => replies.shift() ?? 'done');
  const harness = open({
    model,
    plugins: [workspace({ root }), ...plugins],
    permissions: { mode: 'edit' },
    ...options,
  });
  const actIn =
    (session) =>
    async (...script) => {
      replies = [...script];
      const turn = await session.run('go');
      const results = model.requests.at(-1).results.slice(-script.flat().length);
      return { ...turn, results, last: results.at(-1) };
    };
  const session = harness.session('s');
  return { harness, session, model, actIn, act: actIn(session) };
}
