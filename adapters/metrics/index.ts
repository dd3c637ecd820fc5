/**
 * Metrics, timelines and exports. All of it is read from the log, so it works in any process, at any later time.
 * @packageDocumentation
 */

export { exportJsonLines, type LogSource } from './log-source.js';
export { metricsOf } from './metrics.js';
export type { Metrics, ModelMetrics, ToolMetrics, TurnMetrics } from './metrics-types.js';
export { timelineOf, type TimelineOptions } from './timeline.js';
export type {
  Timeline,
  TimelineCall,
  TimelineInput,
  TimelineRequest,
  TimelineStep,
  TimelineTurn,
  TurnStatus,
} from './timeline-types.js';
