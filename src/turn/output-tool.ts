import type { JsonObject } from '../common/json.js';
import type { CompiledSchema } from '../common/schema.js';
import type { Tool } from '../tools/tool.js';

/** The tool through which the model hands in a result of the given JSON Schema. `exact` may check more than that. */
export function outputTool({ $schema, $id: _, ...schema }: JsonObject, exact?: CompiledSchema): Tool {
  // The schema moves one level down, but providers look for definitions at the top.
  const moved = JSON.stringify(schema).replace(
    /"\$ref":"#(?!\/(definitions|\$defs)\/)/g,
    '"$ref":"#/properties/result',
  );
  const { definitions, $defs, ...result } = JSON.parse(moved) as JsonObject;
  return {
    description: 'Hands in the final result, and ends your turn. Call it once, when the work is done.',
    inputSchema: {
      $schema,
      type: 'object',
      properties: { result },
      required: ['result'],
      additionalProperties: false,
      definitions,
      $defs,
    },
    effect: 'read',
    async execute(input: { result: unknown }) {
      const { problems } = (await exact?.parse(input.result)) ?? {};
      if (problems) throw new Error(`the result doesn't fit its schema.\n${problems}\nCorrect it and call again.`);
      return 'Received.';
    },
  };
}
