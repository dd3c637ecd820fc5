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

/** Fills `${NAME}` and `${NAME:-default}` in each string of some JSON. */
export function fillVariables<T>(value: T, variables: Record<string, string>, place: string): T {
  const fill = (text: string) =>
    settingsAsVariables(text).replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const given = Object.hasOwn(variables, name) ? variables[name] : undefined;
      const filled = given || (fallback ?? given);
      if (filled !== undefined) return filled;
      throw invalid(
        `${place} needs \${${name}}. Pass it to loadPlugin, in env or settings: a plugin sees none of the host's variables.`,
      );
    });
  return JSON.parse(JSON.stringify(value), (_, inner: unknown) =>
    typeof inner === 'string' ? fill(inner) : inner,
  ) as T;
}
