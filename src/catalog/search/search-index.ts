import type { Entry } from '../../model/gateway.ts';
import { bestOf } from './chances.ts';
import { createCorpus } from './corpus.ts';
import { findMatches, type Search } from './matches.ts';
import { readQuery } from './query.ts';
import { addLookUps } from './suppliers.ts';

export interface SearchIndex {
  search(query: string, limit: number, isVisible: (entry: Entry) => boolean): Entry[];
}

/**
 * Ranks tools by the chance that a request needs them: those that it speaks of, and those that supply their ids.
 * The tool of that exact name comes first, then the best match of each clause.
 */
export function createSearchIndex(entries: readonly Entry[]): SearchIndex {
  const corpus = createCorpus(entries);
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  return {
    search(query, limit, isVisible) {
      const search: Search = {
        ...readQuery(query, corpus.index, corpus.kinds),
        corpus,
        limit,
        isVisible: (position) => isVisible(entries[position]!),
      };
      const { chances, leaders } = findMatches(search);
      addLookUps(chances, search);
      const found = [...leaders, ...bestOf(chances).map(([tool]) => tool)].map(({ entry }) => entry);
      const named = byName.get(query.trim());
      return [...new Set(named && isVisible(named) ? [named, ...found] : found)].slice(0, limit);
    },
  };
}
