import { once } from '../../io/lazy.ts';
import { MASK } from '../../model/credentials.ts';

/** Anything shorter turns up in ordinary text by chance. */
const MIN_SECRET_LENGTH = 8;
/** A pattern can be only so long, so a longer secret is masked piece by piece. The last piece takes what is left over. */
const PIECES = /[^]{1,400}(?:[^]{1,40}$)?/gu;

export type Mask = (text: string) => string;

const hexOf = (code: number, width: number): string => code.toString(16).padStart(width, '0');
const inAnyCase = (hex: string): string =>
  hex.replaceAll(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

/** Each way to write one character: as it is, percent-encoded once or twice, or as what follows a backslash in JSON. */
function formsOf(character: string): string {
  const units = character.split('').map((unit) => hexOf(unit.charCodeAt(0), 4));
  const escape = /^"\\([bfnrt])"$/.exec(JSON.stringify(character))?.[1];
  const forms = [
    [...Buffer.from(character)].map((byte) => `%(?:25)?${inAnyCase(hexOf(byte, 2))}`).join(''),
    units.map((unit) => `\\u${unit}`).join(''),
    units.map((unit) => `u${inAnyCase(unit)}`).join('\\\\+'),
    character === ' ' ? '\\+' : escape,
  ];
  return `(?:${forms.filter(Boolean).join('|')})`;
}

/** Encoders differ in what they leave alone, so each character may come in any form, after the backslashes of JSON within JSON. */
function patternOf(secret: string): RegExp {
  const source = secret.replaceAll(
    /(\\+)([^]?)|[^\w-]/gu,
    (whole, slashes = '', character: string = whole) => {
      const { length } = slashes as string;
      return `(?:\\\\|%(?:25)?5[cC]){${length},${4 * length + 3}}${character && formsOf(character)}`;
    },
  );
  return new RegExp(source, 'g');
}

const longestFirst = (texts: Iterable<string>): string[] =>
  [...new Set(texts)].sort((a, b) => b.length - a.length);

function maskOne(secret: string): Mask {
  // No encoding changes these characters, so one search for a run of them clears nearly every text.
  const anchor = longestFirst(secret.split(/[^\w-]+/))[0]?.slice(-64) ?? '';
  const pattern = once(() => patternOf(secret));
  return (text) => (text.includes(anchor) ? text.replaceAll(pattern(), MASK) : text);
}

/** Hides these secrets wherever a text echoes them. */
export function createMask(secrets: readonly string[]): Mask {
  const pieces = secrets.flatMap((secret) => secret.match(PIECES) ?? []);
  const masks = longestFirst(pieces.filter(({ length }) => length >= MIN_SECRET_LENGTH)).map(maskOne);
  return (text) => masks.reduce((rest, mask) => mask(rest), text);
}
