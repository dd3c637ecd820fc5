/**
 * OpenTelemetry spans and metrics, by the GenAI semantic conventions.
 * @packageDocumentation
 */

export { instrument, type InstrumentOptions } from './instrument.js';
