import { cached } from '../../io/lazy.ts';
import { termsOf } from './words.ts';

/** The terms that may stand for one word of a query, each with its weight. A document scores by its best. */
export type Alternatives = ReadonlyMap<string, number>;

export interface TextIndex {
  has(term: string): boolean;
  /** The terms that share their start with this one, such as `repo` and `repository`. */
  relativesOf(term: string): string[];
  /** Every document's score for these words. */
  score(words: readonly Alternatives[]): Float32Array;
}

export interface Field<Document> {
  readonly weight: number;
  text(document: Document): string;
}

interface Postings {
  readonly documents: number[];
  readonly frequencies: number[];
}

const K1 = 1.5;
const B = 0.4;
const ROOT_LENGTH = 4;

/** Records how often each document has each term, weighted by field and by the field's length. */
function fill<Document>(
  documents: readonly Document[],
  fields: readonly Field<Document>[],
  postingsOf: (term: string) => Postings,
): void {
  // A large API repeats the same texts, and a few thousand chunks a million times, so each is read once.
  const readChunk = cached((chunk: string) => termsOf(chunk).map(postingsOf));
  const read = cached((text: string) => {
    const found: Postings[] = [];
    for (const chunk of text.split(/[\s/._-]/)) for (const term of readChunk(chunk)) found.push(term);
    return found;
  });
  const columns = fields.map((field) => {
    const rows = documents.map((document) => read(field.text(document)));
    return {
      rows,
      weight: field.weight,
      average: rows.reduce((sum, row) => sum + row.length, 0) / rows.length,
    };
  });
  for (let document = 0; document < documents.length; document++) {
    for (const { rows, weight, average } of columns) {
      const row = rows[document]!;
      const frequency = weight / (1 - B + (B * row.length) / average);
      for (const { documents: holders, frequencies } of row) {
        const last = holders.length - 1;
        if (last >= 0 && holders[last] === document) frequencies[last]! += frequency;
        else {
          holders.push(document);
          frequencies.push(frequency);
        }
      }
    }
  }
}

/** An inverted index that scores by BM25F (Robertson, Zaragoza and Taylor, 2004). */
export function createTextIndex<Document>(
  documents: readonly Document[],
  fields: readonly Field<Document>[],
): TextIndex {
  const index = new Map<string, Postings>();
  fill(
    documents,
    fields,
    cached((): Postings => ({ documents: [], frequencies: [] }), index),
  );

  const families = Map.groupBy(index.keys(), (term) => term.slice(0, ROOT_LENGTH));

  return {
    has: (term) => index.has(term),
    relativesOf: (term) =>
      (families.get(term.slice(0, ROOT_LENGTH)) ?? []).filter(
        (other) =>
          other !== term &&
          (other.startsWith(term) || term.startsWith(other) || other.slice(0, 6) === term.slice(0, 6)),
      ),
    score(words) {
      const total = new Float32Array(documents.length);
      const best = new Float32Array(documents.length);
      for (const alternatives of words) {
        best.fill(0);
        // A rare synonym of a common word says no more than the word itself.
        const [word] = [...alternatives].reduce((a, b) => (b[1] > a[1] ? b : a));
        const common = index.get(word)?.documents.length ?? 0;
        for (const [term, weight] of alternatives) {
          const { documents: holders = [], frequencies = [] } = index.get(term) ?? {};
          const rarity = weight * Math.log((documents.length + 1) / (Math.max(holders.length, common) + 0.5));
          for (let at = 0; at < holders.length; at++) {
            const document = holders[at]!;
            const gain = (rarity * frequencies[at]!) / (K1 + frequencies[at]!) - best[document]!;
            if (gain <= 0) continue;
            best[document]! += gain;
            total[document]! += gain;
          }
        }
      }
      return total;
    },
  };
}

/** The documents with the highest scores above zero, best first. `accepts` is asked only about contenders. */
export function topOf(scores: Float32Array, count: number, accepts: (document: number) => boolean): number[] {
  const top: number[] = [];
  let floor = 0;
  for (let document = 0; document < scores.length; document++) {
    const score = scores[document]!;
    if (score <= floor || !accepts(document)) continue;
    top.splice(top.findLastIndex((other) => scores[other]! >= score) + 1, 0, document);
    if (top.length > count) top.pop();
    if (top.length === count) floor = scores[top.at(-1)!]!;
  }
  return top;
}
