import { readFileSync } from 'node:fs';

/** A page's text, by its path from the project's root, such as `docs/library.md`. */
export const readPage = (page) => readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');

/** The fenced examples of one language on a page, in order. */
export function codeBlocks(page, language) {
  const blocks = [...readPage(page).matchAll(/^```(\w*)[^\n]*\n(.*?)^```$/gms)];
  return blocks.filter((block) => block[1] === language).map((block) => block[2]);
}
