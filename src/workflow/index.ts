/**
 * Workflows: several agents and steps in an order that code decides, resumable after a crash.
 * @packageDocumentation
 */

export { defineWorkflow } from './define.js';
export { workflows, workflowsShape, type WorkflowsOptions } from './plugin.js';
