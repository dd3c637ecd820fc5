import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { checkOptions, HarnessError, shapes, type Shape } from 'turnkeep';
import { readConfigFile } from '../config-file.js';
import { isInside } from './digest.js';

type Fields = Record<string, unknown>;
export type Setting = string | number | boolean;

/** A part of a plugin that is JSON, and where it is written. */
export interface Source {
  place: string;
  value: Fields;
}

/** A plugin's manifest, joined with what is in the usual places. Paths are absolute, and exist. */
export interface Layout {
  name: string;
  version?: string;
  description?: string;
  userConfig: Record<string, { default?: Setting; required?: boolean }>;
  skills: string[];
  agents: string[];
  commands: string[];
  hooks: Source[];
  servers: Source[];
  warnings: string[];
}

type Manifest = Partial<Pick<Layout, 'name' | 'version' | 'description' | 'userConfig'>> &
  Partial<Record<'skills' | 'agents' | 'commands' | 'hooks' | 'mcpServers', string | Fields | (string | Fields)[]>>;

const MANIFESTS = ['.zcode-plugin/plugin.json', '.claude-plugin/plugin.json', 'plugin.json'];
const METADATA = [
  '$schema',
  'displayName',
  'author',
  'homepage',
  'repository',
  'license',
  'keywords',
  'category',
  'tags',
];
const UNSUPPORTED_FILES = ['.lsp.json', 'output-styles', 'monitors', 'settings.json', 'bin'];
const MISPLACED_FILES = [
  'hooks.json',
  'mcp.json',
  ...['hooks', 'commands', 'agents', 'skills'].map((name) => `.claude-plugin/${name}`),
];

const anyObject = shapes.map(shapes.any);
const pathsShape: Shape = { anyOf: [shapes.string, shapes.list(shapes.string)], title: 'a path or a list of paths' };
const sourceShape: Shape = { anyOf: [shapes.string, anyObject], title: 'a path or an object' };
const sourcesShape: Shape = {
  anyOf: [shapes.string, anyObject, shapes.list(sourceShape)],
  title: 'a path, an object or a list',
};
const manifestFields = {
  name: shapes.string,
  version: shapes.string,
  description: shapes.string,
  userConfig: shapes.map(anyObject),
  skills: pathsShape,
  agents: pathsShape,
  commands: pathsShape,
  hooks: sourcesShape,
  mcpServers: sourcesShape,
};

export const invalid = (message: string): HarnessError => new HarnessError('invalid_options', message);

export async function readLayout(root: string): Promise<Layout> {
  const found = MANIFESTS.map((name) => join(root, name)).find(existsSync);
  const file = found ?? root;
  const manifest: Manifest = found ? await readJson(found) : {};
  checkOptions(manifest, { ...anyObject, properties: manifestFields }, `${file}: manifest`);
  const { name = basename(root), version, description, userConfig = {} } = manifest;
  if (!/^[\p{L}\p{M}\p{N}_.-]+$/u.test(name))
    throw invalid(
      `${file}: the plugin's name ${JSON.stringify(name)} may have only letters, digits, ".", "_" and "-". Set "name" in its manifest.`,
    );

  const used = new Set<string>();
  function pathsOf(key: 'skills' | 'agents' | 'commands' | 'hooks' | 'mcpServers', usual: string): string[] {
    const named = [manifest[key]]
      .flat()
      .filter((entry) => typeof entry === 'string')
      .map((entry) => {
        const path = resolve(root, entry.replace(/^\$\{(CLAUDE|ZCODE)_PLUGIN_ROOT\}/, '.').replaceAll('\\', '/'));
        if (!isInside(root, path) || isInside(join(root, '.git'), path))
          throw invalid(`${file}: ${key} names "${entry}", which is outside the plugin.`);
        if (!existsSync(path)) throw invalid(`${file}: ${key} names "${entry}", which does not exist.`);
        used.add(path);
        return path;
      });
    return [...new Set([...[join(root, usual)].filter(existsSync), ...named])];
  }

  /** The entries may stand alone, or be wrapped in `key`. */
  async function sourcesOf(key: 'hooks' | 'mcpServers', usual: string): Promise<Source[]> {
    const files = await Promise.all(pathsOf(key, usual).map(async (path) => [path, await readJson(path)] as const));
    const inline = [manifest[key]]
      .flat()
      .flatMap((entry) => (typeof entry === 'object' ? [[file, entry] as const] : []));
    return [...files, ...inline].map(([path, fields]) => {
      const place = `${path}: ${key}`;
      const value = key in fields ? fields[key] : fields;
      checkOptions(value, anyObject, place);
      const stray =
        key in fields && Object.keys(fields).find((other) => ![key, 'description', '$schema'].includes(other));
      if (stray) warnings.push(`${path}: "${stray}" is ignored, since it is outside "${key}".`);
      return { place, value: value as Fields };
    });
  }

  const warnings = Object.keys(manifest)
    .filter((key) => !Object.hasOwn(manifestFields, key) && !METADATA.includes(key))
    .map((key) => `${file}: "${key}" is not supported, and is ignored.`);
  const parts = {
    skills: pathsOf('skills', 'skills'),
    agents: pathsOf('agents', 'agents'),
    commands: pathsOf('commands', 'commands'),
    hooks: await sourcesOf('hooks', 'hooks/hooks.json'),
    servers: await sourcesOf('mcpServers', '.mcp.json'),
  };
  const present = (names: string[]) =>
    names.map((each) => join(root, each)).filter((path) => existsSync(path) && !used.has(path));
  for (const path of present(UNSUPPORTED_FILES)) warnings.push(`${path} is not supported, and is ignored.`);
  for (const path of present(MISPLACED_FILES))
    warnings.push(`${path} is ignored. Move it to its usual place, or name it in the manifest.`);
  if (!found && !Object.values(parts).flat().length)
    throw invalid(
      `${root} is no plugin: it has none of .claude-plugin/plugin.json, skills, agents, commands, hooks/hooks.json and .mcp.json.`,
    );
  return { name, version, description, userConfig, ...parts, warnings };
}

/** Unlike `JSON.parse`, this refuses a repeated key, which would drop a guard. */
async function readJson(path: string): Promise<Fields> {
  const { data } = await readConfigFile(path);
  checkOptions(data, anyObject, path);
  return data as Fields;
}
