import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { PerformanceEntry } from 'node:perf_hooks';

type Collection = PerformanceEntry & { detail: { kind: number } };

/** Once a flag has changed, Node compiles its own modules without their code cache. So the start goes first. */
const DELAY_MS = 1000;

/** A guess that V8 has made stays, so load that comes sooner than that must not go first. */
const REQUESTS = 'http.server.request.start';

/** So many full collections in so short a time cost more than a small heap is worth. Long replies bring that about. */
const THRASHING = { collections: 16, withinMs: 4000 };

async function tune(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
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
    void tune();
  }
  const timer = setTimeout(begin, DELAY_MS).unref();
  subscribe(REQUESTS, begin);
}
