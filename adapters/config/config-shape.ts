import {
  optionsShape,
  shapes,
  type HarnessOptions,
  type JsonObject,
  type ModelInfo,
  type PermissionRules,
  type Shape,
} from 'turnkeep';
import type { Variables } from '../mcp/variables.js';
import { isMapping, type ConfigFile } from './config-file.js';
import { FEATURES, inFile } from './features.js';
import type { PluginEntry } from './folders.js';
import { toJsonSchema } from './json-schema.js';
import { providersShape, type ProviderSettings } from './models.js';
import { loadPluginShape } from './plugin-folder/index.js';
import { readValues } from './values.js';

/** The checked values of a file. Keys that aren't listed go to a feature, or to `createHarness` as they are. */
export interface ConfigValues extends Pick<HarnessOptions, 'toolSettings'> {
  model?: string;
  fallbackModels?: string[];
  providers?: Record<string, ProviderSettings>;
  modelInfo?: Record<string, ModelInfo>;
  contextStrategy?: { summaryModel?: string };
  permissions?: PermissionRules;
  store?: string;
  workspace?: { root: string };
  subagents?: boolean | { dirs?: string[]; models?: Record<string, string> };
  hookEnv?: Record<string, string>;
  plugins?: PluginEntry[];
  [key: string]: unknown;
}

const CODE_ONLY = ['tools'];

/** The shape of a config file. Only the features in `used` are loaded; the others are there by name. */
async function configShape(used: string[] = Object.keys(FEATURES)): Promise<Shape> {
  const features = Object.entries(FEATURES).map(
    async ([key, load]) => [key, used.includes(key) ? (await load()).shape : shapes.any] as const,
  );
  const options = Object.entries(inFile(optionsShape).properties!).filter(([key]) => !CODE_ONLY.includes(key));
  const { settings, env, trust } = loadPluginShape.properties as Record<'settings' | 'env' | 'trust', Shape>;
  return shapes.object({
    $schema: shapes.string,
    ...Object.fromEntries(options),
    providers: providersShape,
    modelInfo: shapes.map(shapes.map(shapes.any)),
    store: { type: 'string', title: "a SQLite file's path, or a postgres:// URL" },
    hookEnv: shapes.map(shapes.string),
    plugins: shapes.list({
      anyOf: [
        shapes.string,
        shapes.object(
          { path: shapes.string, settings, env, trust: { ...trust, title: "the plugin's digest" } },
          'path',
        ),
      ],
      title: "a plugin folder's path, or { path, settings, env, trust }",
    }),
    ...Object.fromEntries(await Promise.all(features)),
  });
}

/** Checks a file. Without `env`, no variable is read. */
export async function valuesOf(file: ConfigFile, env: Variables | undefined): Promise<ConfigValues> {
  return readValues(file, await configShape(isMapping(file.data) ? Object.keys(file.data) : []), env) as ConfigValues;
}

/** The JSON Schema of a config file, which also ships as `turnkeep/turnkeep.schema.json`. */
export const configSchema = async (): Promise<JsonObject> => toJsonSchema(await configShape());
