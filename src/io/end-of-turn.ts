let waiting: (() => void)[] = [];

function runAll(): void {
  const tasks = waiting;
  waiting = [];
  for (const task of tasks) task();
}

/** Runs a task, which must not throw, back to back with the others of this turn of the event loop. */
export function atEndOfTurn(task: () => void): void {
  if (waiting.push(task) === 1) setImmediate(runAll);
}
