import { STOP_WORDS } from './english.ts';

// Scripts that are written without spaces count a character as a word.
const WORD =
  /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]|[\p{Lo}\p{M}]+|\p{N}+/gu;

/** Irregular forms, and the ways in which a request or an API speaks of the caller. */
const IRREGULAR = new Map([
  ['people', 'person'],
  ['children', 'child'],
  ['statuses', 'status'],
  ['aliases', 'alias'],
  ['alias', 'alias'],
  ['indices', 'index'],
  ['my', 'me'],
  ['mine', 'me'],
  ['myself', 'me'],
  ['i', 'me'],
  ['self', 'me'],
  ['authenticated', 'me'],
]);

/** The words of prose or of an identifier, in lower case. */
export const wordsOf = (text: string): string[] => (text.match(WORD) ?? []).map((word) => word.toLowerCase());

/** Takes off English inflections, so that `copy`, `copies` and `copied` are one term. */
export function stem(word: string): string {
  if (word.length > 40) return word;
  const irregular = IRREGULAR.get(word);
  if (irregular) return irregular;
  const singular = word.replace(/(?<=.[^su])s$/, '');
  const base = singular.replace(/(?<=[aeiouy].*[^e]|^..+[aeiouy])(?:ing|ed)$|(?<=....[^p])ly$/, '');
  return (base === singular ? base : base.replace(/(?<=..)([^lsfz])\1$/, '$1'))
    .replace(/(?<=...)e$/, '')
    .replace(/(?<=.[^aeou])y$/, 'i');
}

export const stemsOf = (words: readonly string[]): ReadonlySet<string> => new Set(words.map(stem));

const MAX_REMEMBERED = 20_000;
const remembered = new Map<string, readonly string[]>();

/** The stems of the words that carry meaning. An API repeats a few thousand names endlessly, so short texts are remembered. */
export function termsOf(text: string): readonly string[] {
  let terms = remembered.get(text);
  if (terms) return terms;
  terms = wordsOf(text)
    .filter((word) => !STOP_WORDS.has(word))
    .map(stem);
  if (remembered.size === MAX_REMEMBERED) remembered.clear();
  if (text.length <= 120) remembered.set(text, terms);
  return terms;
}
