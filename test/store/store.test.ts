import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/cli.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';
import { inProcess, open, withCode } from './support.ts';

function inFiles() {
  const folder = folderWith();
  return { folder, lockPath: join(folder, 'pegboard.lock') };
}

/** A file as a node that starts now would find it: in the store, or else in the folder. */
async function stored(config, name) {
  const changes = await (await open(config)).read();
  const path = join(config.folder, name);
  return changes.has(name) || !existsSync(path) ? changes.get(name) : readFileSync(path, 'utf8');
}

function suite(configure) {
  test('keeps, replaces and deletes a file', async () => {
    const config = await configure();
    const store = await open(config);
    for (const text of ['{"a":"é😀"}', '', undefined, undefined, 'again']) {
      await store.exclusively(() => store.write('__proto__', text));
      expect(await stored(config, '__proto__')).toBe(text);
    }
  });

  test('refuses a name that is not a plain file of its own', async () => {
    const store = await open(await configure());
    const names = ['', '..', '../a.json', 'a/b.json', 'a\\b', '.env', 'a\0', 'C:a', 'x'.repeat(256)];
    for (const name of [...names, 'pegboard.lock', 'Pegboard.YAML']) {
      await expect(store.write(name, '{}')).rejects.toMatchObject(withCode('invalid-setting'));
    }
  });

  test('loses no update of the lock between processes', async () => {
    const config = await configure();
    const code = `await Promise.all(Array.from({ length: 15 }, () => store.updateLock((text = '') => text + 'x')));`;
    const codes = await Promise.all([1, 2, 3].map(async () => (await inProcess(config, code).exited)[0]));
    expect(codes).toEqual([0, 0, 0]);
    expect(await (await open(config)).readLock()).toBe('x'.repeat(45));
  });

  test('leaves the lock alone when a merge gives nothing or throws', async () => {
    const store = await open(await configure());
    await store.updateLock(() => undefined);
    expect(await store.readLock()).toBeUndefined();
    await store.updateLock(() => 'one');
    await expect(store.updateLock((text) => JSON.parse(text))).rejects.toThrow(SyntaxError);
    expect(await store.readLock()).toBe('one');
  });

  test('lets one holder in at a time, who may update the lock', async () => {
    const config = await configure();
    const stores = await Promise.all([1, 2, 3].map(() => open(config)));
    const increment = (store) =>
      store.exclusively(async () => {
        const count = Number((await store.readLock()) ?? 0);
        await store.updateLock(() => String(count + 1));
      });
    await Promise.all(stores.flatMap((store) => Array.from({ length: 8 }, () => increment(store))));
    expect(await stores[0].readLock()).toBe('24');
  });

  test('passes on a failure of the work as it is, and frees the mutex', async () => {
    const config = await configure();
    const failure = new Error('stale');
    await expect((await open(config)).exclusively(() => Promise.reject(failure))).rejects.toBe(failure);
    expect(await (await open(config)).exclusively(async () => 'in')).toBe('in');
  });

  test('waits for a living holder, and outlives a killed one', async () => {
    const config = await configure();
    const hold = `await store.exclusively(() => new Promise(() => { console.log('held'); setInterval(() => {}, 1e6); }));`;
    const { child, spoke } = inProcess(config, hold);
    await spoke;
    const store = await open(config);
    const wasKilled = store.exclusively(async () => child.killed);
    await inProcess(config, '').exited;
    child.kill('SIGKILL');
    expect(await wasKilled).toBe(true);
  });

  test('admits exactly as many as the rate, and says how long to wait', async () => {
    const { counters } = await open(await configure());
    const take = async () => counters.take([{ key: 'a', rate: 100, per: 600 }]);
    const waits = await Promise.all(Array.from({ length: 1000 }, take));
    expect(waits.filter((wait) => wait === 0)).toHaveLength(100);
    expect(waits.filter((wait) => Number.isInteger(wait) && wait > 500 && wait <= 600)).toHaveLength(900);
    expect(await counters.take([{ key: 'none', rate: 0, per: 7 }])).toBe(7);
    expect(await counters.take([])).toBe(0);
  });

  test('takes from every counter or from none', async () => {
    const { counters } = await open(await configure());
    const quota = { key: 'quota', rate: 2, per: 86_400 };
    const limit = { key: 'limit', rate: 1, per: 600 };
    expect(await counters.take([quota, limit])).toBe(0);
    expect(await counters.take([quota, limit])).toBeGreaterThan(0);
    expect(await counters.take([quota])).toBe(0);
    expect(await counters.take([limit, quota])).toBeGreaterThan(600);
  });

  test('follows a rate that changes, and opens a new window when the old one is over', async () => {
    const { counters } = await open(await configure());
    expect(await counters.take([{ key: 'a', rate: 1, per: 600 }])).toBe(0);
    expect(await counters.take([{ key: 'a', rate: 2, per: 600 }])).toBe(0);
    expect(await counters.take([{ key: 'a', rate: 2, per: 600 }])).toBeGreaterThan(0);
    await expect.poll(() => counters.take([{ key: 'a', rate: 2, per: 0.05 }])).toBe(0);
  });
}

describe('the file store', () => suite(inFiles));
describeWithRedis('the Redis store', () =>
  suite(async () => ({ ...inFiles(), redis: (await startRedis()).url })),
);
