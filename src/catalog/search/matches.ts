import { bestOf, type Chances, raise } from './chances.ts';
import type { Corpus } from './corpus.ts';
import type { Profile } from './profile.ts';
import type { Clause, Query } from './query.ts';
import { type Alternatives, topOf } from './text-index.ts';
import { MATCH } from './weights.ts';

/** How many of the best by text alone are weighed in full. */
const SHORTLIST = 60;

/** One search under way. */
export interface Search extends Query {
  readonly corpus: Corpus;
  readonly limit: number;
  isVisible(this: void, position: number): boolean;
}

/** From 0 to 1: how much of what a tool is about the query mentions. */
export function coverageOf({ topic }: Profile, { terms }: Query): number {
  const said = topic.reduce((sum, term) => sum + Math.min(1, 2 * (terms.get(term) ?? 0)), 0);
  return (said + 1) / (topic.length + 1);
}

function agreementOf({ action: does }: Profile, asked: Clause['action']): number {
  if (asked === does || asked === undefined) return 1;
  if (does === undefined) return MATCH.otherWrite;
  if (asked === 'read' || does === 'read' || asked === 'delete') return MATCH.wrongAction;
  if (asked === 'other') return does === 'delete' ? MATCH.otherWrite : 1;
  return does === 'delete' ? MATCH.wrongAction : MATCH.otherWrite;
}

/** The tools that some words speak of, best first, with their chances. */
function rank(words: readonly Alternatives[], action: Clause['action'], search: Search): [Profile, number][] {
  const scores = search.corpus.index.score(words);
  const hits = topOf(scores, Math.max(SHORTLIST, search.limit), search.isVisible).map(
    (position): [Profile, number] => {
      const tool = search.corpus.profileAt(position);
      const isListing = tool.action === 'read' && !tool.isSearch && tool.required.length === 0;
      const fit =
        agreementOf(tool, action) *
        coverageOf(tool, search) ** MATCH.coverage *
        (isListing ? 1 - search.naming * MATCH.listing : 1);
      return [tool, (scores[position]! * fit) ** MATCH.sharpness];
    },
  );
  // Between scaling the best to 1, which overrates a crowd of equals, and scaling the sum to 1, which underrates it.
  const ranked = bestOf(hits);
  const scale = Math.sqrt((ranked[0]?.[1] ?? 0) * hits.reduce((sum, [, score]) => sum + score, 0));
  return ranked.map(([tool, score]) => [tool, score / scale]);
}

/** The tools that the query speaks of, and the best one for each clause. */
export function findMatches(search: Search): { chances: Chances; leaders: Profile[] } {
  const chances: Chances = new Map();
  const leaders: Profile[] = [];
  for (const { words, action, phrases } of search.clauses) {
    const hits = rank(words, action, search);
    const leader = hits[0]?.[0];
    if (!leader) continue;
    leaders.push(leader);
    for (const [tool, chance] of hits) raise(chances, tool, chance);
    // In "cancel the order of the newest customer", what follows a preposition may have to be read first.
    for (const phrase of phrases)
      for (const [tool, chance] of rank(phrase, 'read', search)) raise(chances, tool, chance * MATCH.phrase);
  }
  return { chances, leaders };
}
