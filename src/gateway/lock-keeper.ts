import { isDeepStrictEqual } from 'node:util';
import { type Lock, mergeLocks, parseLock, writeLock } from '../catalog/lock.ts';
import { type Diagnostic, diagnosticsOf } from '../model/diagnostic.ts';
import type { Store } from '../model/store.ts';

/** The lock in memory, in step with the store. Where nothing can be written, names hold here alone. */
export class LockKeeper {
  lock: Lock = new Map();
  /** Why the last read or write failed. */
  faults: readonly Diagnostic[] = [];
  /** Whether there are names that the store lacks. */
  isAhead = false;
  #text: string | undefined;
  readonly #store: Store;
  readonly #file: string;

  constructor(store: Store, file: string) {
    this.#store = store;
    this.#file = file;
  }

  #adopt(text: string | undefined): void {
    if (text === this.#text) return;
    // A lock that vanishes under a running gateway must not set its names free.
    if (text === undefined) this.isAhead = true;
    const stored: Lock = text === undefined ? new Map() : parseLock(text, this.#file);
    const merged = [...(this.isAhead ? mergeLocks(stored, this.lock) : stored)];
    // An unchanged part stays the same object, so its proxy is not built again.
    this.lock = new Map(
      merged.map(([id, part]) => [
        id,
        isDeepStrictEqual(part, this.lock.get(id)) ? this.lock.get(id)! : part,
      ]),
    );
    this.#text = text;
  }

  async read(): Promise<void> {
    try {
      this.#adopt(await this.#store.readLock());
      this.faults = [];
    } catch (error) {
      this.faults = diagnosticsOf(error);
    }
  }

  /** `change` sees the latest lock, may run more than once, and gives the same lock to change nothing. */
  async update(change: (lock: Lock) => Lock): Promise<void> {
    let next = this.lock;
    let written: string | undefined;
    try {
      await this.#store.updateLock((text) => {
        this.#adopt(text);
        next = change(this.lock);
        return (written = next === this.lock && !this.isAhead ? undefined : writeLock(next));
      });
      this.lock = next;
      this.#text = written ?? this.#text;
      this.isAhead = false;
    } catch (error) {
      const hint = 'Until it can be written, names hold only as long as this process runs.';
      this.faults = diagnosticsOf(error).map((fault) =>
        fault.code === 'unwritable-store' ? { ...fault, severity: 'warning', hint } : fault,
      );
      this.lock = change(this.lock);
      this.isAhead = true;
    }
  }
}
