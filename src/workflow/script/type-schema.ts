import type TS from '@typescript/typescript6';
import type { Json, JsonObject } from '../../core.js';

/** A type that no JSON value has, or that isn't known where it is used. */
export class UnsupportedType extends Error {}

const MAX_TYPES = 2000;

/** The JSON Schema of a type, with its properties' doc comments as descriptions. */
export function schemaOf(ts: typeof TS, checker: TS.TypeChecker, root: TS.Type): JsonObject {
  const { TypeFlags: Flag } = ts;
  const open = new Set<TS.Type>();
  const names = new Map<TS.Type, string>();
  const definitions: JsonObject = {};
  let visited = 0;

  function convert(type: TS.Type): JsonObject {
    if (++visited > MAX_TYPES || open.size > 40)
      throw new UnsupportedType('The type of this ask is too large. Ask for less at once.');
    if (type.flags & (Flag.Any | Flag.Unknown)) return {};
    if (type.flags & Flag.Null) return { type: 'null' };
    if (type.flags & Flag.Boolean) return { type: 'boolean' };
    if (type.flags & Flag.Number) return { type: 'number' };
    if (type.flags & (Flag.String | Flag.TemplateLiteral | Flag.StringMapping)) return { type: 'string' };
    if (type.flags & Flag.BooleanLiteral) return { type: 'boolean', enum: [checker.typeToString(type) === 'true'] };
    if (type.isStringLiteral() || type.isNumberLiteral()) return { type: typeof type.value, enum: [type.value] };
    if (type.flags & Flag.TypeParameter)
      throw new UnsupportedType(
        'ask<T> needs a type that is written out, and not a type parameter. Call ask where the type is known.',
      );
    if (open.has(type))
      return { $ref: `#/definitions/${names.get(type) ?? names.set(type, `T${names.size}`).get(type)!}` };
    open.add(type);
    const schema = type.isUnion() ? union(type.types) : structure(type);
    open.delete(type);
    if (names.has(type)) definitions[names.get(type)!] = schema;
    return schema;
  }

  function union(types: TS.Type[]): JsonObject {
    const members = types.filter(({ flags }) => !(flags & Flag.Undefined)).map(convert);
    const options = [...Map.groupBy(members, (member) => (member.enum ? member.type : member)).values()].map(
      (group): JsonObject => {
        const values = group.flatMap((member) => (member.enum ?? []) as Json[]);
        return group.length === 1
          ? group[0]!
          : group[0]!.type === 'boolean'
            ? { type: 'boolean' }
            : { type: group[0]!.type, enum: values };
      },
    );
    return options.length === 1 ? options[0]! : { anyOf: options };
  }

  function structure(type: TS.Type): JsonObject {
    const elements = () => checker.getTypeArguments(type as TS.TypeReference).map(convert);
    if (checker.isArrayType(type)) return { type: 'array', items: elements()[0] };
    if (checker.isTupleType(type)) {
      const { minLength, fixedLength, combinedFlags } = (type as TS.TupleTypeReference).target;
      const items = elements();
      return {
        type: 'array',
        items: items.slice(0, fixedLength),
        minItems: minLength,
        additionalItems: combinedFlags & ts.ElementFlags.Variable ? { anyOf: items.slice(fixedLength) } : false,
      };
    }
    const members = checker.getPropertiesOfType(type);
    const hasMethods = type.getCallSignatures().length || members.some(({ flags }) => flags & ts.SymbolFlags.Method);
    if (!(type.flags & (Flag.Object | Flag.Intersection | Flag.NonPrimitive)) || hasMethods) {
      throw new UnsupportedType(
        `An answer is JSON, so it can't hold ${checker.typeToString(type)}. Use strings, numbers, booleans, arrays and plain objects.`,
      );
    }
    const properties = members.map((member) => {
      const description = ts.displayPartsToString(member.getDocumentationComment(checker)) || undefined;
      return [member.name, { ...convert(checker.getTypeOfSymbol(member)), description }] as const;
    });
    const rest = type.getStringIndexType() ?? type.getNumberIndexType();
    return {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: members.filter(({ flags }) => !(flags & ts.SymbolFlags.Optional)).map(({ name }) => name),
      additionalProperties: rest ? convert(rest) : !members.length,
    };
  }

  const schema = convert(root);
  return names.size ? { ...schema, definitions } : schema;
}
