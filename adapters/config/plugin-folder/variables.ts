import { checkOptions, shapes } from 'turnkeep';
import { invalid, type Layout, type Setting } from './manifest.js';

const variableOf = (setting: string) => `CLAUDE_PLUGIN_OPTION_${setting.replace(/\W/g, '_').toUpperCase()}`;

/** The variables that carry the host's settings and the manifest's defaults. */
export function settingVariables(
  { name, userConfig }: Layout,
  settings: Record<string, Setting>,
): Record<string, string> {
  const declared = Object.keys(userConfig);
  const path = `The plugin "${name}": settings`;
  if (declared.length)
    checkOptions(settings, shapes.object(Object.fromEntries(declared.map((key) => [key, shapes.any]))), path);
  return Object.fromEntries(
    [...declared, ...Object.keys(settings)].map((key) => {
      const value = settings[key] ?? userConfig[key]?.default;
      if (value === undefined && userConfig[key]?.required) throw invalid(`${path}.${key} is required.`);
      return [variableOf(key), String(value ?? '')];
    }),
  );
}

/** Turns `${user_config.key}` into its variable, so that a shell takes the value as data. */
export const settingsAsVariables = (text: string): string =>
  text.replace(/\$\{user_config\.([\w-]+)\}/g, (_, key: string) => `\${${variableOf(key)}}`);
