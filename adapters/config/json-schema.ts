import type { JsonObject, Shape } from 'turnkeep';

const VARIABLE = { $ref: '#/definitions/variable' };

function schemaOf(shape: Shape): JsonObject {
  const { type, title, anyOf, items, properties, additionalProperties, required, minimum, maximum } = shape;
  const described: JsonObject = title ? { description: title } : {};
  if (anyOf) return { ...described, anyOf: anyOf.map(schemaOf) };
  if (type === undefined) return described;
  if (type === 'array') return { ...described, type: ['array', 'null'], items: schemaOf(items ?? {}) };
  if (type === 'object') {
    return {
      ...described,
      type: required?.length ? 'object' : ['object', 'null'],
      ...(properties && {
        properties: Object.fromEntries(Object.entries(properties).map(([key, inner]) => [key, schemaOf(inner)])),
      }),
      ...(required?.length ? { required } : {}),
      additionalProperties: additionalProperties ? schemaOf(additionalProperties) : false,
    };
  }
  if (shape.enum) return { ...described, anyOf: [{ enum: shape.enum }, VARIABLE] };
  if (type === 'string') return { ...described, type };
  const bounds = { ...(minimum !== undefined && { minimum }), ...(maximum !== undefined && { maximum }) };
  return { ...described, anyOf: [{ type, ...bounds }, VARIABLE] };
}

/** A config file's shape as JSON Schema, in which a variable may stand for any scalar. */
export const toJsonSchema = (shape: Shape): JsonObject => ({
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'Turnkeep config file',
  ...schemaOf(shape),
  definitions: { variable: { type: 'string', pattern: '\\$\\{[A-Za-z_]\\w*(:-[^}]*)?\\}' } },
});
