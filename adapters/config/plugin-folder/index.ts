export { inspectPlugin, type PluginInspection } from './inspect-plugin.js';
export {
  loadPlugin,
  loadPluginShape,
  type FolderPlugin,
  type LoadPluginOptions,
  type PluginContents,
} from './load-plugin.js';
