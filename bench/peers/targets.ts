// node bench/peers/targets.ts [workload ...] [--runs 5]
// Measures Turnkeep beside the best peers, and exits with 1 if a target is missed. Goals are only reported.
import { parseArgs } from 'node:util';
import { printHeader, printRow } from '../support/table.ts';
import { count, pick } from './arguments.ts';
import { compare, type Figures } from './compare.ts';
import type { SubjectName } from './subject.ts';
import { workloadNames, type WorkloadName } from './workloads.ts';

interface Bar {
  figure: keyof Figures;
  /** The least ratio of the best rival's figure to the subject's. */
  target?: number;
  /** The ratio to aim for. */
  goal?: number;
  subject?: SubjectName;
  rivals?: SubjectName[];
}

const DURABLE: SubjectName[] = ['langchain-delta', 'pi-durable'];

const BARS: Record<WorkloadName, Bar[]> = {
  'steps-20': [{ figure: 'cpuMs', target: 4 }],
  'steps-200': [{ figure: 'cpuMs', target: 8, goal: 15 }],
  'steps-1000': [
    { figure: 'cpuMs', target: 12, goal: 15 },
    { figure: 'diskKB', target: 1 },
    { figure: 'cpuMs', target: 2, subject: 'turnkeep-memory', rivals: ['pi'] },
  ],
  'writes-200': [{ figure: 'cpuMs', target: 6 }],
  stream: [{ figure: 'cpuMs', target: 1.5 }],
  fanout: [
    { figure: 'cpuMs', target: 8 },
    { figure: 'rssMB', target: 2 },
  ],
  cold: [
    { figure: 'cpuMs', target: 1, goal: 2 },
    { figure: 'wallMs', goal: 2 },
  ],
  overlap: [{ figure: 'wallMs', target: 1.5 }],
  'wire-200': [{ figure: 'cpuMs', target: 1.8 }],
};

const { values, positionals } = parseArgs({
  options: { runs: { type: 'string', default: '5' } },
  allowPositionals: true,
});
const runs = count('--runs', values.runs);

const outcomes = [];
for (const workload of positionals.length ? pick(positionals, workloadNames) : workloadNames) {
  const bars = BARS[workload].map((bar) => ({ subject: 'turnkeep' as const, rivals: DURABLE, ...bar }));
  const subjects = new Set<SubjectName>(['floor-sqlite', ...bars.flatMap((bar) => [bar.subject, ...bar.rivals])]);
  const results = await compare(workload, [...subjects], { runs });
  for (const bar of bars) {
    // If the subject or a rival has no figure, there is no ratio, and the target is missed.
    const figureOf = (name: SubjectName) =>
      results.find(({ subject }) => subject === name)?.medians?.[bar.figure] ?? NaN;
    outcomes.push({ ...bar, workload, ratio: Math.min(...bar.rivals.map(figureOf)) / figureOf(bar.subject) });
  }
}

const verdict = (ratio: number, least?: number) => least && `${least}x ${ratio >= least ? 'met' : 'missed'}`;

console.log('\n### Best rival over Turnkeep\n');
printHeader('workload', 'figure', 'subject', 'ratio', 'target', 'goal');
for (const { workload, figure, subject, ratio, target, goal } of outcomes) {
  printRow(workload, figure, subject, `${ratio.toFixed(2)}x`, verdict(ratio, target), verdict(ratio, goal));
}
const targets = outcomes.filter(({ target }) => target);
const met = targets.filter(({ ratio, target }) => ratio >= target!);
console.log(`\n${met.length} of ${targets.length} targets met`);
if (met.length < targets.length) process.exitCode = 1;
