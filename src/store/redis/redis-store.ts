import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../io/log.ts';
import { LoadError, loadError, messageOf } from '../../model/diagnostic.ts';
import type { Store } from '../../model/store.ts';
import { checkFileName } from '../file-name.ts';
import { contend, createTurns } from '../turns.ts';
import { connect, type Connection } from './connection.ts';
import { follow } from './follow.ts';
import { createReplica, type Replica } from './replica.ts';
import { createSharedCounters } from './shared-counters.ts';

/** The lock's entry, under a name that no file may have. */
const LOCK = 'pegboard.lock';
/** A holder that outlasts its lease does no harm: its write is refused once another has had the mutex. */
const LEASE_MS = 3000;
const RETRY_MS = 100;
const RESTORE_MS = 1000;
/** Answers that waiting will not mend. */
const REFUSAL = /NOAUTH|WRONGPASS|NOPERM|WRONGTYPE|DB index/;

const ignore = (): void => {};

function startError({ address }: Connection, error: unknown): LoadError {
  if (error instanceof LoadError) return error;
  const reason = messageOf(error);
  return REFUSAL.test(reason)
    ? loadError('invalid-setting', `Redis at ${address} refuses Pegboard: ${reason}`, {
        hint: 'Check the user, password and database in `redis`.',
      })
    : loadError('unreadable-store', `Redis at ${address} is away: ${reason}`, {
        hint: 'It holds the lock and the saved definitions. Try again once it answers.',
      });
}

/** A node that has never read Redis would give recorded names to other tools, and honour revoked keys. */
async function firstSync(connection: Connection, replica: Replica, log: Log, waits: boolean): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const error = await replica.sync().then(ignore, (thrown: unknown) => startError(connection, thrown));
    // A Redis that has come back empty gets its data from the running nodes, who must go first.
    if (!error) return attempt > 0 ? sleep(RESTORE_MS) : undefined;
    if (!waits || error.diagnostics[0]!.code !== 'unreadable-store') {
      connection.close();
      throw error;
    }
    if (attempt === 0) log.warn(`waiting to start. ${error.message}`);
    await sleep(RETRY_MS);
  }
}

/** The store of several nodes. `local` gives the lock to start from, and counts while Redis is away. */
export async function openRedisStore(url: string, local: Store, log: Log, waits: boolean): Promise<Store> {
  const connection = await connect(url);
  const replica = createReplica(connection, local.secret);
  await firstSync(connection, replica, log, waits);

  const [inTurn, saveInTurn, lockInTurn] = [createTurns(), createTurns(), createTurns()];
  const listeners: ((what: 'files' | 'lock') => void)[] = [];
  let holder: string | undefined;

  function onChange(names?: readonly string[]): void {
    for (const listener of listeners) {
      if (!names || names.includes(LOCK)) listener('lock');
      if (!names || names.some((name) => name !== LOCK)) listener('files');
    }
  }

  const { sync, stop } = follow({ connection, replica, inTurn, log, onChange });

  const unwritable = (reason: string): LoadError =>
    loadError('unwritable-store', `cannot write to Redis at ${connection.address}: ${reason}`, {
      hint: 'Calls are still served. Read the state back, and try again once Redis answers.',
    });
  const writing = <T>(step: Promise<T>): Promise<T> =>
    step.catch((error: unknown) => Promise.reject(unwritable(messageOf(error))));
  const write: Replica['write'] = (...args) => writing(inTurn(() => replica.write(...args)));
  const lockText = async (): Promise<string | undefined> =>
    replica.entries.get(LOCK)?.text ?? local.readLock();

  async function exclusively<T>(work: () => Promise<T>): Promise<T> {
    const token = randomUUID();
    const lease = (ms: number): Promise<unknown> => connection.run('lease', [token, ms]).catch(ignore);
    await contend(async () => {
      await writing(sync());
      return (await writing(connection.run('acquire', [token, LEASE_MS]))) === 1;
    });
    const renewal = setInterval(() => void lease(LEASE_MS), LEASE_MS / 4).unref();
    holder = token;
    try {
      // `read` may fall back on the last known state, which must be no older than the last holder's write.
      await writing(sync());
      return await work();
    } finally {
      holder = undefined;
      clearInterval(renewal);
      await lease(0);
    }
  }

  async function tryUpdateLock(merge: (text: string | undefined) => string | undefined): Promise<boolean> {
    await writing(sync());
    const entry = replica.entries.get(LOCK);
    const text = merge(entry?.text ?? (await local.readLock()));
    if (text === undefined || text === entry?.text) return true;
    return write(LOCK, text, { expected: entry?.revision ?? 0 });
  }

  return {
    counters: createSharedCounters(connection, local.counters, log),
    get secret() {
      return replica.secret;
    },
    async read() {
      await sync().catch(ignore);
      const names = [...replica.entries.keys()].filter((name) => name !== LOCK).sort();
      return new Map(names.map((name) => [name, replica.entries.get(name)?.text]));
    },
    exclusively: (work) => saveInTurn(() => exclusively(work)),
    async write(name, text) {
      checkFileName(name);
      if (!(await write(name, text, { holder }))) throw unwritable('another write came between');
    },
    readLock: () => sync().then(lockText, lockText),
    updateLock: (merge) => lockInTurn(() => contend(() => tryUpdateLock(merge))),
    watch: (listener) => void listeners.push(listener),
    async close() {
      stop();
      await lockInTurn(async () => connection.close());
    },
  };
}
