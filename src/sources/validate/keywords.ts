import type { FuncKeywordDefinition } from 'ajv';
import type { DataValidationCxt } from 'ajv/dist/types/index.js';
import { canonicalJson, hasBigint } from '../../io/json.ts';
import { asList, isList, type Json, type JsonObject } from '../../model/json.ts';

const originals = new WeakMap<object, JsonObject>();

function replaceBigints(value: Json | undefined): Json | undefined {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint' ? Number(value) : value;
  const original = value as JsonObject;
  let copy: JsonObject | undefined;
  for (const key of Object.keys(original)) {
    const plain = replaceBigints(original[key]);
    if (Object.is(plain, original[key])) continue;
    copy ??= (isList(value) ? [...value] : { ...value }) as JsonObject;
    copy[key] = plain;
  }
  if (copy) originals.set(copy, original);
  return copy ?? value;
}

/** Ajv knows no bigint, so it gets a copy with numbers. A value without one is not copied. */
export const withoutBigints = (value: Json | undefined): Json | undefined =>
  hasBigint(value) ? replaceBigints(value) : value;

/** A value with all its digits. */
const exact = (data: Json, at?: DataValidationCxt): Json =>
  (typeof data !== 'string' && at?.parentData && originals.get(at.parentData)?.[at.parentDataProperty]) ||
  data;

/** 0.01 divides 19.99, though not in binary. */
function divides(step: number | bigint, value: number | bigint): boolean {
  const isWhole = (number: number | bigint): boolean =>
    typeof number === 'bigint' || Number.isInteger(number);
  if (isWhole(step) && isWhole(value)) return BigInt(value) % BigInt(step) === 0n;
  const quotient = Number(value) / Number(step);
  return Math.abs(quotient - Math.round(quotient)) <= Math.abs(quotient) * 1e-15 + 1e-9;
}

const onNumbers = (
  keyword: string,
  holds: (value: number, limit: number) => boolean,
): FuncKeywordDefinition => ({
  keyword,
  type: 'number',
  errors: false,
  compile: (limit: number) => (data: Json, at) => holds(exact(data, at) as number, limit),
});

function among(values: readonly Json[]): (data: Json, at?: DataValidationCxt) => boolean {
  const strings = new Set(values.filter((value) => typeof value === 'string'));
  const others = new Set(values.filter((value) => typeof value !== 'string').map(canonicalJson));
  return (data, at) =>
    typeof data === 'string' ? strings.has(data) : others.has(canonicalJson(exact(data, at)));
}

/** These replace Ajv's own, which round large integers, refuse 19.99 as a multiple of 0.01, or take quadratic time. */
export const EXACT_KEYWORDS: readonly FuncKeywordDefinition[] = [
  onNumbers('minimum', (value, limit) => value >= limit),
  onNumbers('maximum', (value, limit) => value <= limit),
  onNumbers('exclusiveMinimum', (value, limit) => value > limit),
  onNumbers('exclusiveMaximum', (value, limit) => value < limit),
  onNumbers('multipleOf', (value, step) => divides(step, value)),
  { keyword: 'enum', errors: false, compile: among },
  { keyword: 'const', errors: false, compile: (value: Json) => among([value]) },
  {
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    compile: (isDemanded: boolean) => (data: Json[], at) =>
      !isDemanded || new Set(asList(exact(data, at)).map(canonicalJson)).size === data.length,
  },
];
