import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { readText } from '../io/read-text.ts';
import { syncFolder, writeAtomically } from '../io/write-atomically.ts';
import type { Changes, Config } from '../model/config.ts';
import { LoadError, loadError, messageOf } from '../model/diagnostic.ts';
import type { Store } from '../model/store.ts';
import { takeFileMutex } from './file-mutex.ts';
import { checkFileName } from './file-name.ts';
import { createLocalCounters } from './local-counters.ts';
import { createTurns } from './turns.ts';

const NO_FILES: Changes = new Map();

const REASONS = new Map([
  ['ENOSPC', 'the disk is full'],
  ['EDQUOT', 'the disk quota is used up'],
  ['EFBIG', 'it would be larger than this process may write'],
  ['EROFS', 'the file system is read-only'],
  ['EACCES', 'permission is denied'],
  ['EPERM', 'permission is denied'],
  ['ENOENT', 'the folder is gone'],
]);

/** Turns a failure of the file system into one that says what to do. */
async function writing<T>(file: string, step: Promise<T>): Promise<T> {
  try {
    return await step;
  } catch (error) {
    if (error instanceof LoadError) throw error;
    const reason = REASONS.get((error as NodeJS.ErrnoException).code ?? '') ?? messageOf(error);
    throw loadError('unwritable-store', `cannot write to ${basename(file)}: ${reason}`, {
      at: { file },
      hint: 'Nothing was changed. Pegboard needs free space and the right to create files in this folder.',
    });
  }
}

async function holding<T>(mutex: string, file: string, work: () => Promise<T>): Promise<T> {
  const release = await writing(file, takeFileMutex(mutex));
  try {
    return await work();
  } finally {
    await release();
  }
}

const remove = (path: string): Promise<void> =>
  rm(path, { force: true }).then(() => syncFolder(dirname(path)));

/** The store of one machine: definitions in the folder served, the lock in its file, counters in memory. */
export function openFileStore({ folder, lockPath }: Pick<Config, 'folder' | 'lockPath'>): Store {
  const saveInTurn = createTurns();
  const lockInTurn = createTurns();
  let lockInMemory: string | undefined;

  function lockText(): string | undefined {
    if (lockPath === undefined) return lockInMemory;
    return existsSync(lockPath) ? readText(lockPath) : undefined;
  }

  async function updateLock(merge: (text: string | undefined) => string | undefined): Promise<void> {
    const seen = lockText();
    const merged = merge(seen);
    // Most starts have nothing new to record. They take no mutex, and so work on a read-only disk.
    if (merged === undefined || merged === seen) return;
    if (lockPath === undefined) return void (lockInMemory = merged);
    await writing(lockPath, mkdir(dirname(lockPath), { recursive: true }));
    await holding(join(dirname(lockPath), `.${basename(lockPath)}.mutex`), lockPath, async () => {
      const current = lockText();
      const text = current === seen ? merged : merge(current);
      if (text !== undefined) await writing(lockPath, writeAtomically(lockPath, text));
    });
  }

  return {
    counters: createLocalCounters(),
    secret: randomBytes(32).toString('base64url'),
    read: async () => NO_FILES,
    exclusively: (work) =>
      saveInTurn(folder === undefined ? work : () => holding(join(folder, '.pegboard.mutex'), folder, work)),
    async write(name, text) {
      checkFileName(name);
      if (folder === undefined) {
        throw loadError('unwritable-store', 'there is nowhere to save: no folder is being served', {
          hint: 'Serve a folder, as in `pegboard serve ./gateway`, or set `redis`.',
        });
      }
      const path = join(folder, name);
      await writing(path, text === undefined ? remove(path) : writeAtomically(path, text));
    },
    readLock: async () => lockText(),
    updateLock: (merge) => lockInTurn(() => updateLock(merge)),
    // Whoever serves the folder watches it.
    watch() {},
    // A write that is under way finishes, so that its mutex is not left behind.
    close: () => lockInTurn(async () => {}),
  };
}
