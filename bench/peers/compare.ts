// Samples several subjects on one workload, and prints their table.
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { temporaryFolder } from '../support/folder.ts';
import { printHeader, printRow } from '../support/table.ts';
import { median } from '../support/timing.ts';
import { compile, start, type Failure } from './child.ts';
import type { Measurement } from './sample.ts';
import type { SubjectName } from './subject.ts';
import { workloads, type Workload, type WorkloadName } from './workloads.ts';

export type Figures = Measurement & { diskKB: number };
type Times = Pick<Figures, 'cpuMs' | 'wallMs'>;

export interface Result {
  workload: WorkloadName;
  subject: SubjectName;
  samples: Figures[];
  /** Missing after a failure. */
  medians?: Figures;
  failure?: Failure;
}

const sampler = compile('sample');
const root = temporaryFolder();

/** Size at rest. A write-ahead log left behind after closing is first folded into its database. */
function diskKB(dir: string): number {
  for (const wal of readdirSync(dir).filter((file) => file.endsWith('-wal'))) {
    const db = new Database(join(dir, wal.slice(0, -'-wal'.length)));
    db.pragma('wal_checkpoint(TRUNCATE)');
    db.close();
  }
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' });
  return files.reduce((bytes, file) => bytes + statSync(join(dir, file)).size, 0) / 1024;
}

async function addSample(result: Result, baseURL: string, base: Times, capMs: number): Promise<void> {
  const dir = mkdtempSync(join(root, 'sample-'));
  const sample = await start<Measurement>([sampler, result.subject, result.workload, dir, baseURL], capMs).done;
  if ('error' in sample) result.failure = sample;
  else {
    const times = { cpuMs: sample.cpuMs - base.cpuMs, wallMs: sample.wallMs - base.wallMs };
    result.samples.push({ ...sample, ...times, diskKB: diskKB(dir) });
  }
  rmSync(dir, { recursive: true });
}

function mediansOf<Sample extends Record<keyof Sample, number>>(samples: Sample[]): Sample {
  const figures = Object.keys(samples[0]!) as (keyof Sample)[];
  return Object.fromEntries(figures.map((name) => [name, median(samples.map((sample) => sample[name]))])) as Sample;
}

/** What Node takes to start with nothing to do, which a cold start isn't charged for. */
async function bareNode(): Promise<Times> {
  const code = `const u = process.cpuUsage(), wallMs = performance.now();
    console.log(JSON.stringify({ cpuMs: (u.user + u.system) / 1000, wallMs }))`;
  const samples: Times[] = [];
  while (samples.length < 5) {
    const sample = await start<Times>(['-e', code]).done;
    if ('error' in sample) throw new Error(sample.error);
    samples.push(sample);
  }
  return mediansOf(samples);
}

function print(results: Result[], { per }: Workload): void {
  const perUnit = `CPU µs/${per?.unit ?? 'unit'}`;
  printHeader('subject', 'CPU ms', 'CPU range', 'wall ms', perUnit, 'peak RSS MB', 'disk KB', 'written MB');
  for (const { subject, samples, medians, failure } of results) {
    if (!medians) {
      printRow(subject, failure?.error);
      continue;
    }
    const { cpuMs, wallMs, rssMB, diskKB, writtenMB } = medians;
    const cpu = samples.map((sample) => Math.round(sample.cpuMs));
    const range = `${Math.min(...cpu)}-${Math.max(...cpu)}`;
    printRow(subject, cpuMs, range, wallMs, per && (cpuMs * 1000) / per.units, rssMB, diskKB, diskKB && writtenMB);
  }
}

/** A subject that fails, other than by running out of time, makes the process exit with 1. */
export async function compare(
  name: WorkloadName,
  subjects: SubjectName[],
  { runs, capMs = 60_000 }: { runs: number; capMs?: number },
): Promise<Result[]> {
  const workload: Workload = workloads[name];
  const base = workload.cold ? await bareNode() : { cpuMs: 0, wallMs: 0 };
  const results = subjects.map((subject): Result => ({ workload: name, subject, samples: [] }));
  const mock = workload.wire ? start([compile('mock')]).child : undefined;
  try {
    const baseURL = mock ? String(await once(mock.stdout, 'data')).trim() : '';
    // Runs are interleaved so that the machine's noise spreads evenly. A subject that failed is not repeated.
    for (let run = 0; run < runs; run++) {
      for (const result of results) if (!result.failure) await addSample(result, baseURL, base, capMs);
    }
  } finally {
    mock?.kill();
  }
  for (const result of results) {
    if (!result.failure) result.medians = mediansOf(result.samples);
    else if (result.failure.stderr !== undefined) {
      console.error(result.failure.stderr);
      process.exitCode = 1;
    }
  }
  console.log(`\n### ${name}\n`);
  print(results, workload);
  return results;
}
