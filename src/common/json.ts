import { hash } from 'node:crypto';

/** A value that survives `JSON.stringify`. */
export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** A value, or a promise of one. */
export type Awaitable<T> = T | PromiseLike<T>;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const ESCAPED_SURROGATE = /\\ud[89a-f]/i;

/** Parses JSON, mending halves of characters, which providers reject. */
export function parseJson(text: string): Json {
  if (!ESCAPED_SURROGATE.test(text)) return JSON.parse(text) as Json;
  return JSON.parse(text, (_, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value)) as Json;
}

/** A copy of `value` as the log will give it back. Throws on cycles and on `bigint`. */
export const toJson = <T = Json>(value: unknown): T => parseJson(JSON.stringify(value) ?? 'null') as T;

/** JSON text that doesn't depend on the order of keys. */
export const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, inner: unknown) =>
    isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );

/** A short name for some content: 128 bits of its SHA-256. */
export const digest = (content: string | Uint8Array): string => hash('sha256', content).slice(0, 32);
