import { once } from '../../io/lazy.ts';
import { MASK } from '../../model/credentials.ts';

/** Anything shorter turns up in ordinary text by chance. */
const MIN_SECRET_LENGTH = 8;

export type Mask = (text: string) => string;

const hexOf = (character: string): string => character.charCodeAt(0).toString(16);

/** Encoders differ in what they leave alone, and in the case of their digits. */
function percentForms(secret: string): string[] {
  const usual = encodeURIComponent(Buffer.from(secret).toString());
  const strict = usual.replaceAll(/[!'()*]/g, (character) => `%${hexOf(character).toUpperCase()}`);
  const form = new URLSearchParams({ s: secret }).toString().slice(2);
  return [usual, strict, form, strict.replaceAll('%2F', '/')].flatMap((encoded) => [
    encoded,
    encoded.replaceAll(/%../g, (escape) => escape.toLowerCase()),
    encoded.replaceAll('%', '%25'),
  ]);
}

/** As JavaScript, PHP, Python, Go, Gson and .NET write a string, and once more for JSON inside JSON. */
function jsonForms(secret: string): string[] {
  const escape = (text: string): string => JSON.stringify(text).slice(1, -1);
  const usual = escape(secret);
  const unicode = (character: string): string => hexOf(character).padStart(4, '0');
  const ascii = usual.replaceAll(/[^ -~]/g, (character) => `\\u${unicode(character)}`);
  return [
    usual,
    usual.replaceAll('/', '\\/'),
    ascii,
    ascii.replaceAll('/', '\\/'),
    usual.replaceAll(/[<>&]/g, (character) => `\\u${unicode(character)}`),
    usual.replaceAll(/[<>&=']/g, (character) => `\\u${unicode(character)}`),
    usual.replaceAll(/[<>&+'`]|[^ -~]/g, (character) => `\\u${unicode(character).toUpperCase()}`),
  ].flatMap((escaped) => [escaped, escape(escaped)]);
}

const longestFirst = (texts: Iterable<string>): string[] =>
  [...new Set(texts)].sort((a, b) => b.length - a.length);

function maskOne(secret: string): Mask {
  // No encoding changes these characters, so one search for a run of them clears nearly every text.
  const anchor = longestFirst(secret.split(/[^\w.-]+/))[0]?.slice(-64) ?? '';
  const forms = once(() => longestFirst([secret, ...percentForms(secret), ...jsonForms(secret)]));
  return (text) =>
    text.includes(anchor) ? forms().reduce((rest, form) => rest.replaceAll(form, MASK), text) : text;
}

/** Hides these secrets wherever a text echoes them. */
export function createMask(secrets: readonly string[]): Mask {
  const masks = longestFirst(secrets.filter(({ length }) => length >= MIN_SECRET_LENGTH)).map(maskOne);
  return (text) => masks.reduce((rest, mask) => mask(rest), text);
}
