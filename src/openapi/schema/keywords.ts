import { canonicalJson } from '../../io/json.ts';
import { asList, asText, isList, isObject, type Json, type JsonObject } from '../../model/json.ts';

/** Whether a schema describes what is sent or what comes back. */
export type Direction = 'input' | 'output';

const TYPES = new Map(
  Object.entries({
    string: ['file', 'date', 'datetime', 'text'],
    integer: ['int', 'long'],
    number: ['float', 'double', 'decimal'],
    boolean: ['bool'],
    array: [],
    object: [],
    null: [],
  }).flatMap(([type, aliases]) => [type, ...aliases].map((name) => [name, type] as const)),
);

export const isNullable = (schema: JsonObject): boolean =>
  schema.nullable === true || schema['x-nullable'] === true;

/** The types that a schema admits. None means any. */
export function typesOf(schema: JsonObject): string[] {
  const { type } = schema;
  if (typeof type === 'string' && TYPES.get(type) === type && !isNullable(schema)) return [type];
  const types: string[] = [];
  for (const name of isList(type) ? type : [type]) {
    // In a YAML list, an unquoted `null` is no string.
    const known = name === null && isList(type) ? 'null' : TYPES.get(asText(name)?.toLowerCase() ?? '');
    if (known !== undefined && !types.includes(known)) types.push(known);
  }
  if (types.length > 0 && isNullable(schema) && !types.includes('null')) types.push('null');
  return types;
}

export const isBinary = (schema: JsonObject): boolean =>
  schema.format === 'binary' || schema.type === 'file' || schema.format === 'file';

function fits(value: Json, types: readonly string[]): boolean {
  if (types.length === 0) return true;
  if (typeof value === 'object')
    return types.includes(value === null ? 'null' : isList(value) ? 'array' : 'object');
  if (typeof value === 'bigint' || Number.isInteger(value))
    return types.includes('integer') || types.includes('number');
  return types.includes(typeof value);
}

function enumOf(schema: JsonObject, types: readonly string[]): Json[] | undefined {
  const written = asList(schema.enum);
  if (!written.some((value) => (value !== null || types.length < 2) && fits(value, types))) return undefined;
  const values = new Map<Json, Json>();
  for (const value of isNullable(schema) ? [...written, null] : written) {
    if (fits(value, types))
      values.set(typeof value === 'object' ? `\0${canonicalJson(value)}` : value, value);
    else if (!types.includes('string') || typeof value === 'object') continue;
    // Among strings, a bare true has only lost its quotes, but a 1.1 may have been written 1.10.
    else if (typeof value === 'number') return undefined;
    else values.set(String(value), String(value));
  }
  return [...values.values()];
}

function compiles(pattern: string): boolean {
  try {
    return new RegExp(pattern, 'u').unicode;
  } catch {
    return false;
  }
}

