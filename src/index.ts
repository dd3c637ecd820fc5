/**
 * Turnkeep: the harness around a model. It runs the loop, schedules tools, manages context and enforces permissions.
 * @packageDocumentation
 */

export * from './core.js';
export {
  createWorkflowRunner,
  type RunnerOptions,
  type StartOptions,
  type WorkflowResult,
  type WorkflowRun,
  type WorkflowRunner,
} from './workflow/runner.js';
export type {
  Diagnostic,
  FlowGraph,
  FlowNode,
  ScriptCheck,
  ScriptLimits,
  StepOptions,
  Workflow,
  WorkflowAgent,
  WorkflowApi,
} from './workflow/types.js';
