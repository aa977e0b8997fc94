import type { Rate } from '../model/access.ts';

const MAX_WINDOWS = 200_000;

/** The requests counted since the first one. It lasts `per` seconds, as the rate says now. */
interface Window {
  start: number;
  per: number;
  count: number;
}

const endOf = ({ start, per }: Window): number => start + per * 1000;

/** Counters in this process's memory. */
export function createLocalCounters(capacity = MAX_WINDOWS): {
  take(counters: readonly (Rate & { key: string })[]): number;
} {
  const windows = new Map<string, Window>();
  let sweepAt = Math.min(1024, capacity);

  /** Forgets the windows that are over. If that is not enough, those nearest their end go, so quotas go last. */
  function sweep(now: number): void {
    for (const [key, window] of windows) if (endOf(window) <= now) windows.delete(key);
    const excess = windows.size - Math.floor(capacity * 0.9);
    if (excess > 0) {
      const byEnd = [...windows].sort(([, a], [, b]) => endOf(a) - endOf(b));
      for (const [key] of byEnd.slice(0, excess)) windows.delete(key);
    }
    sweepAt = Math.min(1024 + windows.size * 2, capacity);
  }

  return {
    take(counters) {
      const now = performance.now();
      if (windows.size >= sweepAt) sweep(now);
      let waitMs = 0;
      for (const { key, rate, per } of counters) {
        const window = windows.get(key);
        const leftMs = window ? window.start + per * 1000 - now : 0;
        if (rate < 1) waitMs = Math.max(waitMs, per * 1000);
        else if (window && window.count + 1 > rate) waitMs = Math.max(waitMs, leftMs);
      }
      if (waitMs > 0) return Math.ceil(waitMs / 1000);
      for (const { key, per } of counters) {
        const window = windows.get(key);
        if (window) window.per = per;
        if (window && endOf(window) > now) window.count++;
        else windows.set(key, { start: now, per, count: 1 });
      }
      return 0;
    },
  };
}
