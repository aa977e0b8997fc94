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
