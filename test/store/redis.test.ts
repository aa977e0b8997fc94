import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';
import { open, recordingLog, withCode } from './support.ts';

const save = (store, name, text?) => store.exclusively(() => store.write(name, text));
const filesOf = async (store) => Object.fromEntries(await store.read());

function heardBy(store) {
  const heard = [];
  store.watch((what) => heard.push(what));
  return heard;
}

test.each(['localhost:6379', 'http://127.0.0.1', 'redis://:marker#@127.0.0.1', 'redis://127.0.0.1/zero'])(
  'refuses the URL %s without repeating it',
  async (redis) => {
    const error = await open({ redis }).catch((caught) => caught);
    expect(error).toMatchObject(withCode('invalid-setting'));
    expect(JSON.stringify(error.diagnostics)).not.toContain(redis);
  },
);

describeWithRedis('stores on one Redis', () => {
  test("agree on a secret, and hear of each other's changes but not of their own", async () => {
    const { url } = await startRedis();
    const [a, b] = await Promise.all([open({ redis: url }), open({ redis: url })]);
    const [heardByA, heardByB] = [heardBy(a), heardBy(b)];
    expect(a.secret).toBe(b.secret);
    await save(a, 'a.json', 'one');
    await expect.poll(() => heardByB).toEqual(['files']);
    await a.updateLock(() => 'names');
    await expect.poll(() => heardByB).toEqual(['files', 'lock']);
    expect([await filesOf(a), heardByA]).toEqual([{ 'a.json': 'one' }, []]);
  });

  test('transfer only what has changed', async () => {
    const redis = await startRedis();
    const [a, b] = [await open({ redis: redis.url }), await open({ redis: redis.url })];
    const sent = async () =>
      Number(/total_net_output_bytes:(\d+)/.exec(await redis.command('INFO', 'stats'))[1]);
    for (let index = 0; index < 500; index++) await a.write(`${index}.json`, 'x'.repeat(20_000));
    expect((await b.read()).size).toBe(500);
    const before = await sent();
    await save(a, '7.json', 'changed');
    expect((await b.read()).get('7.json')).toBe('changed');
    expect((await sent()) - before).toBeLessThan(10 * 20_000);
  });

  test("start from the lock's file, until Redis has a lock", async () => {
    const { url } = await startRedis();
    const store = await open({ redis: url, lockPath: join(folderWith({ lock: 'from git' }), 'lock') });
    expect(await store.readLock()).toBe('from git');
    await store.updateLock((text) => `${text}, and more`);
    expect(await (await open({ redis: url })).readLock()).toBe('from git, and more');
  });

  test('refuse the write of a holder that has lost the mutex', async () => {
    const redis = await startRedis();
    const [slow, other] = [await open({ redis: redis.url }), await open({ redis: redis.url })];
    const late = slow.exclusively(async () => {
      await redis.command('DEL', 'pegboard:mutex');
      await save(other, 'a.json', 'newer');
      await slow.write('a.json', 'stale');
    });
    await expect(late).rejects.toMatchObject(withCode('unwritable-store'));
    expect(await filesOf(slow)).toEqual({ 'a.json': 'newer' });
  });

  test.each(['SIGKILL', 'SIGSTOP'])('read and count on, but refuse writes, after %s', async (signal) => {
    const redis = await startRedis();
    const store = await open({ redis: redis.url });
    const limit = [{ key: 'a', rate: 2, per: 600 }];
    await save(store, 'a.json', 'one');
    await store.counters.take(limit);
    redis.signal(signal);
    await expect(save(store, 'a.json', 'two')).rejects.toMatchObject(withCode('unwritable-store'));
    await expect(store.updateLock(() => 'names')).rejects.toMatchObject(withCode('unwritable-store'));
    expect(await filesOf(store)).toEqual({ 'a.json': 'one' });
    expect(store.counters.take(limit)).toBe(0);
    expect(store.counters.take(limit)).toBeGreaterThan(0);
  });

  test('answer a count that was under way when Redis hung', async () => {
    const redis = await startRedis();
    const store = await open({ redis: redis.url });
    redis.signal('SIGSTOP');
    expect(await store.counters.take([{ key: 'a', rate: 1, per: 600 }])).toBe(0);
  });

  test('do not take a pause of their own process for an outage', async () => {
    const { url } = await startRedis();
    const [a, b] = [await open({ redis: url }), await open({ redis: url })];
    const limit = [{ key: 'a', rate: 1, per: 600 }];
    await a.counters.take(limit);
    const wait = b.counters.take(limit);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100);
    expect(await wait).toBeGreaterThan(0);
  });

  test('count locally and refuse writes while Redis is full', async () => {
    const redis = await startRedis();
    const log = recordingLog();
    const store = await open({ redis: redis.url }, log);
    const limit = [{ key: 'a', rate: 1, per: 600 }];
    await redis.command('CONFIG', 'SET', 'maxmemory', '1');
    expect([await store.counters.take(limit), (await store.counters.take(limit)) > 0]).toEqual([0, true]);
    await expect(save(store, 'a.json', 'one')).rejects.toThrow('OOM');
    expect(log.text().match(/refuses to count/g)).toHaveLength(1);
  });

  test.each(['empty', 'with old data'])('restore a Redis that comes back %s', async (state) => {
    const redis = await startRedis();
    const store = await open({ redis: redis.url });
    await save(store, 'revoked.json', 'key');
    if (state !== 'empty') await redis.command('SAVE');
    await save(store, 'revoked.json');
    await save(store, 'a.json', 'one');
    await store.updateLock(() => 'names');
    await redis.stop();
    await redis.start();
    await expect.poll(() => redis.command('HLEN', 'pegboard:revisions')).toBe(3);
    const newcomer = await open({ redis: redis.url });
    expect(await filesOf(newcomer)).toStrictEqual({ 'a.json': 'one', 'revoked.json': undefined });
    expect([await newcomer.readLock(), newcomer.secret]).toEqual(['names', store.secret]);
  });

  test('do not open during an outage, but can wait for its end', async () => {
    const redis = await startRedis({ password: 'marker/@:%' });
    const first = await open({ redis: redis.url });
    await save(first, 'a.json', 'one');
    await first.close();
    await redis.command('SAVE');
    await redis.stop();
    await expect(open({ redis: redis.url })).rejects.toMatchObject(withCode('unreadable-store'));
    const log = recordingLog();
    const opening = open({ redis: redis.url }, log, true);
    await expect.poll(log.text).toMatch(/^waiting to start.*ECONNREFUSED/);
    await redis.start();
    const store = await opening;
    expect([await filesOf(store), store.secret]).toEqual([{ 'a.json': 'one' }, first.secret]);
    expect(log.text()).not.toContain('marker');
  });

  test('open what was stored in format 1', async () => {
    const redis = await startRedis();
    await redis.command('HSET', 'pegboard:meta', 'format', '1', 'secret', 'kept', 'head', 'h');
    await redis.command('HSET', 'pegboard:revisions', 'a.json', '7', 'gone.json', '8', 'pegboard.lock', '9');
    await redis.command('HSET', 'pegboard:texts', 'a.json', 'one', 'pegboard.lock', 'names');
    const store = await open({ redis: redis.url });
    expect(await filesOf(store)).toStrictEqual({ 'a.json': 'one', 'gone.json': undefined });
    expect([await store.readLock(), store.secret]).toEqual(['names', 'kept']);
  });

  test('do not start with a wrong password, database or format', async () => {
    const redis = await startRedis({ password: 'marker' });
    const refusal = (url) => open({ redis: url }).catch((error) => JSON.stringify(error.diagnostics));
    const wrongPassword = await refusal(redis.url.replace('marker', 'marker2'));
    expect(wrongPassword).toContain('WRONGPASS');
    expect(wrongPassword).not.toContain('marker');
    expect(await refusal(redis.url.replace(':marker@', ''))).toContain('NOAUTH');
    expect(await refusal(`${redis.url}/99`)).toContain('DB index');
    expect(await redis.command('DBSIZE')).toBe(0);
    await redis.command('HSET', 'pegboard:meta', 'format', '2');
    expect(await refusal(redis.url)).toContain('format 2');
  });
});
