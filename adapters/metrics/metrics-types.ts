import type { CallStatus, Usage } from 'turnkeep';
import type { TimelineTurn, TurnStatus } from './timeline-types.js';

/** Totals over some sessions, as plain JSON. A rate is from 0 to 1, and absent where there is nothing to divide by. */
export interface Metrics {
  /** Without the children of those that are counted. */
  sessions: number;
  turns: number;
  turnsByStatus: Record<TurnStatus, number>;
  /** Model replies, children's included. */
  steps: number;
  /** Requests that failed, whether or not a retry then succeeded. */
  failedRequests: number;
  /** Over each turn's own steps. */
  stepsPerTurn: { mean: number; median: number; p95: number; max: number };
  usage: Usage;
  /** The share of input tokens that came from the provider's cache. */
  cacheHitRate?: number;
  compactions: { prunes: number; summaries: number };
  /** `turnMs` includes `waitMs`. Models and tools may work in parallel, so theirs can add up to more. */
  time: { turnMs: number; waitMs: number; modelMs: number; toolMs: number };
  /** Most called first. */
  tools: ToolMetrics[];
  /** Most steps first. Without summaries, whose model isn't logged. */
  models: ModelMetrics[];
  /** One for each turn, oldest first. */
  series: TurnMetrics[];
}

/** A tool's calls that have ended, by how they did. */
export interface ToolMetrics extends Record<CallStatus, number> {
  tool: string;
  calls: number;
  /** `ok`, out of the calls that were neither denied nor cancelled. */
  successRate?: number;
  ms: number;
}

export interface ModelMetrics {
  model: string;
  steps: number;
  usage: Usage;
  ms: number;
}

export interface TurnMetrics extends Pick<
  TimelineTurn,
  'turnId' | 'at' | 'status' | 'childSteps' | 'usage' | 'ms' | 'waitMs'
> {
  sessionId: string;
  steps: number;
  calls: number;
  /** Those that ended as `error` or `unknown`. */
  failedCalls: number;
  compactions: number;
  cacheHitRate?: number;
}
