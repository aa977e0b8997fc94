import { setTimeout as sleep } from 'node:timers/promises';
import { loadError, type LoadError } from '../model/diagnostic.ts';

const MAX_WAITING = 1000;
const MAX_WAIT_MS = 30_000;

const busy = (): LoadError =>
  loadError('unwritable-store', 'the store is busy with other writes', { hint: 'Try again.' });

export type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

/** Runs the work of this process one piece at a time, in the order given. */
export function createTurns(): InTurn {
  let last: Promise<unknown> = Promise.resolve();
  let waiting = 0;
  return (work) => {
    if (waiting >= MAX_WAITING) return Promise.reject(busy());
    waiting++;
    const result = last.then(work).finally(() => waiting--);
    last = result.catch(() => {});
    return result;
  };
}

/** Competes with other processes until an attempt wins. The pauses are random, so that rivals fall out of step. */
export async function contend(attempt: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + MAX_WAIT_MS;
  while (!(await attempt())) {
    if (performance.now() > deadline) throw busy();
    await sleep(2 + Math.random() * 30);
  }
}
