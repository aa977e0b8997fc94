import type { Log } from '../../io/log.ts';
import { messageOf } from '../../model/diagnostic.ts';
import type { Counters } from '../../model/store.ts';
import type { Connection } from './connection.ts';
import { COUNTER_PREFIX } from './scripts.ts';

const WARN_EVERY_MS = 60_000;

/** Counters that all nodes share. Whenever Redis cannot count, `local` does, so that no call fails for it. */
export function createSharedCounters(connection: Connection, local: Counters, log: Log): Counters {
  let warnedAt = -Infinity;

  function warn(error: unknown): void {
    // An outage is reported by the store.
    if (!connection.isReady || performance.now() - warnedAt < WARN_EVERY_MS) return;
    warnedAt = performance.now();
    log.warn('Redis refuses to count, so limits hold for each node alone', {
      redis: connection.address,
      reason: messageOf(error),
    });
  }

  return {
    take(counters) {
      if (counters.length === 0 || !connection.isReady) return local.take(counters);
      const keys = counters.map(({ key }) => COUNTER_PREFIX + key);
      const args = counters.flatMap(({ rate, per }) => [rate, Math.ceil(per * 1000)]);
      return connection.run('take', args, keys).then(
        (waitMs) => {
          // Counted here as well, so that an outage hands nobody a fresh quota.
          if (waitMs === 0) void local.take(counters);
          return Math.ceil(waitMs / 1000);
        },
        (error: unknown) => {
          warn(error);
          return local.take(counters);
        },
      );
    },
  };
}
