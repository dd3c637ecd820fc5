// One process of the probe. Its step makes three calls with side effects, which end after 100, 200 and 2000 ms.
// Arguments: <subject> <action> <dir>
import './loopback.ts';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FINAL, promptFor, stats } from './model.ts';
import { loadSubject } from './subject.ts';
import { makeTools } from './workloads.ts';

export type Action = keyof typeof actions;

export interface Report {
  outcome: string;
  modelCalls: number;
  ms: number;
}

const [name, action, dir] = process.argv.slice(2) as [string, Action, string];
const tools = makeTools(async ({ index }) => {
  appendFileSync(join(dir, 'log'), `start ${index}\n`);
  await sleep([100, 200, 2000][index]);
  appendFileSync(join(dir, 'log'), `effect ${index}\n`);
}, false);
const runner = await (await loadSubject(name)).open({ tools, dir });
const turn = { session: 'main', id: 'message-1', text: promptFor('three', 'main'), onText() {} };

const describe = (answer: Promise<string | undefined>) =>
  answer.then(
    (text) => (text?.endsWith(FINAL) ? 'answered' : 'no answer'),
    (error: Error & { id?: string }) => `threw ${error.id ?? error.message}`,
  );
const send = (id = turn.id) => describe(runner.turn({ ...turn, id }));
const actions = {
  crash: send,
  recover: () => (runner.recover ? describe(runner.recover(turn)) : 'no recovery API'),
  'same id, in sequence': async () => [await send(), await send()].join(', '),
  'same id, at once': async () => (await Promise.all([send(), send()])).join(', '),
  'new id, in sequence': async () => [await send(), await send('message-2')].join(', '),
};

const began = performance.now();
const outcome = await actions[action]();
console.log(JSON.stringify({ outcome, modelCalls: stats.calls, ms: performance.now() - began } satisfies Report));
process.exit(0);
