import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_TIMER_MS } from '../../model/limits.ts';

/** A timer that is set for longer fires at once. */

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

/** Work that can be called off. Whoever does the work sets `abort`, and looks at `isOver` after every wait. */
export interface Task {
  isOver: boolean;
  abort: (() => void) | undefined;
}

export const createTask = (): Task => ({ isOver: false, abort: undefined });

/** Waits as a step of a task, so stopping the task ends the wait. */
export function rest(task: Task, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.min(ms, MAX_TIMER_MS));
    task.abort = () => resolve(clearTimeout(timer));
  });
}

export function stop(task: Task): void {
  task.isOver = true;
  task.abort?.();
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
