import type * as Lossless from 'lossless-json';
import { isObject, type Json } from '../model/json.ts';
import { MAX_DEPTH } from '../model/limits.ts';
import { lazy } from './lazy.ts';

const lossless = lazy<typeof Lossless>('lossless-json');

// A number of 16 digits, or text in a string that looks like one. The exact parser is 23 times slower.
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;

const parseNumber = (text: string): number | bigint =>
  /^-?\d{16,400}$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);

/** JSON.parse, except that an integer beyond 2^53 becomes a bigint. */
export function parseJson(text: string): Json {
  if (!LONG_INTEGER.test(text)) return JSON.parse(text) as Json;
  return lossless().parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) as Json;
}

/** JSON.stringify, except that a bigint is written as its digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return lossless().stringify(value, null, indent) ?? 'null';
  }
}

/** Whether a value nests deeper than the limit, past which walking it could exhaust the stack. */
export function isTooDeep(value: Json | undefined, room = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (room === 0) return true;
  if (!isObject(value)) return value.some((item) => isTooDeep(item, room - 1));
  for (const key in value) if (isTooDeep(value[key], room - 1)) return true;
  return false;
}

/** JSON with sorted keys, so that the same data always gives the same text. */
export function canonicalJson(value: Json | undefined): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (!isObject(value)) return `[${value.map(canonicalJson).join()}]`;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)
    .join()}}`;
}
