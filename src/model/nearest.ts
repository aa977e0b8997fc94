const fold = (word: string): string => word.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, '');

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++)
      next.push(Math.min(next[j]! + 1, row[j + 1]! + 1, row[j]! + (a[i] === b[j] ? 0 : 1)));
    row = next;
  }
  return row[b.length]!;
}

/** The known word that `word` most likely misspells. */
export function nearest(word: string, known: Iterable<string>): string | undefined {
  const wanted = fold(word.slice(0, 128));
  let best: string | undefined;
  let bound = Math.min(Math.max(2, Math.floor(wanted.length / 3)), 4) + 1;
  for (const candidate of known) {
    const folded = fold(candidate);
    if (Math.abs(folded.length - wanted.length) >= bound) continue;
    const distance = editDistance(wanted, folded);
    if (distance < bound && distance < wanted.length) [best, bound] = [candidate, distance];
  }
  return best;
}

/** A sentence to append to a message, with its leading space, or nothing. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const meant = nearest(word, known);
  return meant === undefined ? '' : ` Did you mean ${JSON.stringify(meant)}?`;
}
