import { checkOptions, messageOf, type Shape } from 'turnkeep';
import { expandVariables, variableNames, type Variables } from '../mcp/variables.js';
import { isMapping, nameOf, type ConfigFile, type KeyPath } from './config-file.js';

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const TRUE = /^(true|yes|on|1)$/i;
const FALSE = /^(false|no|off|0)$/i;

const choicesOf = (shape: Shape): Shape[] => shape.anyOf?.flatMap(choicesOf) ?? [shape];

/** A hook expands its own command, from `hookEnv`: a shell would take a value that was pasted in for code. */
const isShellText = (key: KeyPath) => key[0] === 'hooks' && (key.at(-1) === 'command' || key.at(-2) === 'args');

/** The names of the variables that a value refers to. */
export function variablesIn(value: unknown, key: KeyPath = []): string[] {
  if (typeof value === 'object' && value)
    return Object.entries(value).flatMap(([name, inner]) => variablesIn(inner, [...key, name]));
  return typeof value !== 'string' || isShellText(key) ? [] : variableNames(value);
}

/**
 * The file's values, checked against the shape, with variables expanded and scalars given the type that it wants.
 * Without `env`, text that refers to a variable stays as written, and unchecked.
 */
export function readValues(file: ConfigFile, root: Shape, env: Variables | undefined): unknown {
  function check(value: unknown, shape: Shape, key: KeyPath, line = key): void {
    try {
      checkOptions(value, shape, nameOf(key));
    } catch (error) {
      throw file.mistake(line, messageOf(error));
    }
  }

  function expand(text: string, key: KeyPath): string {
    try {
      return expandVariables(text, env ?? {});
    } catch (error) {
      throw file.mistake(key, `${nameOf(key)} ${messageOf(error)}`);
    }
  }

  function scalar(written: unknown, shape: Shape, key: KeyPath): unknown {
    const hasVariables = variablesIn(written, key).length > 0;
    if (hasVariables && !env) return written;
    const expanded = typeof written === 'string' && !isShellText(key) ? expand(written, key) : written;
    const value = convert(expanded, shape, () => file.spelling(key));
    try {
      checkOptions(value, shape, nameOf(key));
    } catch (error) {
      // A variable may hold a secret, so the message shows the reference in its place.
      const shown = (message: string) => message.replace(/, but is .*/s, () => `, but ${String(written)} is not.`);
      throw file.mistake(key, hasVariables ? shown(messageOf(error)) : messageOf(error));
    }
    return value;
  }

  function mapping(value: Record<string, unknown>, shape: Shape, key: KeyPath): unknown {
    const { properties = {}, additionalProperties, required = [] } = shape;
    const entries = Object.entries(value).map(([name, written]) => {
      const inner = Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
      if (!inner) check({ [name]: written }, shape, key, [...key, name]);
      return [name, read(written, inner ?? {}, [...key, name])] as const;
    });
    const missing = required.find((name) => value[name] === undefined);
    if (missing) throw file.mistake(key, `${nameOf([...key, missing])} is required.`);
    return Object.fromEntries(entries);
  }

  function read(value: unknown, shape: Shape, key: KeyPath): unknown {
    const choices = choicesOf(shape);
    const list = choices.find(({ type }) => type === 'array');
    const object = choices.find(({ type }) => type === 'object');
    // A heading with nothing under it is an empty section.
    if (value === null && (list ?? object)) return read(list ? [] : {}, shape, key);
    if (typeof value !== 'object' || value === null) return scalar(value, shape, key);
    if (!(Array.isArray(value) ? list : object)) check(value, shape, key);
    if (isMapping(value)) return mapping(value, object ?? { additionalProperties: {} }, key);
    return (value as unknown[]).map((item, index) => read(item, list?.items ?? {}, [...key, index]));
  }

  return read(file.data, root, []);
}

/** A scalar as the type that the shape wants, if it spells one. */
function convert(value: unknown, shape: Shape, spelling: () => string | undefined): unknown {
  const wants = (...types: string[]) => choicesOf(shape).some(({ type }) => type && types.includes(type));
  if (typeof value !== 'string') {
    const isFine = value === null || (typeof value === 'number' ? wants('number', 'integer') : wants('boolean'));
    return !isFine && wants('string') ? (spelling() ?? String(value)) : value;
  }
  if (wants('string')) return value;
  const text = value.trim();
  if (wants('number', 'integer') && NUMBER.test(text)) return Number(text);
  return wants('boolean') && (TRUE.test(text) || FALSE.test(text)) ? TRUE.test(text) : value;
}