/** A pattern that compiles with the `u` flag, as clients compile it, or none. */
export function portablePattern(pattern: string): string | undefined {
  // Written as a JavaScript literal, it matches nothing that its author meant.
  if (/^\/\^|\$\/[a-z]*$/.test(pattern)) return undefined;
  if (compiles(pattern)) return pattern;
  const mended = pattern.replaceAll(/\\([ -/:-@[-`{-~])/g, (escape, sign: string) =>
    '^$\\.*+?()[]{}|/'.includes(sign) ? escape : sign === '-' ? '\\x2d' : sign,
  );
  return compiles(mended) ? mended : undefined;
}

/** Generators often put a limit in quotes. One at the edge of 64 bits says nothing that the format does not. */
function limitOf(written: Json | undefined): number | bigint | undefined {
  const value =
    typeof written === 'string' && /^-?\d{1,15}(?:\.\d+)?$/.test(written) ? Number(written) : written;
  return (typeof value === 'number' || typeof value === 'bigint') && Math.abs(Number(value)) < 2 ** 63
    ? value
    : undefined;
}

/** Before OpenAPI 3.1, `exclusiveMinimum: true` was a word about `minimum`, and not a bound of its own. */
export function withNumericBounds(schema: JsonObject): JsonObject {
  for (const [plain, exclusive] of BOUNDS) {
    if (schema[exclusive] === true) schema = { ...schema, [exclusive]: schema[plain], [plain]: undefined };
    else if (schema[exclusive] === false) schema = { ...schema, [exclusive]: undefined };
  }
  return schema;
}

function addBounds(schema: JsonObject, into: JsonObject): void {
  if ((limitOf(schema.minimum) ?? -Infinity) > (limitOf(schema.maximum) ?? Infinity)) return;
  const bounds = withNumericBounds(schema);
  for (const keyword of BOUNDS.flat()) {
    const bound = limitOf(bounds[keyword]);
    if (bound !== undefined) into[keyword] = bound;
  }
}

function addCounts(schema: JsonObject, into: JsonObject): void {
  const isCount = (value: Json | undefined): value is number =>
    Number.isSafeInteger(value) && Number(value) >= 0;
  for (const [least, most] of COUNTS) {
    const [min, max] = [limitOf(schema[least]), limitOf(schema[most])];
    if (isCount(min) && isCount(max) && min > max) continue;
    if (isCount(min)) into[least] = min;
    if (isCount(max)) into[most] = max;
  }
}

const BOUNDS = [
  ['minimum', 'exclusiveMinimum'],
  ['maximum', 'exclusiveMaximum'],
] as const;
const COUNTS = ['Length', 'Items', 'Properties', 'Contains'].map(
  (what) => [`min${what}`, `max${what}`] as const,
);

const LIMITS = new Set<string>([...BOUNDS, ...COUNTS].flat());

// Most schemas have none, and a look at their few keys is cheaper than a dozen misses.
function hasLimits(schema: JsonObject): boolean {
  for (const key in schema) if (LIMITS.has(key)) return true;
  return false;
}

/** The constraints of a schema that hold no other schema, valid under both draft-07 and 2020-12. */
export function constraintsOf(schema: JsonObject, direction: Direction): JsonObject {
  const types = typesOf(schema);
  const into: JsonObject = {};
  if (types.length > 0) into.type = types.length === 1 ? types[0] : types;
  const values = schema.enum === undefined ? undefined : enumOf(schema, types);
  if (values) into.enum = values;
  if (schema.const !== undefined && fits(schema.const, types)) {
    if (isNullable(schema) && schema.const !== null) into.enum = [schema.const, null];
    else into.const = schema.const;
  }
  if (hasLimits(schema)) {
    addBounds(schema, into);
    addCounts(schema, into);
  }
  if (schema.uniqueItems === true && fits([], types)) into.uniqueItems = true;
  // Clients check a result by rules of their own for the rest, and throw where they differ from ours.
  if (direction === 'output') return into;

  const { format, pattern, multipleOf, contentEncoding, contentMediaType, dependentRequired } = schema;
  if (typeof format === 'string') into.format = format;
  const portable = typeof pattern === 'string' ? portablePattern(pattern) : undefined;
  if (portable !== undefined) into.pattern = portable;
  const step = limitOf(multipleOf) ?? 0;
  if (step > 0) into.multipleOf = step;
  if (isBinary(schema)) into.contentEncoding = 'base64';
  else if (typeof contentEncoding === 'string') into.contentEncoding = contentEncoding;
  if (typeof contentMediaType === 'string') into.contentMediaType = contentMediaType;
  if (isObject(dependentRequired)) {
    const lists = Object.entries(dependentRequired).map(([name, others]) => [name, namesIn(others)] as const);
    into.dependentRequired = Object.fromEntries(lists);
  }
  return into;
}

/** The names in a list such as `required`, each once. YAML reads an unquoted name of digits as a number. */
export const namesIn = (list: Json | undefined): string[] => [
  ...new Set(asList(list).flatMap((name) => (typeof name === 'object' ? [] : String(name)))),
];

/** Copies what a schema tells a reader. That constrains nothing, so it is the first thing to be shed. */
export function addNotes(schema: JsonObject, into: JsonObject): void {
  const { title, description, deprecated, examples } = schema;
  if (typeof title === 'string' && title !== '') into.title = title;
  if (typeof description === 'string' && description !== '') into.description = description;
  if (schema.default !== undefined) into.default = schema.default;
  if (isList(examples)) into.examples = examples;
  if (deprecated === true) into.deprecated = true;
}
