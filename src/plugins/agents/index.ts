/**
 * Work that outlasts one reply or one agent: sub-agents and goals.
 * @packageDocumentation
 */

export { goalOf, type GoalHandle } from './goal-handle.js';
export type { Goal, GoalBudget, GoalRequest } from './goal.js';
export { goals, type GoalsOptions } from './goals.js';
export { FOREIGN_TOOL_NAMES, loadRoles } from './role-files.js';
export { subagents, subagentsShape, type SubagentsOptions, type SubagentSummary } from './subagents.js';
export type { Verdict, Verifier } from './verifiers.js';
