import { realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { Plugin } from 'turnkeep';
import type { ConfigFile } from './config-file.js';
import { loadPlugin, type LoadPluginOptions } from './plugin-folder/index.js';

export type PluginEntry = string | ({ path: string } & Pick<LoadPluginOptions, 'settings' | 'env' | 'trust'>);

export const pluginFolders = (file: ConfigFile, entries: PluginEntry[] = []) =>
  entries
    .map((entry) => (typeof entry === 'string' ? { path: entry } : entry))
    .map(({ path, ...options }) => ({ path, dir: resolve(file.dir, path), options }));

/** The real path as seen from the real root, or nothing if it is outside. */
export async function pathInside(root: string, path: string): Promise<string | undefined> {
  const parts = relative(await realpath(root), await realpath(path));
  return isAbsolute(parts) || parts.split(sep)[0] === '..' ? undefined : parts.replaceAll(sep, '/');
}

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
  if (plugin.enabled || options.trust !== undefined || !(await pathInside(options.workspace, file.path))) return plugin;
  return loadPlugin(dir, { ...options, trust: plugin.digest });
}
