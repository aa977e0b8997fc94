import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { PerformanceEntry } from 'node:perf_hooks';
import { LARGE_INPUT } from '../io/read-text.ts';

type Collection = PerformanceEntry & { detail: { kind: number } };

/** Once a flag has changed, Node compiles its own modules without their code cache. So the start goes first. */
const DELAY_MS = 1000;

/** A guess that V8 has made stays, so load that comes sooner than that must not go first. */
const REQUESTS = 'http.server.request.start';

/** So many full collections in so short a time cost more than a small heap is worth. Long replies bring that about. */
const THRASHING = { collections: 16, withinMs: 4000 };

/** How much bytecode a function runs before V8 optimises it. Later releases have a cheaper compiler for that, and no such flag. */
const DEFAULT_BUDGET = process.version.startsWith('v20.') ? 67_584 : undefined;

const setFlagsFromString = (flag: string): void => process.getBuiltinModule('v8').setFlagsFromString(flag);

/** A load runs hundreds of functions for a moment each. Optimising them takes a fifth of its CPU, and ends too late. */
const bePatient = (): void => setFlagsFromString('--interrupt-budget=1000000');

async function tune(): Promise<void> {
  if (DEFAULT_BUDGET) setFlagsFromString(`--interrupt-budget=${DEFAULT_BUDGET}`);
  const { constants, PerformanceObserver } = await import('node:perf_hooks');
  // V8 guesses which objects will last, and makes them in the old generation. Under load it guesses wrong, and each
  // such object then keeps all of its call alive: twenty times the work for the collector.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Left to itself, which is what 0 means, V8 lets the heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=50');

  let times: number[] = [];
  new PerformanceObserver((list, observer) => {
    for (const { detail, startTime } of list.getEntries() as Collection[]) {
      if (detail.kind !== constants.NODE_PERFORMANCE_GC_MAJOR) continue;
      times = [...times.filter((time) => startTime - time < THRASHING.withinMs), startTime];
    }
    if (times.length < THRASHING.collections) return;
    setFlagsFromString('--heap-growing-percent=0');
    observer.disconnect();
  }).observe({ type: 'gc' });
}

/** Suits V8 to a process that serves for long. It is for the command alone: a library's host decides for itself. */
export function tuneEngine(): void {
  function begin(): void {
    clearTimeout(timer);
    unsubscribe(REQUESTS, begin);
    unsubscribe(LARGE_INPUT, bePatient);
    void tune();
  }
  const timer = setTimeout(begin, DELAY_MS).unref();
  subscribe(REQUESTS, begin);
  if (DEFAULT_BUDGET) subscribe(LARGE_INPUT, bePatient);
}
