import { stringifyJson } from '../../io/json.ts';
import { isList, isObject, type Json } from '../../model/json.ts';
import { isJsonType } from '../../openapi/media.ts';
import type { Encoding } from '../../openapi/model.ts';

// The style table of OpenAPI, which follows RFC 6570.

export type Escape = (text: string) => string;

const UNRESERVED = /^[\w.~-]*$/;
const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

/** Percent-encodes all but the unreserved characters. The trip through UTF-8 mends lone surrogates. */
export const escapeAll: Escape = (text) =>
  UNRESERVED.test(text)
    ? text
    : encodeURIComponent(Buffer.from(text).toString()).replaceAll(/[!'()*]/g, percent);

/** Leaves the reserved characters and existing escapes alone, except for what would end or change the value. */
const escapeInQuery: Escape = (text) =>
  text.replaceAll(/%(?![\da-f]{2})|[^\w.~:/?@!$'()*,;=%-]+/gi, escapeAll);
const escapeInSegment: Escape = (text) => text.replaceAll(/[^\w.~:@!$&'()*+,=-]+/g, escapeAll);

/** For the document's own text: encodes only what a request line cannot hold. */
export const escapeLiteral: Escape = (text) =>
  text.replaceAll(/%(?![\da-f]{2})|[^!-~]+|["<>\\^`{|}]/gi, escapeAll);

/** Makes JSON text ASCII, so that a header can hold it. */
export const escapeInJson: Escape = (text) =>
  text.replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const verbatim: Escape = (text) => text;

function plainNumber(number: number): string {
  const text = String(number);
  if (!text.includes('e')) return text;
  const [, sign, digit, fraction = '', exponent] = /^(-?)(\d)(?:\.(\d+))?e(.+)$/.exec(text)!;
  const shift = Number(exponent);
  return (
    sign! +
    (shift < 0 ? `0.${'0'.repeat(-shift - 1)}${digit}${fraction}` : digit + fraction.padEnd(shift, '0'))
  );
}

/** A value as text: a number without an exponent, and what no style can spell as JSON. */
export function textOf(value: Json): string {
  if (typeof value === 'string') return value;
  return typeof value === 'number' ? plainNumber(value) : stringifyJson(value);
}

export const inMedia = (value: Json, mediaType: string): string =>
  isJsonType(mediaType) ? stringifyJson(value) : textOf(value);

/** RFC 6570, 2.3: null is undefined, and is left out. */
export const isDefined = (value: Json | undefined): value is NonNullable<Json> =>
  value !== undefined && value !== null;

export const membersOf = (value: Json): [string, Json][] =>
  Object.entries(value as Record<string, Json>).filter(([, member]) => isDefined(member));

const itemText = (item: Json, inner: Encoding | undefined): string =>
  inner ? simple(item, inner, verbatim) : textOf(item);

/** The escaped items of a list, or the keys and values of an object: as `k=v` if exploded, else in turn. */
function partsOf(value: Json, { explode, inner }: Encoding, escape: Escape): string[] {
  if (isList(value)) return value.filter(isDefined).map((item) => escape(itemText(item, inner)));
  if (!isObject(value)) return [escape(textOf(value))];
  return membersOf(value).flatMap(([key, member]) =>
    explode ? `${escape(key)}=${escape(textOf(member))}` : [escape(key), escape(textOf(member))],
  );
}

const DELIMITERS = new Map([
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
  ['tabDelimited', '\t'],
]);

function delimiterOf(style: string, escape: Escape): string {
  const delimiter = DELIMITERS.get(style);
  return delimiter === undefined ? ',' : escape(delimiter);
}

/** A value in the simple style, as a header has it. */
export function simple(value: Json, encoding: Encoding, escape: Escape): string {
  const { style, mediaType } = encoding;
  if (mediaType !== undefined) return escape(inMedia(value, mediaType));
  if (typeof value !== 'object') return escape(textOf(value));
  return partsOf(value, encoding, escape).join(delimiterOf(style, escape));
}

/** A value in a path, which never leaves its segment. */
export function inPath(name: string, value: Json, encoding: Encoding): string {
  const { style, explode } = encoding;
  const escape = encoding.allowReserved ? escapeInSegment : escapeAll;
  if (style === 'label') return `.${partsOf(value, encoding, escape).join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return simple(value, encoding, escape);
  const parts = partsOf(value, encoding, escape);
  const prefix = explode && isObject(value) ? ';' : `;${escapeAll(name)}=`;
  return prefix + parts.join(explode ? prefix : ',');
}

export type AddPair = (name: string, escapedValue: string) => void;

function addDeep(name: string, value: Json, escape: Escape, add: AddPair): void {
  if (typeof value !== 'object') add(name, escape(textOf(value)));
  else for (const [key, member] of membersOf(value)) addDeep(`${name}[${key}]`, member, escape, add);
}

/** A value as the pairs of a query, a form or a Cookie header. */
export function addPairs(
  name: string,
  value: NonNullable<Json>,
  encoding: Encoding,
  add: AddPair,
  escape = escapeFor(encoding),
): void {
  if (encoding.mediaType !== undefined) add(name, escape(inMedia(value, encoding.mediaType)));
  else if (typeof value !== 'object' || encoding.style === 'deepObject') addDeep(name, value, escape, add);
  else if (!encoding.explode) {
    const parts = partsOf(value, encoding, escape);
    if (parts.length > 0) add(name, parts.join(delimiterOf(encoding.style, escape)));
  } else {
    for (const [key, member] of isList(value) ? [[name, value] as const] : membersOf(value))
      for (const item of isList(member) ? member.filter(isDefined) : [member])
        add(key, escape(itemText(item, encoding.inner)));
  }
}

function escapeFor({ style, allowReserved }: Encoding): Escape {
  if (style === 'cookie') return verbatim;
  return allowReserved ? escapeInQuery : escapeAll;
}
