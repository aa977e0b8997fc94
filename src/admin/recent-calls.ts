import type { Gateway } from '../model/gateway.ts';
import type { CallRecord } from '../model/proxy.ts';
import type { RecentCalls } from './shapes.ts';

const CAPACITY = 2000;

/** Keeps the latest calls in a ring. The function gives those after a count, oldest first. */
export function recordCalls(gateway: Pick<Gateway, 'onCall'>): (after: number) => RecentCalls {
  const ring: CallRecord[] = [];
  const since = Date.now();
  let count = 0;
  gateway.onCall((record) => {
    ring[count++ % CAPACITY] = record;
  });
  return (after) => {
    const first = Math.max(after, count - CAPACITY);
    const calls = Array.from({ length: count - first }, (_, index) => ring[(first + index) % CAPACITY]!);
    return { calls, count, capacity: CAPACITY, since, now: Date.now() };
  };
}
