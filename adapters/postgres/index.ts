/**
 * Sessions in PostgreSQL, shared by replicas that may be deployed and killed at will.
 * @packageDocumentation
 */

export type { PostgresOptions, PostgresPool } from './options.js';
export { postgresStore } from './store.js';
export { startWorker, type Worker, type WorkerOptions } from './worker.js';
