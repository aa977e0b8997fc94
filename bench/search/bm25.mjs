const [K1, B] = [1.5, 0.75];

const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]{2,}/g) ?? [];

/** The baseline: Okapi BM25 over each tool's name and description, and those of its arguments. */
export function createBm25(tools) {
  const documents = tools.map(({ name, description, inputSchema }) => {
    const help = Object.entries(inputSchema.properties ?? {}).map(([key, schema]) => [
      key,
      schema.description,
    ]);
    return { name, words: wordsOf([name, description, ...help.flat()].join(' ')) };
  });
  const average = documents.reduce((sum, { words }) => sum + words.length, 0) / documents.length;
  return (query, limit) => {
    const hits = documents.map(({ name }) => ({ name, score: 0 }));
    for (const term of wordsOf(query)) {
      const counts = documents.map(({ words }) => words.filter((word) => word === term).length);
      const holders = counts.filter(Boolean).length;
      const rarity = Math.log(1 + (documents.length - holders + 0.5) / (holders + 0.5));
      for (const [at, count] of counts.entries()) {
        hits[at].score +=
          (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * documents[at].words.length) / average));
      }
    }
    const ranked = hits.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
    return ranked.slice(0, limit).map(({ name }) => name);
  };
}
