import { loadPlugin, type PluginContents } from './load-plugin.js';

/** What a person needs to decide whether to trust a plugin. */
export interface PluginInspection extends PluginContents {
  /** Once it is approved, pass it to `loadPlugin` as `trust`. */
  digest: string;
}

/** Says what a plugin would add and run. It runs nothing, and needs no settings. */
export async function inspectPlugin(dir: string): Promise<PluginInspection> {
  const { contents, digest } = await loadPlugin(dir, { trust: false });
  return { ...contents, digest };
}
