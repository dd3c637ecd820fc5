import type { ScriptName } from './model.ts';
import type { BenchTool } from './subject.ts';

export interface Workload {
  script: ScriptName;
  /** Divides CPU time into a figure per step or per delta. */
  per?: { units: number; unit: 'step' | 'delta' };
  /** How many run at once. Default: 1. */
  sessions?: number;
  /** The tools have side effects. */
  writes?: boolean;
  toolMs?: number;
  /** Timed from the start of the process, with no warm-up. */
  cold?: boolean;
  /** The model is behind a real provider package and HTTP. */
  wire?: boolean;
}

const steps = (units: number) => ({ units, unit: 'step' as const });

export const workloads = {
  'steps-20': { script: 's20', per: steps(20) },
  'steps-200': { script: 's200', per: steps(200) },
  'steps-1000': { script: 's1000', per: steps(1000) },
  'writes-200': { script: 's200', per: steps(200), writes: true },
  stream: { script: 'long', per: { units: 50_000, unit: 'delta' } },
  fanout: { script: 'five', sessions: 500, per: steps(2500) },
  cold: { script: 'one', cold: true },
  overlap: { script: 'overlap', toolMs: 400 },
  'wire-200': { script: 's200', per: steps(200), wire: true },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof workloads;

export const workloadNames = Object.keys(workloads) as WorkloadName[];

const FILLER = 'const value = compute(input); // a line of a file\n'.repeat(50);

/** Ten tools that run `effect` and return a distinct 2 KB string. */
export function makeTools(effect: (input: { index: number }) => unknown, readOnly: boolean): BenchTool[] {
  let serial = 0;
  return Array.from({ length: 10 }, (_, i) => ({
    name: `tool_${i}`,
    description: `Benchmark tool number ${i}.`,
    readOnly,
    parameters: {
      type: 'object',
      properties: {
        path: { type: 'string', description: 'File path' },
        index: { type: 'number', description: 'Position in the step' },
        mode: { type: 'string', enum: ['text', 'binary'] },
      },
      required: ['path', 'index', 'mode'],
      additionalProperties: false,
    },
    async run(input: { index: number }) {
      await effect(input);
      return `${serial++}\n${FILLER}`.slice(0, 2048);
    },
  }));
}
