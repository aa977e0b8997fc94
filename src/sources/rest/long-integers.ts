import { integerOf } from '../../io/json.ts';
import {
  asList,
  asObject,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
} from '../../model/json.ts';
import { ownValue } from '../../openapi/refs.ts';

const DIGITS = /^-?\d{1,20}$/;

/** Turns each string of digits into a number where the published schema wants an int64, and takes no string. */
export function readLongIntegers(root: JsonObject, args: JsonObject): JsonObject {
  /** These schemas and all their branches. */
  function expand(schemas: readonly (Json | undefined)[]): JsonObject[] {
    const found = new Set(schemas.filter(isObject));
    for (const { $ref, anyOf, oneOf, allOf } of found) {
      const target =
        typeof $ref === 'string' ? ownValue(root.$defs, $ref.slice('#/$defs/'.length)) : undefined;
      for (const next of [target, ...asList(anyOf), ...asList(oneOf), ...asList(allOf)])
        if (isObject(next)) found.add(next);
    }
    return [...found];
  }

  function read(value: Json | undefined, schemas: readonly JsonObject[]): Json | undefined {
    if (schemas.length === 0) return value;
    if (typeof value === 'string') {
      const isLong = schemas.some(({ format }) => format === 'int64' || format === 'uint64');
      const takesText = schemas.some(({ type }) => [type].flat().includes('string'));
      return isLong && !takesText && DIGITS.test(value) ? integerOf(value) : value;
    }
    if (isList(value)) {
      const items = expand(schemas.flatMap((schema) => [schema.items, ...asList(schema.prefixItems)]));
      return value.map((item) => read(item, items)!);
    }
    if (!isObject(value)) return value;
    const schemasOf = (key: string): JsonObject[] =>
      expand(schemas.map((schema) => ownValue(schema.properties, key) ?? schema.additionalProperties));
    return mapValues(value, (member, key) => read(member, schemasOf(key)));
  }

  return asObject(read(args, [root]));
}
