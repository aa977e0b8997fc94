import { setTimeout as sleep } from 'node:timers/promises';
import type { Task } from './task.ts';

const FIRST_MS = 250;
const LONGEST_MS = 30_000;
/** What lasted this long had recovered, so its failure is a new one. */
const STABLE_MS = 10_000;
/** Some servers hold a stream's head back until its first event. */
const OPENING_MS = 1000;

/** Waits, and keeps no process alive by it. */
export const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });

/** Gives the milliseconds to wait before each next attempt, from how long the last one held. */
export function createBackoff(): (heldMs: number) => number {
  let next = FIRST_MS;
  return (heldMs) => {
    const wait = heldMs >= STABLE_MS ? FIRST_MS : next;
    next = Math.min(wait * 2, LONGEST_MS);
    // The jitter keeps many gateways from coming back at the same moment.
    return wait * (0.75 + Math.random() / 4);
  };
}

/**
 * Keeps a stream of notices open until the task is stopped. `hold` resolves when the stream has ended, and says whether to try again.
 * `onGap` is called when it is open again, since notices may have been missed. Resolves once it has had its time to open.
 */
export function keepOpen(
  task: Task,
  hold: (onOpen: () => void) => Promise<boolean>,
  onGap: () => void,
): Promise<void> {
  const backoff = createBackoff();
  async function run(onSettled: () => void): Promise<void> {
    for (let onOpen = onSettled; !task.isOver; onOpen = onGap) {
      const since = performance.now();
      const isWanted = await hold(onOpen);
      onSettled();
      if (!isWanted) return;
      await pause(backoff(performance.now() - since));
    }
  }
  return new Promise((resolve) => {
    setTimeout(resolve, OPENING_MS).unref();
    void run(resolve);
  });
}
