import { type Action, actionOf, PERSON_WORDS, STOP_WORDS, SYNONYMS } from './english.ts';
import type { Alternatives, TextIndex } from './text-index.ts';
import { WORD } from './weights.ts';
import { stem, termsOf, wordsOf } from './words.ts';

const MAX_CHARACTERS = 1000;
const MAX_TOKENS = 80;
const MAX_CLAUSES = 6;

const TOKEN =
  /(?<![\p{L}\p{N}])(?:"[^"]+"|'[^']+'(?!\p{L})|“[^”]+”|‘[^’]+’)|[,;]|[.?!](?!\S)|[\p{L}\p{N}\p{M}]+/gu;
const BREAK = /^(?:[,;.?!]|and|then)$/;
/** Capitalised words, with the word before them and a possessive after. */
const PROPER_NAME = /(?<=(?<!\S)(\S+) )\p{Lu}\p{Ll}\p{L}*(?: \p{Lu}\p{L}*)*(['’]s)?/gu;

/** One thing that a query asks for. */
export interface Clause {
  /** `other` is an uncommon verb, such as "archive". Bare keywords have no action. */
  readonly action: Action | 'other' | undefined;
  readonly words: Alternatives[];
  readonly phrases: Alternatives[][];
}

/** A query, as far as it can be understood without a model. */
export interface Query {
  readonly clauses: readonly Clause[];
  /** Every term that the query holds or implies, with its weight. */
  readonly terms: Alternatives;
  /** From 0 to 1: how surely it names a particular thing, which has to be looked up. */
  readonly naming: number;
}

interface Token {
  readonly text: string;
  readonly isName: boolean;
}

const synonyms = new Map<string, string[]>();
for (const group of SYNONYMS) {
  const terms = group.map(stem);
  for (const term of terms) synonyms.set(term, [...(synonyms.get(term) ?? []), ...terms]);
}

function splitClauses(query: string): Token[][] {
  const clauses: Token[][] = [];
  let previous = '.';
  for (const text of query.match(TOKEN)?.slice(0, MAX_TOKENS) ?? []) {
    const isName = /^["'“‘]/.test(text) || (/^\p{Lu}./u.test(text) && !/^[.?!]$/.test(previous));
    // "Ann and Bob" is one clause.
    const isNew = clauses.length === 0 || (BREAK.test(previous) && !isName && clauses.length < MAX_CLAUSES);
    previous = text;
    if (BREAK.test(text)) continue;
    if (isNew) clauses.push([]);
    clauses.at(-1)!.push({ text, isName });
  }
  return clauses;
}

function actionIn(tokens: readonly Token[]): Clause['action'] {
  const words = tokens.flatMap(({ text }) => wordsOf(text));
  const verb = words.findIndex((word) => !STOP_WORDS.has(word) && word !== 'i');
  const common = words.slice(0, verb + 1).map(actionOf);
  const isSentence = words.slice(verb + 1, verb + 3).some((word) => STOP_WORDS.has(word) || word === 'my');
  // In "how do I delete", the verb outranks the question.
  return common.findLast(Boolean) ?? (isSentence || tokens[1]?.isName ? 'other' : undefined);
}

function alternativesOf(word: string, isName: boolean, index: TextIndex): Alternatives {
  const term = stem(word);
  if (isName) return new Map([[term, WORD.name]]);
  const weight = word === 'me' || word === 'i' || actionOf(word) === 'read' ? WORD.weak : 1;
  return new Map([
    ...(synonyms.get(term) ?? []).map((other) => [other, weight * WORD.synonym] as const),
    ...index.relativesOf(term).map((other) => [other, weight * WORD.relative] as const),
    [term, weight],
  ]);
}

/** How surely a query is about a person, though it may have no word for one. */
function personIn(query: string, index: TextIndex, kinds: ReadonlySet<string>): number {
  const signs = [...query.matchAll(PROPER_NAME)].map(([name, word = '', possessive]) => {
    const before = word.toLowerCase();
    if (possessive || before === 'by') return WORD.owner;
    const isExplained = /^(?:the|a|my|named|called)$|^["'“‘]|[.?!]$/.test(before) || kinds.has(stem(before));
    const isHeading = termsOf(name).every((term) => index.has(term));
    return isExplained || isHeading || name.split(' ').length > 2 ? 0 : WORD.bareName;
  });
  return Math.max(/\bwho(?:m|se)?\b/i.test(query) ? WORD.who : 0, ...signs);
}

export function readQuery(whole: string, index: TextIndex, kinds: ReadonlySet<string>): Query {
  const query = whole.slice(0, MAX_CHARACTERS);
  let naming = 0;
  const clauses = splitClauses(query).map((tokens): Clause => {
    const words: Alternatives[] = [];
    const phrases: Alternatives[][] = [];
    for (const { text, isName } of tokens) {
      if (isName) naming = 1;
      if (/^(?:of|from|in|to|into|on|for|with|by)$/.test(text)) phrases.push([]);
      for (const word of wordsOf(text)) {
        if (
          STOP_WORDS.has(word) ||
          (words.length === 0 && /^(?:tell|give|show)$/.test(word) && tokens.length > 1)
        )
          continue;
        const alternatives = alternativesOf(word, isName, index);
        if (alternatives.size === 1 && !index.has(stem(word)) && !actionOf(word)) naming ||= WORD.unknown;
        words.push(alternatives);
        phrases.at(-1)?.push(alternatives);
      }
    }
    return { action: actionIn(tokens), words: words.slice(0, MAX_TOKENS), phrases };
  });
  const person = personIn(query, index, kinds);
  if (person > 0) clauses[0]?.words.push(new Map(PERSON_WORDS.map((word) => [stem(word), person])));
  const byWeight = clauses
    .flatMap(({ words }) => words.flatMap((word) => [...word]))
    .sort((a, b) => a[1] - b[1]);
  return { clauses, terms: new Map(byWeight), naming };
}
