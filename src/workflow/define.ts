import { checkOptions, shapes, type Shape } from '../core.js';
import type { Workflow } from './types.js';

export const workflowShape: Shape = shapes.object(
  {
    name: {
      accepts: (name) => typeof name === 'string' && /^[\w-]{1,50}$/.test(name),
      title: '1 to 50 letters, digits, "_" or "-"',
    },
    args: shapes.any,
    run: shapes.function,
  },
  'name',
  'run',
);

/** The options that a runner and the `workflows` plugin share. */
export const engineShapes = {
  concurrency: shapes.count,
  cpuMs: shapes.delay,
  memoryMb: { type: 'integer', minimum: 16, maximum: 2048, title: 'megabytes, from 16 to 2048' },
} satisfies Record<string, Shape>;

/** Declares a workflow. Its arguments are typed from their schema. */
export function defineWorkflow<Args = unknown, Value = unknown>(
  workflow: Workflow<Args, Value>,
): Workflow<Args, Value> {
  checkOptions(workflow, workflowShape, 'defineWorkflow');
  return workflow;
}
