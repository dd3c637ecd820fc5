/**
 * Config files, plugin folders and command hooks.
 * @packageDocumentation
 */

export { configSchema } from './config-shape.js';
export * from './hooks/index.js';
export { loadConfig, type LoadConfigOptions } from './load-config.js';
export { modelFromName, type ModelNameOptions, type ProviderSettings } from './models.js';
export * from './plugin-folder/index.js';
export { inspectConfig, type ConfigInspection } from './trust.js';
