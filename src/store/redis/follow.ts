import type { Log } from '../../io/log.ts';
import { messageOf } from '../../model/diagnostic.ts';
import type { InTurn } from '../turns.ts';
import type { Connection } from './connection.ts';
import type { Replica } from './replica.ts';

/** Asking beats subscribing: no message can be missed, and the same question finds an outage or a loss of data. */
const POLL_MS = 100;

interface Following {
  connection: Connection;
  replica: Replica;
  inTurn: InTurn;
  log: Log;
  /** Gets the names that others have changed, or none when Redis has returned and anything may have. */
  onChange: (names?: readonly string[]) => void;
}

/** Keeps a replica up to date until `stop`. `sync` does so at once, and rejects if it cannot. */
export function follow({ connection, replica, inTurn, log, onChange }: Following): {
  sync: () => Promise<void>;
  stop: () => void;
} {
  const redis = connection.address;
  let isAway = false;
  let isStopped = false;

  async function catchUp(): Promise<void> {
    const { fetched, restored } = await replica.sync().catch((error: unknown) => {
      if (!isAway && !isStopped) {
        log.warn('Redis is away: serving the last known state, counting limits locally and refusing writes', {
          redis,
          reason: messageOf(error),
        });
      }
      isAway = true;
      throw error;
    });
    const hasReturned = isAway;
    isAway = false;
    if (hasReturned) log.info('Redis is back', { redis });
    if (restored.length > 0)
      log.warn('Redis had lost data, which this node restored', { redis, entries: restored.length });
    if (!isStopped && (hasReturned || fetched.length > 0)) onChange(hasReturned ? undefined : fetched);
  }

  const sync = (): Promise<void> => inTurn(catchUp);
  const again = (): unknown => isStopped || timer.refresh();
  const timer = setTimeout(() => void sync().then(again, again), POLL_MS).unref();

  return {
    sync,
    stop() {
      isStopped = true;
      clearTimeout(timer);
    },
  };
}
