import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mcp } from 'turnkeep/mcp';
import { fakeModel } from 'turnkeep/testing';
import { call, folder, open } from '../support/kit.js';
import { soon } from '../support/sessions.js';

export const program = (name) => join(import.meta.dirname, '../../node_modules/.bin', name);
export const everything = { command: process.execPath, args: [program('mcp-server-everything')] };
export const until = soon;

export const odd = (env = {}, rest = {}) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, 'odd-server.js')],
  env,
  ...rest,
});

export function logFile() {
  const LOG = join(folder({ log: '' }), 'log');
  return { LOG, lines: () => readFileSync(LOG, 'utf8').split('\n') };
}

/** A harness whose model makes the call that its input names, and replies with the result. */
export function rig(servers, { settings, ...options } = {}) {
  const model = fakeModel(({ prompt, inputs, results }) => {
    if (prompt.at(-1).role === 'tool') return results.at(-1);
    const wanted = /\["mcp__.*\]/.exec(inputs.at(-1));
    return wanted ? call(...JSON.parse(wanted[0])) : 'hello';
  });
  const harness = open({ model, plugins: [mcp({ servers, ...settings })], permissions: { mode: 'trust' }, ...options });
  const warnings = [];
  const statuses = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  harness.on('tool.ended', ({ status }) => statuses.push(status));
  const run = (tool, input = {}, { id = 's', actor, tenant } = {}) =>
    (tenant ? harness.tenant(tenant) : harness).session(id).run(JSON.stringify([`mcp__${tool}`, input]), { actor });
  const use = async (...args) => (await run(...args)).text;
  const offered = async () => (await harness.session('s').run('hi'), model.requests.at(-1).toolNames);
  return { harness, model, warnings, statuses, run, use, offered };
}

/** A process that has ended counts as gone, whether or not anything has reaped it. */
export function isRunning(pid) {
  try {
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
