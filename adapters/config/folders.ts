import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Plugin } from 'turnkeep';
import type { ConfigFile } from './config-file.js';
import { isInside } from './plugin-folder/digest.js';
import { loadPlugin, type LoadPluginOptions } from './plugin-folder/index.js';

export type PluginEntry = string | ({ path: string } & Pick<LoadPluginOptions, 'settings' | 'env' | 'trust'>);

export const pluginFolders = (file: ConfigFile, entries: PluginEntry[] = []) =>
  entries
    .map((entry) => (typeof entry === 'string' ? { path: entry } : entry))
    .map(({ path, ...options }) => ({ path, dir: resolve(file.dir, path), options }));

/**
 * A trusted file vouches for the plugins of the workspace that it is in itself, as they are now. It can't know what
 * another workspace holds, so there a plugin needs its digest.
 */
export async function loadFolder(
  file: ConfigFile,
  dir: string,
  options: LoadPluginOptions & { workspace: string },
): Promise<Plugin> {
  const plugin = await loadPlugin(dir, options);
  if (plugin.enabled || options.trust !== undefined) return plugin;
  const vouches = isInside(await realpath(options.workspace), await realpath(file.path));
  return vouches ? loadPlugin(dir, { ...options, trust: plugin.digest }) : plugin;
}
