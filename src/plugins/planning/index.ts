/**
 * To-dos, questions for the user, and plans that a person approves.
 * @packageDocumentation
 */

export { planning, planningShape, type PlanningOptions } from './planning.js';
export type { Todo } from './tools.js';
