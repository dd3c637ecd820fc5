// node bench/peers/table.ts [--only a,b] [--workloads a,b] [--runs 3] [--cap 60] [--json results.json]
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { count, pick } from './arguments.ts';
import { compare, type Result } from './compare.ts';
import { subjectNames } from './subject.ts';
import { workloadNames } from './workloads.ts';

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: subjectNames.join() },
    workloads: { type: 'string', default: workloadNames.join() },
    runs: { type: 'string', default: '3' },
    cap: { type: 'string', default: '60' },
    json: { type: 'string' },
  },
});
const subjects = pick(values.only.split(','), subjectNames);
const options = { runs: count('--runs', values.runs), capMs: count('--cap', values.cap) * 1000 };

const results: Result[] = [];
for (const workload of pick(values.workloads.split(','), workloadNames)) {
  results.push(...(await compare(workload, subjects, options)));
  if (values.json) writeFileSync(values.json, JSON.stringify({ node: process.version, results }, null, 1));
}
