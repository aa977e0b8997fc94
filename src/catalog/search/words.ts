/** The words of prose or of an identifier, in lower case. */
export const wordsOf = (text: string): string[] =>
  (text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}|\p{N}+/gu) ?? []).map((word) => word.toLowerCase());
