import { MAX_TIMER_MS } from '../../model/limits.ts';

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
