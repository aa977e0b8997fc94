import type { Entry } from '../../model/gateway.ts';
import { wordsOf } from './words.ts';

export interface SearchIndex {
  search(query: string, limit: number, isVisible: (entry: Entry) => boolean): Entry[];
}

export function createSearchIndex(entries: readonly Entry[]): SearchIndex {
  const postings = new Map<string, Entry[]>();
  for (const entry of entries) {
    const description = entry.override?.description ?? entry.tool.description() ?? '';
    for (const word of new Set(wordsOf(`${entry.name} ${description}`))) {
      if (!postings.get(word)?.push(entry)) postings.set(word, [entry]);
    }
  }
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  return {
    search(query, limit, isVisible) {
      const scores = new Map<Entry, number>();
      for (const word of new Set(wordsOf(query))) {
        const found = postings.get(word) ?? [];
        const rarity = Math.log(1 + entries.length / found.length);
        for (const entry of found) scores.set(entry, (scores.get(entry) ?? 0) + rarity);
      }
      const named = byName.get(query.trim());
      if (named) scores.set(named, Infinity);
      const ranked = [...scores].filter(([entry]) => isVisible(entry)).sort((a, b) => b[1] - a[1]);
      return ranked.slice(0, limit).map(([entry]) => entry);
    },
  };
}
