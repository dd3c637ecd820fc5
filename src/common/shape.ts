import { inspect } from 'node:util';
import { HarnessError } from './harness-error.js';
import { isRecord } from './json.js';
import { closest } from './text.js';

/**
 * The form of an option: a subset of JSON Schema, so that one description checks options in code and in files.
 * Options hold functions and live objects, which JSON Schema validators refuse; `accepts` lets those through.
 */
export interface Shape {
  type?: 'object' | 'array' | 'string' | 'number' | 'integer' | 'boolean';
  /** The only keys allowed, unless `additionalProperties` gives a shape for the rest. */
  properties?: Record<string, Shape>;
  additionalProperties?: Shape;
  required?: string[];
  items?: Shape;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  /** Alternatives, told apart by their `type`. */
  anyOf?: Shape[];
  /** Values that pass without a further check. With no `type`, the only values that pass. */
  accepts?: (value: unknown) => boolean;
  /** What is expected, in the words of an error message. */
  title?: string;
}

/** The longest delay that a timer can hold. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

const isFunction = (value: unknown) => typeof value === 'function';

/** Building blocks for {@link checkOptions}. */
export const shapes = {
  any: {} as Shape,
  string: { type: 'string' } as Shape,
  boolean: { type: 'boolean' } as Shape,
  number: { type: 'number' } as Shape,
  count: { type: 'integer', minimum: 1, title: 'a whole number, 1 or more' } as Shape,
  amount: { type: 'number', minimum: 0, title: 'a number, 0 or more' } as Shape,
  delay: {
    type: 'number',
    minimum: 1,
    maximum: MAX_DELAY_MS,
    title: `milliseconds, from 1 to ${MAX_DELAY_MS}`,
  } as Shape,
  function: { accepts: isFunction, title: 'a function' } as Shape,
  list: (items: Shape): Shape => ({ type: 'array', items }),
  map: (values: Shape): Shape => ({ type: 'object', additionalProperties: values }),
  object: (properties: Record<string, Shape>, ...required: string[]): Shape => ({
    type: 'object',
    properties,
    required,
  }),
  oneOf: (...values: string[]): Shape => ({ type: 'string', enum: values, title: `one of ${values.join(', ')}` }),
  /** Also accepts a function. */
  orFunction: (shape: Shape): Shape => ({
    ...shape,
    accepts: (value) => isFunction(value) || !!shape.accepts?.(value),
  }),
  /** Also accepts an object that has this method. */
  orImplementation: (method: string, shape: Shape): Shape => ({
    ...shape,
    accepts: (value) => isRecord(value) && isFunction(value[method]),
  }),
};

/** Throws `invalid_options`, naming the option under `path`, unless `value` has the shape. */
export function checkOptions(value: unknown, shape: Shape, path: string): void {
  if (shape.accepts?.(value)) return;
  const chosen = shape.anyOf?.find((option) => fits(value, option));
  if (chosen) return checkOptions(value, chosen, path);
  if (shape.anyOf || !fits(value, shape)) {
    throw invalid(`${path} must be ${shape.title ?? TITLES[shape.type!]}, but is ${describe(value)}.`);
  }
  if (shape.items) (value as unknown[]).forEach((item, index) => checkOptions(item, shape.items!, `${path}[${index}]`));
  if (shape.type === 'object') checkKeys(value as Record<string, unknown>, shape, path);
}

function checkKeys(value: Record<string, unknown>, shape: Shape, path: string): void {
  const { properties = {}, additionalProperties, required = [] } = shape;
  for (const key of Object.keys(value)) {
    const inner = Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    if (!inner) {
      const guess = closest(key, Object.keys(properties));
      const advice = guess ? `Did you mean "${guess}"?` : `The options are: ${Object.keys(properties).join(', ')}.`;
      throw invalid(`${path} has no option "${key}". ${advice}`);
    }
    if (value[key] !== undefined) checkOptions(value[key], inner, `${path}.${key}`);
  }
  for (const key of required) if (value[key] === undefined) throw invalid(`${path}.${key} is required.`);
}

function fits(
  value: unknown,
  { type, minimum = -Infinity, maximum = Infinity, enum: values, accepts }: Shape,
): boolean {
  if (type === undefined) return !accepts;
  if (type === 'object') return isRecord(value) && !(value instanceof Promise);
  if (type === 'array') return Array.isArray(value);
  if (type === 'string' || type === 'boolean')
    return typeof value === type && (values?.includes(value as string) ?? true);
  if (typeof value !== 'number' || !(value >= minimum && value <= maximum)) return false;
  return type === 'number' || Number.isInteger(value) || value === Infinity;
}

const TITLES = {
  object: 'an object',
  array: 'a list',
  string: 'a string',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
};

// An object in the wrong place may hold keys, so only its kind is shown.
function describe(value: unknown): string {
  if (value instanceof Promise) return 'a promise, which lacks an `await`';
  return isRecord(value) ? 'an object' : Array.isArray(value) ? 'a list' : inspect(value, { maxStringLength: 40 });
}

const invalid = (message: string) => new HarnessError('invalid_options', message);

const MAX_NAME_LENGTH = 512;

/** Ids and names are keys in every store, so they hold only text that every database keeps unchanged. */
export const isName = (value: unknown): value is string =>
  typeof value === 'string' && /^\P{Cc}+$/u.test(value) && value.length <= MAX_NAME_LENGTH && value.isWellFormed();

export const nameShape: Shape = {
  accepts: isName,
  title: `a string of 1 to ${MAX_NAME_LENGTH} characters, none of them a control character`,
};
