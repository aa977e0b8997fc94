import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const SHOWN = 30;

/** Built-in functions, such as JSON.parse, count for their callers. */
function ownerOf({ functionName, url }) {
  if (functionName === '(garbage collector)') return 'the garbage collector';
  if (!url && /^write(?:v|Buffer|\w+String)$/.test(functionName)) return 'writing to sockets and the log';
  if (/undici|^wasm:/.test(url)) return 'undici';
  return url.startsWith('file:') || url.startsWith('/')
    ? 'Pegboard, with its other libraries'
    : 'Node, with reading sockets';
}

/** Whose code takes the time, and the functions with the most time of their own, over all the CPU profiles in a folder, each after its first seconds. */
export function hottestIn(folder, skippedSeconds) {
  const [owners, functions] = [new Map(), new Map()];
  const count = (counts, name) => counts.set(name, (counts.get(name) ?? 0) + 1);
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
      count(functions, `${functionName || '(anonymous)'}  ${place}`);
      count(owners, ownerOf(frames.get(id)));
      total++;
    }
  }
  const sharesOf = (counts) =>
    [...counts]
      .sort(([, a], [, b]) => b - a)
      .slice(0, SHOWN)
      .map(([name, samples]) => `${((samples / total) * 100).toFixed(1).padStart(5)}%  ${name}`)
      .join('\n');
  return `${sharesOf(owners)}\n\n${sharesOf(functions)}`;
}
