import type { JSONSchema7 } from '@ai-sdk/provider';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { FlexibleSchema, Schema as AiSchema } from 'ai';
import { isRecord, toJson, type Awaitable, type JsonObject } from './json.js';

/** A JSON Schema, draft 7 or later. */
export type JsonSchema = { readonly [keyword: string]: unknown } | JSONSchema7;

/** Zod 3 or 4, any Standard Schema, an AI SDK schema, or plain JSON Schema. */
export type Schema<T = unknown> = StandardSchemaV1<unknown, T> | AiSchema<T> | JsonSchema;

export type Parsed = { value: unknown; problems?: undefined } | { problems: string };

export interface CompiledSchema {
  json: JsonObject;
  /** Validates JSON, and applies the schema's defaults and transforms. */
  parse(value: unknown): Awaitable<Parsed>;
}

const MAX_PROBLEMS = 10;
const compiled = new WeakMap<object, Promise<CompiledSchema>>();

/** Converts a schema once, however many sessions use it. */
export function compileSchema(schema: object): Promise<CompiledSchema> {
  let result = compiled.get(schema);
  if (!result) compiled.set(schema, (result = compile(schema)));
  return result;
}

async function compile(schema: object): Promise<CompiledSchema> {
  if ('~standard' in schema) return fromStandard(schema as StandardSchemaV1);
  if (typeof schema !== 'function' && !(Symbol.for('vercel.ai.schema') in schema)) return fromJsonSchema(schema);
  const { jsonSchema, validate } = await viaAiSdk(schema);
  if (!validate) return fromJsonSchema(await jsonSchema);
  return {
    json: toJson(await jsonSchema),
    async parse(value) {
      const result = await validate(value);
      return result.success ? { value: result.value } : { problems: result.error.message };
    },
  };
}

const viaAiSdk = async (schema: object) => (await import('ai')).asSchema(schema as FlexibleSchema);

async function fromStandard(schema: StandardSchemaV1): Promise<CompiledSchema> {
  const standard = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  return {
    json: toJson(standard.jsonSchema?.input({ target: 'draft-07' }) ?? (await (await viaAiSdk(schema)).jsonSchema)),
    async parse(value) {
      const result = await standard.validate(value);
      if (!result.issues) return { value: result.value };
      const pathOf = ({ path = [] }: StandardSchemaV1.Issue) =>
        path.map((key) => String(isRecord(key) ? key.key : key));
      return listProblems(result.issues.map((issue) => [pathOf(issue).join('.'), issue.message]));
    },
  };
}

async function fromJsonSchema(schema: object): Promise<CompiledSchema> {
  if (Object.values(schema).some((field) => isRecord(field) && '~standard' in field))
    throw new Error('it is a plain object of schemas. Wrap it, as in z.object({ … }).');
  const { Validator } = await import('@cfworker/json-schema');
  const json = toJson<JsonObject>(schema);
  // The validator reads the keywords of drafts 7 to 2020-12 side by side. Only draft 4 gives some another meaning.
  const draft = typeof json.$schema === 'string' && json.$schema.includes('draft-04') ? '4' : '2020-12';
  const validator = new Validator(toJson<object>(json), draft, false);
  return {
    json,
    parse(value) {
      const { valid, errors } = validator.validate(value);
      if (valid) return { value };
      const causes = errors.filter(({ keyword }) => !/^(properties|items|prefixItems|\$ref|false)$/.test(keyword));
      const shown = causes.length ? causes : errors;
      return listProblems(shown.map((cause) => [cause.instanceLocation.slice(2).replaceAll('/', '.'), cause.error]));
    },
  };
}

function listProblems(problems: [path: string, message: string][]): Parsed {
  const lines = problems.slice(0, MAX_PROBLEMS).map(([path, message]) => `- ${path || '(top level)'}: ${message}`);
  if (problems.length > MAX_PROBLEMS) lines.push(`- and ${problems.length - MAX_PROBLEMS} more`);
  return { problems: lines.join('\n') };
}
