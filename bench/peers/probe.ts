// node bench/peers/probe.ts [subject ...]
// How often side effects happen when a process is killed in the middle of a step, and when a message comes twice.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { temporaryFolder } from '../support/folder.ts';
import { printHeader, printRow } from '../support/table.ts';
import { pick } from './arguments.ts';
import { compile, start } from './child.ts';
import type { Action, Report } from './probe-action.ts';
import { subjectNames, type SubjectName } from './subject.ts';

const DURABLE: SubjectName[] = ['turnkeep', 'pi-durable', 'langchain-delta', 'mastra-durable'];
const SCENARIOS: Action[] = ['recover', 'same id, in sequence', 'same id, at once', 'new id, in sequence'];
/** Time to store the second result before the kill. */
const GRACE_MS = 500;

const program = compile('probe-action');
const root = temporaryFolder();

async function scenario(subject: SubjectName, action: Action): Promise<void> {
  const dir = mkdtempSync(join(root, 'scenario-'));
  const log = join(dir, 'log');
  writeFileSync(log, '');
  const perTool = (kind: 'start' | 'effect') =>
    [0, 1, 2].map((index) => readFileSync(log, 'utf8').split(`${kind} ${index}`).length - 1);
  const launch = (action: Action) => start<Report>([program, subject, action, dir], 60_000);
  if (action === 'recover') {
    const { child, done } = launch('crash');
    while (!perTool('effect')[1] && child.exitCode === null && child.signalCode === null) await sleep(5);
    await sleep(GRACE_MS);
    child.kill('SIGKILL');
    await done;
  }
  const report = await launch(action).done;
  const counts = [perTool('start').join(), perTool('effect').join()];
  if ('error' in report) printRow(subject, action, report.error, ...counts);
  else printRow(subject, action, report.outcome, ...counts, `${report.modelCalls}`, report.ms);
}

const subjects = process.argv.length > 2 ? pick(process.argv.slice(2), subjectNames) : DURABLE;
printHeader('subject', 'scenario', 'outcome', 'starts per tool', 'effects per tool', 'model calls', 'ms');
for (const subject of subjects) {
  for (const action of SCENARIOS) await scenario(subject, action);
}
