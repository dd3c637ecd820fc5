import { createHash } from 'node:crypto';
import { checkOptions, shapes, type JsonObject } from 'turnkeep';
import { readConfigFile, type ConfigFile } from './config-file.js';
import { valuesOf, type ConfigValues } from './config-shape.js';
import { pluginFolders } from './folders.js';
import { inspectPlugin, type PluginInspection } from './plugin-folder/index.js';
import { variablesIn } from './values.js';

/** What a person needs to decide whether to trust a config file. */
export interface ConfigInspection {
  path: string;
  /** Covers the file and its plugin folders. Once it is approved, pass it to `loadConfig` as `trust`. */
  digest: string;
  /** The settings that apply only with trust, as written: servers, hooks, rules that allow and so on. */
  needsTrust: JsonObject;
  /** The variables that the file would read. */
  variables: string[];
  plugins: PluginInspection[];
}

/** The part of a file that can only take powers away. Limits aren't, since they can raise the defaults. */
export function restrictionsOf({
  permissions: { mode, ask, deny } = {},
  toolSettings: { enabled } = {},
}: ConfigValues): ConfigValues {
  const permissions = { ...(mode === 'plan' && { mode }), ...(ask && { ask }), ...(deny && { deny }) };
  return {
    ...(Object.keys(permissions).length > 0 && { permissions }),
    ...(enabled && { toolSettings: { enabled } }),
  };
}

/** `all`, less the keys of `part`, and less the sections that this leaves empty. */
function without(all: JsonObject, part: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(all).flatMap(([key, value]) => {
      if (!part[key]) return [[key, value] as const];
      const rest = Object.entries(value as JsonObject).filter(([name]) => !(name in (part[key] as JsonObject)));
      return rest.length ? [[key, Object.fromEntries(rest)] as const] : [];
    }),
  );
}

export async function surveyOf(file: ConfigFile): Promise<ConfigInspection> {
  const values = await valuesOf(file, undefined);
  const plugins = await Promise.all(
    pluginFolders(file, values.plugins).map(({ path, dir }, index) =>
      file.at(['plugins', index], async () => {
        if (variablesIn(path).length)
          throw new Error("A digest can't cover a folder that a variable names. Write its path.");
        return inspectPlugin(dir);
      }),
    ),
  );
  // The same text in another folder would run other programs, so the path counts too.
  const content = JSON.stringify([file.path, file.text, plugins.map(({ digest }) => digest)]);
  return {
    path: file.path,
    digest: `sha256:${createHash('sha256').update(content).digest('hex')}`,
    needsTrust: without(values as JsonObject, restrictionsOf(values) as JsonObject),
    variables: [...new Set(variablesIn(values))],
    plugins,
  };
}

/** Checks a config file and says what trusting it would allow. It runs nothing and reads no variable. */
export async function inspectConfig(path: string): Promise<ConfigInspection> {
  checkOptions(path, shapes.string, "The config file's path");
  return surveyOf(await readConfigFile(path));
}
