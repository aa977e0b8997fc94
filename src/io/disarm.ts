/** Control characters could steer the terminal, and direction marks could reorder what it shows. */
export const disarm = (text: string): string =>
  text.replaceAll(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** The same for text of several lines, which keeps its line breaks and tabs. */
export const disarmLines = (text: string): string => text.replaceAll(/(?:[^\t\r\n]|\r(?!\n))+/g, disarm);
