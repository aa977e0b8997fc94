import { isList, isObject, type Json, mapValues } from '../model/json.ts';

/** JSON Schema keywords whose values are data, however much they look like schemas. */
export const DATA_KEYWORDS = new Set(['const', 'enum', 'default', 'examples', 'example']);

/** JSON Schema keywords whose values map users' names to schemas. */
export const SCHEMA_MAPS = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
]);

/** Rewrites a schema's references to itself. Under an `$id` they are right as they are. */
export function moveReferences(
  schema: Json | undefined,
  move: (reference: string) => string,
): Json | undefined {
  const inner = (value: Json | undefined) => moveReferences(value, move);
  if (isList(schema)) return schema.map((item) => inner(item) ?? null);
  if (!isObject(schema) || typeof schema.$id === 'string') return schema;
  return mapValues(schema, (value, key) => {
    if (key === '$ref' && typeof value === 'string') return move(value);
    if (DATA_KEYWORDS.has(key)) return value;
    return SCHEMA_MAPS.has(key) && isObject(value) ? mapValues(value, inner) : inner(value);
  });
}
