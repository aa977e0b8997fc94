import type { Log } from '../io/log.ts';
import type { Config } from '../model/config.ts';
import type { Store } from '../model/store.ts';
import { openFileStore } from './file-store.ts';

export async function openStore(
  config: Pick<Config, 'redis' | 'folder' | 'lockPath'>,
  log: Log,
): Promise<Store> {
  const files = openFileStore(config);
  if (config.redis === undefined) return files;
  const { openRedisStore } = await import('./redis/redis-store.ts');
  return openRedisStore(config.redis, files, log);
}
