/** A JSON value. An integer beyond 2^53 is a bigint, so that it keeps its digits. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isList = (value: Json | undefined): value is readonly Json[] => Array.isArray(value);

// Lenient readers, for data whose faults should not matter.
export const asObject = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const asList = (value: Json | undefined): readonly Json[] => (isList(value) ? value : []);
export const asText = (value: Json | undefined): string | undefined =>
  typeof value === 'string' ? value : undefined;

export const mapValues = (
  object: JsonObject,
  change: (value: Json | undefined, key: string) => Json | undefined,
): JsonObject => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
