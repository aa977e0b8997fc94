import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const SHOWN = 30;

/** The functions with the most time of their own, over all the CPU profiles in a folder, each after its first seconds. */
export function hottestIn(folder, skippedSeconds) {
  const counts = new Map();
  let total = 0;
  for (const file of readdirSync(folder)) {
    const { nodes, samples, timeDeltas } = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
    let elapsedUs = 0;
    for (const [index, id] of samples.entries()) {
      elapsedUs += timeDeltas[index];
      const { functionName, url, lineNumber } = frames.get(id);
      if (functionName === '(idle)' || elapsedUs < skippedSeconds * 1e6) continue;
      const place = url && `${url.replace(/.*\/(?:dist|node_modules)\//, '')}:${lineNumber + 1}`;
      const name = `${functionName || '(anonymous)'}  ${place}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      total++;
    }
  }
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .slice(0, SHOWN)
    .map(([name, count]) => `${((count / total) * 100).toFixed(1).padStart(5)}%  ${name}`)
    .join('\n');
}
