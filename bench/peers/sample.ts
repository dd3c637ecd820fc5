// One sample, in a process of its own: runs a workload on a subject, verifies it, and prints its measurements.
// Arguments: <subject> <workload> <dir> [baseURL]
import './loopback.ts';
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs } from '../support/timing.ts';
import { DELTA, FINAL, promptFor, scripts, stats, type ScriptName } from './model.ts';
import { loadSubject } from './subject.ts';
import { makeTools, workloads, type Workload, type WorkloadName } from './workloads.ts';

export interface Measurement {
  cpuMs: number;
  wallMs: number;
  rssMB: number;
  writtenMB: number;
  /** How many pieces of text the listener got. */
  events: number;
}

const [subjectName, workloadName, dir, baseURL] = process.argv.slice(2) as [string, WorkloadName, string, string?];
const workload: Workload = workloads[workloadName];
const print = (value: Measurement | { progress: number }) => writeSync(1, `${JSON.stringify(value)}\n`);

/** The bytes that this process has passed to write calls, sockets included. Linux only. */
const written = () =>
  existsSync('/proc/self/io') ? Number(/wchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))![1]) : 0;

let executions = 0;
let toolMs = 0;
const tools = makeTools(() => {
  if (++executions % 25 === 0) print({ progress: executions });
  return toolMs && sleep(toolMs);
}, !workload.writes);
const subject = await loadSubject(subjectName);
const runner = await subject.open({ tools, dir, baseURL });

async function playAndVerify(script: ScriptName, sessions: number, prefix: string): Promise<number> {
  const { steps, calls, deltas } = scripts[script];
  let chars = 0;
  let events = 0;
  executions = stats.calls = stats.history = 0;
  const onText = (text: string) => {
    chars += text.length;
    events++;
  };
  const finals = await Promise.all(
    Array.from({ length: sessions }, (_, i) =>
      runner.turn({ session: prefix + i, text: promptFor(script, prefix + i), onText }),
    ),
  );
  const expected = DELTA.repeat(deltas - 1) + FINAL;
  const total = sessions * (steps + 1) * deltas;
  for (const text of finals) assert.ok(text?.endsWith(expected), 'final text');
  assert.equal(executions, sessions * steps * calls, `tool executions: ${executions}`);
  assert.equal(chars, total * DELTA.length, `streamed characters: ${chars}`);
  if (!subject.coalesces) assert.equal(events, total, `deltas seen: ${events}`);
  // Over the wire, the mock checks the history of each request.
  if (!baseURL) {
    assert.equal(stats.calls, sessions * (steps + 1), `model calls: ${stats.calls}`);
    assert.equal(stats.history, executions, `results in final request: ${stats.history}`);
  }
  return events;
}

// One short turn keeps lazy imports and schema setup out of every workload but `cold`.
if (!workload.cold) await playAndVerify('one', 1, 'warm');
toolMs = workload.toolMs ?? 0;
const writtenBefore = written();
const [cpuBefore, wallBefore] = workload.cold ? [0, 0] : [cpuMs(), performance.now()];
const events = await playAndVerify(workload.script, workload.sessions ?? 1, 'run');
const measurement = {
  wallMs: performance.now() - wallBefore,
  cpuMs: cpuMs() - cpuBefore,
  rssMB: process.resourceUsage().maxRSS / 1024,
  writtenMB: (written() - writtenBefore) / 2 ** 20,
  events,
};
await runner.close?.();
print(measurement);
process.exit(0);
