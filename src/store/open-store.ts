import type { Log } from '../io/log.ts';
import type { Config } from '../model/config.ts';
import type { Store } from '../model/store.ts';
import { openFileStore } from './file-store.ts';

/** With `waits`, a Redis that is away is waited for. Otherwise it is an error. */
export async function openStore(
  config: Pick<Config, 'redis' | 'folder' | 'lockPath'>,
  log: Log,
  waits = false,
): Promise<Store> {
  const files = openFileStore(config);
  if (config.redis === undefined) return files;
  const { openRedisStore } = await import('./redis/redis-store.ts');
  return openRedisStore(config.redis, files, log, waits);
}
