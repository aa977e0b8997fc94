import { median } from '../load/drive.mjs';

/** Says which contender a failure belongs to. */
export const blaming = (contender, work) =>
  work.catch((error) => {
    throw new Error(`${contender.name}: ${error.message}`);
  });

export const chosen = (contenders, { withoutPeers }) =>
  contenders.filter(({ isOurs }) => isOurs || !withoutPeers);

/** Measures the contenders in turns, so that a noisy spell hits them alike. Gives each with its samples. */
export async function interleave(contenders, rounds, measure) {
  const runs = contenders.map((contender) => ({ ...contender, samples: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const run of runs) run.samples.push(await blaming(run, measure(run)));
  }
  return runs;
}

/**
 * One measured quantity, of which less is better. Its `target` is `{ ratio }`, the least by which Pegboard beats
 * the best peer, or `{ below }`.
 */
export const figureOf = (runs, field, { title, unit, target }) => ({
  title,
  unit,
  target,
  contenders: runs.map(({ name, isOurs, samples }) => {
    const rounds = samples.map((sample) => sample[field]);
    return { name, isOurs, value: median(rounds), rounds };
  }),
});
