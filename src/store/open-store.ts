import type { Log } from '../io/log.ts';
import type { Config } from '../model/config.ts';
import type { Store } from '../model/store.ts';
import { openFileStore } from './file-store.ts';

export async function openStore(config: Config, _log: Log): Promise<Store> {
  return openFileStore(config);
}
