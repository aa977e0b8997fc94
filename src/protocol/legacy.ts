import { memoize } from '../io/lazy.ts';
import { isList, isObject, type Json, type JsonObject } from '../model/json.ts';
import { RpcError } from '../model/rpc-error.ts';
import type { Codec } from './codec.ts';
import { DATA_KEYWORDS, SCHEMA_MAPS } from './schema-keywords.ts';

// This era takes only objects as structured output, so anything else goes under the key `result`.
const needsWrapping = (schema: Json | undefined): schema is JsonObject =>
  isObject(schema) && schema.type !== 'object';

const mapValues = (object: JsonObject, change: (value: Json | undefined, key: string) => Json | undefined) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Points a schema's references to itself at its new place. Under an `$id` they are right as they are. */
function moveReferences(schema: Json | undefined): Json | undefined {
  if (isList(schema)) return schema.map((item) => moveReferences(item) ?? null);
  if (!isObject(schema) || typeof schema.$id === 'string') return schema;
  return mapValues(schema, (value, key) => {
    if (key === '$ref' && typeof value === 'string')
      return value.replace(/^#(?=\/|$)/, '#/properties/result');
    if (DATA_KEYWORDS.has(key)) return value;
    return SCHEMA_MAPS.has(key) && isObject(value) ? mapValues(value, moveReferences) : moveReferences(value);
  });
}

function wrapTool(tool: JsonObject): JsonObject {
  if (!needsWrapping(tool.outputSchema)) return tool;
  const { $schema, ...schema } = tool.outputSchema;
  const properties = { result: moveReferences(schema) };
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
  readError: (_method, { code, message, data }) => new RpcError(code, message, data),
};
