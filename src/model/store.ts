import type { Rate } from './access.ts';
import type { Changes } from './config.ts';

/** Counts requests against rates: in memory, or across nodes in Redis. */
export interface Counters {
  /**
   * Takes one from every counter, or from none if one is spent. Gives the whole seconds to wait, or 0 when all were taken.
   * Returns no promise unless it has to wait.
   */
  take(counters: readonly (Rate & { key: string })[]): number | Promise<number>;
}

/** What outlives a process, and what nodes share: files by default, or Redis. Failures are LoadErrors. */
export interface Store {
  readonly counters: Counters;
  /**
   * A random value that all nodes of one Redis agree on, and a process's own otherwise. It signs session ids.
   * Read it at each use: a Redis that has lost its data may settle on another.
   */
  readonly secret: string;
  /** The files that it holds apart from the folder served. The file store has none. */
  read(): Promise<Changes>;
  /** Runs `work` while no other process of this store does. It may call anything here but `exclusively`. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  /** Writes or deletes one file. Once this resolves the change survives a crash; if it rejects nothing has changed. */
  write(name: string, text: string | undefined): Promise<void>;
  readLock(): Promise<string | undefined>;
  /** A locked read, merge and atomic replace. `merge` may run more than once, and gives no text to write nothing. */
  updateLock(merge: (text: string | undefined) => string | undefined): Promise<void>;
  /** Tells of changes by other nodes, and of the store's return after an outage. */
  watch(listener: (what: 'files' | 'lock') => void): void;
  close(): Promise<void>;
}
