import { isObject, type Json, type JsonObject } from '../model/json.ts';
import { MAX_DEPTH } from '../model/limits.ts';
import { once } from './lazy.ts';

const MAX_DIGITS = 400;
const LARGE = 8192;
const SIXTEEN_DIGITS = /\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d+/g;

/** A long integer is parsed as a string that starts with this, which no input can know. A reviver is five times slower. */
const mark = once(() => crypto.randomUUID());

/** A number, or a bigint where a number would lose digits. */
export function integerOf(digits: string): number | bigint {
  const number = Number(digits);
  return Number.isSafeInteger(number) || digits.length > MAX_DIGITS ? number : BigInt(digits);
}

function isEscaped(text: string, quote: number): boolean {
  let start = quote;
  while (text[start - 1] === '\\') start--;
  return (quote - start) % 2 === 1;
}

/** The text with each integer beyond 2^53 made a marked string, or nothing if it has none. */
function markIntegers(text: string): string | undefined {
  let marked = '';
  let copied = 0;
  let quote: number | undefined;
  let isInString = false;
  SIXTEEN_DIGITS.lastIndex = 0;
  for (let found; (found = SIXTEEN_DIGITS.exec(text));) {
    const start = text[found.index - 1] === '-' ? found.index - 1 : found.index;
    const end = found.index + found[0].length;
    const isWhole =
      /[\s:,[]/.test(text[start - 1] ?? ' ') && /[\s,\]}]/.test(text[end] ?? ' ') && found[0][0] !== '0';
    if (!isWhole || typeof integerOf(found[0]) === 'number') continue;
    for (quote ??= text.indexOf('"'); quote >= 0 && quote < start; quote = text.indexOf('"', quote + 1))
      if (!isEscaped(text, quote)) isInString = !isInString;
    if (isInString) continue;
    marked += `${text.slice(copied, start)}"${mark()}${text.slice(start, end)}"`;
    copied = end;
  }
  return copied > 0 ? marked + text.slice(copied) : undefined;
}

/** Turns the marked strings into bigints, in place. It keeps its own stack, as the depth is not yet checked. */
function revive(root: JsonObject): void {
  const prefix = mark();
  for (let pending = [root], holder; (holder = pending.pop());) {
    for (const key of Object.keys(holder)) {
      const value = holder[key];
      if (key.startsWith(prefix)) throw new SyntaxError('Expected a quoted property name in JSON');
      if (typeof value === 'object' && value !== null) pending.push(value as JsonObject);
      else if (typeof value === 'string' && value.startsWith(prefix))
        holder[key] = BigInt(value.slice(prefix.length));
    }
  }
}

/** JSON.parse, except that an integer beyond 2^53 becomes a bigint. */
export function parseJson(text: string): Json {
  const marked = markIntegers(text);
  if (marked === undefined) return JSON.parse(text) as Json;
  const root: JsonObject = {};
  try {
    root.value = JSON.parse(marked) as Json;
  } catch {
    // The error should quote the text as it came.
    return JSON.parse(text) as Json;
  }
  revive(root);
  return root.value;
}

/** JSON.stringify, except that a bigint is written as its digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    // Even a null replacer would take V8 off its fast path.
    return JSON.stringify(value, undefined, indent);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return JSON.stringify(
      value,
      (_, part: unknown) => (typeof part === 'bigint' ? JSON.rawJSON(String(part)) : part),
      indent,
    );
  }
}

/** Whether a JSON text nests deeper than the limit, found without parsing it. */
export function opensTooMany(text: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < text.length && depth <= MAX_DEPTH; at++) {
    const char = text[at];
    if (char === '\\') at++;
    else if (char === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (char === '[' || char === '{') depth++;
    else if (char === ']' || char === '}') depth--;
  }
  return depth > MAX_DEPTH;
}

/** Whether a value has a bigint, if that is sought, or an object or list below `room` levels. Plain loops are much the quickest. */
function holds(value: Json | undefined, seeksBigint: boolean, room: number): boolean {
  if (typeof value !== 'object' || value === null) return seeksBigint && typeof value === 'bigint';
  if (room === 0) return true;
  if (isObject(value)) {
    for (const key in value) if (holds(value[key], seeksBigint, room - 1)) return true;
  } else for (const item of value) if (holds(item, seeksBigint, room - 1)) return true;
  return false;
}

/** Whether a value nests deeper than the limit, past which walking it could exhaust the stack. */
export const isTooDeep = (value: Json | undefined, room = MAX_DEPTH): boolean => holds(value, false, room);

/** Large values that are known to have no bigint, which spares a second walk. */
const plain = new WeakSet<object>();

/** The value of a text from elsewhere, or nothing if that is not JSON or nests too deep. */
export function tryParseJson(text: string): Json | undefined {
  try {
    const value = parseJson(text);
    if (holds(value, true, MAX_DEPTH)) return isTooDeep(value) ? undefined : value;
    if (text.length > LARGE && isObject(value)) plain.add(value);
    return value;
  } catch {
    return undefined;
  }
}

/** For a value that is not too deep. */
export const hasBigint = (value: Json | undefined): boolean =>
  !plain.has(value as object) && holds(value, true, -1);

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
