import { memoize } from '../io/lazy.ts';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import type { Codec } from './codec.ts';
import { moveReferences } from './schema-walk.ts';

// This era takes only objects as structured output, so anything else goes under the key `result`.
const needsWrapping = (schema: Json | undefined): schema is JsonObject =>
  isObject(schema) && schema.type !== 'object';

function wrapTool(tool: JsonObject): JsonObject {
  if (!needsWrapping(tool.outputSchema)) return tool;
  const { $schema, ...schema } = tool.outputSchema;
  const properties = {
    result: moveReferences(schema, (reference) => reference.replace(/^#(?=\/|$)/, '#/properties/result')),
  };
  return { ...tool, outputSchema: { $schema, type: 'object', properties, required: ['result'] } };
}

/** Revisions 2024-11-05 to 2025-11-25. */
export const LEGACY: Codec = {
  era: 'legacy',

  writeTools: memoize((tools: readonly JsonObject[]) =>
    tools.some((tool) => needsWrapping(tool.outputSchema)) ? tools.map(wrapTool) : tools,
  ),

  writeToolResult(result, findTool) {
    const { structuredContent } = result;
    if (structuredContent === undefined) return result;
    if (isObject(structuredContent) && !needsWrapping(findTool()?.outputSchema)) return result;
    return { ...result, structuredContent: { result: structuredContent } };
  },

  writeResult: (_method, result) => ({ ...result, ttlMs: undefined, cacheScope: undefined }),
  writeError: ({ code, message, data }) => ({ code, message, data, status: 200 }),

  writeParams: (params) => params,
  readResult: (result) => result,
};
