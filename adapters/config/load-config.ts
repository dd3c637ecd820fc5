import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import {
  checkOptions,
  createPermissionPolicy,
  optionsShape,
  shapes,
  type HarnessOptions,
  type Plugin,
  type SessionStore,
} from 'turnkeep';
import { readConfigFile, type ConfigFile, type KeyPath } from './config-file.js';
import { valuesOf, type ConfigValues } from './config-shape.js';
import { FEATURES, mapValues, type Surroundings } from './features.js';
import { loadFolder, pluginFolders } from './folders.js';
import { mergeOptions } from './merge.js';
import { modelFromName } from './models.js';
import { restrictionsOf, surveyOf } from './trust.js';

export interface LoadConfigOptions {
  /** The variables for `${VAR}`. Default: `process.env`. */
  env?: Record<string, string | undefined>;
  /**
   * Default: `true`, for a file that the host has named. For one found in a workspace, pass the digest from
   * `inspectConfig` that a person has approved, or `false`. Unless it matches, only the file's restrictions apply.
   */
  trust?: boolean | string;
}

const loadShape = shapes.object({
  env: shapes.map(shapes.string),
  trust: { anyOf: [shapes.boolean, shapes.string], title: 'true, false or a digest from inspectConfig' },
});

/**
 * Reads a YAML or JSON file into options for `createHarness`. Options in `code` win. It starts no process and makes
 * no request. Either the file or the code must give the model, or `createHarness` throws.
 */
export async function loadConfig<Context = unknown>(
  path: string,
  code: Partial<HarnessOptions<Context>> = {},
  options: LoadConfigOptions = {},
): Promise<HarnessOptions<Context>> {
  checkOptions(path, shapes.string, "The config file's path");
  checkOptions(code, { ...optionsShape, required: [] }, "loadConfig's second argument");
  checkOptions(options, loadShape, "loadConfig's third argument");
  const { env = process.env } = options;
  // A digest that was looked up and not found must not mean trust.
  const trust = Object.hasOwn(options, 'trust') ? options.trust : true;
  const file = await readConfigFile(path);
  const survey = typeof trust === 'string' ? await surveyOf(file) : undefined;
  const trusted = survey ? survey.digest === trust : trust;
  const values = trusted ? await valuesOf(file, env) : restrictionsOf(await valuesOf(file, undefined));
  await checkRules(file, values);

  const { providers, model, fallbackModels, modelInfo, contextStrategy, store } = values;
  const modelAt = (name: unknown, key: KeyPath) => file.at(key, () => modelFromName(name as string, { providers }));
  const root = resolve(file.dir, values.workspace?.root ?? '.');
  await file.at(['workspace', 'root'], () => realpath(root));
  const subagents = typeof values.subagents === 'object' ? values.subagents : {};
  const models = await mapValues(subagents.models, (name, key) => modelAt(name, ['subagents', 'models', key]));
  const folders = pluginFolders(file, values.plugins);
  const fromFolders: Plugin[] = [];
  for (const [index, { dir, options: own }] of folders.entries()) {
    const settled = { trust: survey?.plugins[index]?.digest, ...own, workspace: root, models };
    fromFolders.push(await file.at(['plugins', index], () => loadFolder(file, dir, settled)));
  }
  const around = { file, root, hookEnv: values.hookEnv, models, model: modelAt };
  // A trusted file is trusted afresh at each load, so its agent must not change it unasked.
  const guard: Plugin = { name: 'config', configPaths: [file.path] };
  const plugins = [guard, ...(await featurePlugins(file, values, around)), ...fromFolders];

  const plain = Object.entries(values).filter(([key]) => key in optionsShape.properties! && !(key in FEATURES));
  const fromFile: Partial<HarnessOptions<Context>> = Object.fromEntries(plain);
  // What the code replaces isn't built, so its package needn't be installed.
  if (model !== undefined && !code.model) fromFile.model = await modelAt(model, ['model']);
  if (fallbackModels && !code.fallbackModels)
    fromFile.fallbackModels = await Promise.all(
      fallbackModels.map((name, at) => modelAt(name, ['fallbackModels', at])),
    );
  if (contextStrategy?.summaryModel !== undefined) {
    const summaryModel = await modelAt(contextStrategy.summaryModel, ['contextStrategy', 'summaryModel']);
    fromFile.contextStrategy = { ...contextStrategy, summaryModel };
  }
  if (modelInfo) fromFile.modelInfo = ({ provider, modelId }) => modelInfo[`${provider.split('.')[0]}:${modelId}`];
  if (store !== undefined && !code.store) fromFile.store = await file.at(['store'], () => openStore(store, file.dir));
  return mergeOptions({ ...fromFile, plugins }, code) as HarnessOptions<Context>;
}

async function checkRules(file: ConfigFile, { permissions = {} }: ConfigValues): Promise<void> {
  for (const verdict of ['allow', 'ask', 'deny'] as const)
    for (const [index, rule] of (permissions[verdict] ?? []).entries())
      await file.at(['permissions', verdict, index], () => createPermissionPolicy({ [verdict]: [rule] }));
}

async function featurePlugins(file: ConfigFile, values: ConfigValues, around: Surroundings): Promise<Plugin[]> {
  const plugins: Plugin[] = [];
  for (const [key, load] of Object.entries(FEATURES)) {
    if (!values[key]) continue;
    const section = values[key] === true ? {} : values[key];
    plugins.push(await file.at([key], async () => (await load()).create(section as never, around)));
  }
  return plugins;
}

async function openStore(location: string, dir: string): Promise<SessionStore> {
  if (/^postgres(ql)?:\/\//.test(location)) return (await import('turnkeep/postgres')).postgresStore(location);
  if (!location.trim() || /^\w[\w+]+:\/\//.test(location))
    throw new Error('Give the path of a SQLite file, such as agent.db, or a postgres:// URL.');
  if (location.startsWith('~/')) throw new Error('Only a shell knows "~". Write ${HOME} in its place.');
  const { sqliteStore } = await import('turnkeep/sqlite');
  return sqliteStore(location === ':memory:' ? location : resolve(dir, location));
}
