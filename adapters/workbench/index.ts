/**
 * A local page on which to chat with a harness, replay its steps, and see its workflows and metrics.
 * @packageDocumentation
 */

export { startWorkbench, type Workbench, type WorkbenchOptions } from './server.js';
