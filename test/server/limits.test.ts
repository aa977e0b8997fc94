import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createDoors } from '../../src/access/doors.ts';
import { makeKey } from '../../src/access/keys.ts';
import { Reply } from '../../src/server/http/reply.ts';
import { Sessions } from '../../src/server/http/sessions.ts';
import { Traffic } from '../../src/server/http/traffic.ts';
import * as limits from '../../src/server/limits.ts';
import { openNotices } from '../../src/server/notices.ts';
import { Subscriptions } from '../../src/server/subscriptions.ts';
import { negotiate } from '../../src/server/terms.ts';
import { weigh, Workload } from '../../src/server/workload.ts';
import { head, openSocket } from './support.ts';

const MiB = 2 ** 20;

afterEach(() => vi.useRealTimers());

describe('sessions', () => {
  const holder = { proxy: { id: 'default' }, caller: { id: 'ann' } };
  const terms = negotiate({
    protocolVersion: '2025-06-18',
    capabilities: { sampling: { tools: {} }, x: 'y'.repeat(MiB) },
  });

  function node(secret = 'shared') {
    const sessions = new Sessions(() => secret);
    onTestFinished(() => sessions.close());
    return sessions;
  }

  test('another node takes an id up with its terms, given the same secret, proxy and caller', () => {
    const id = node().open(terms, holder);
    expect(id).toMatch(/^[\w.-]{32,200}$/);
    expect(node().find(id, holder).terms).toEqual({
      version: '2025-06-18',
      capabilities: { sampling: { tools: {} } },
    });
    expect(node('other').find(id, holder)).toBeUndefined();
    const warm = node();
    warm.find(id, holder);
    for (const sessions of [node(), warm]) {
      expect(sessions.find(id, { ...holder, caller: { id: 'bob' } })).toBeUndefined();
      expect(sessions.find(id, { ...holder, proxy: { id: 'other' } })).toBeUndefined();
    }
  });

  test('an id with any character changed or added is unknown', () => {
    const sessions = node();
    const id = sessions.open(terms, holder);
    const changed = id
      .split('')
      .map((char, at) => id.slice(0, at) + (char === 'A' ? 'B' : 'A') + id.slice(at + 1));
    expect([...changed, `${id}=`, `${id}.`, ''].filter((one) => sessions.find(one, holder))).toEqual([]);
  });

  test('an idle session lets go of its state, and its id works until it expires', () => {
    vi.useFakeTimers();
    const sessions = node();
    const id = sessions.open(terms, holder);
    const ended = vi.fn();
    sessions.find(id, holder).onEnd(ended);
    vi.advanceTimersByTime(limits.SESSION_IDLE_MS);
    expect(ended).toHaveBeenCalledOnce();
    expect(sessions.find(id, holder)).toBeDefined();
    vi.setSystemTime(Date.now() + limits.SESSION_LIFE_MS);
    expect(sessions.find(id, holder)).toBeUndefined();
  });

  test('a flood of abandoned sessions locks nobody out and costs nobody their state', () => {
    const sessions = node();
    const [stateful, plain] = [sessions.open(terms, holder), sessions.open(terms, holder)];
    sessions.find(stateful, holder).logLevel = 'error';
    const forgotten = sessions.find(plain, holder);
    const flood = Array.from({ length: limits.MAX_SESSIONS }, () =>
      sessions.find(sessions.open(terms, holder), holder),
    );
    expect(flood.includes(undefined)).toBe(false);
    expect(sessions.find(stateful, holder).logLevel).toBe('error');
    expect(sessions.find(plain, holder)).not.toBe(forgotten);
    expect(sessions.find(plain, holder).terms).toEqual(terms);
  });
});

describe('the workload', () => {
  const busy = expect.objectContaining({ status: 503, headers: { 'retry-after': '1' } });

  test('refuses a call past the cap, and a large one past the budget', () => {
    const workload = new Workload();
    const large = { weight: limits.MAX_CALL_BYTES };
    const slot = workload.enter(large);
    expect(() => workload.enter({ weight: MiB })).toThrow(busy);
    for (let count = 1; count < limits.MAX_CALLS; count++) workload.enter({ weight: 100 });
    expect(() => workload.enter({ weight: 100 })).toThrow(busy);
    workload.leave(slot, large);
    expect(() => workload.enter({ weight: MiB })).not.toThrow();
  });

  test('weighs a request by the objects in it too, and lets in the heaviest while there is room', () => {
    const weightOf = (params) => weigh(params, JSON.stringify(params).length);
    expect(weightOf({ text: '{}'.repeat(MiB) })).toBeLessThan(3 * MiB);
    expect(weightOf({ list: Array(MiB).fill({}) })).toBeGreaterThan(64 * MiB);
    const heaviest = { weight: weightOf({ list: Array(4 * MiB).fill([]) }) };
    const workload = new Workload();
    workload.enter({ weight: 100 });
    workload.enter(heaviest);
    expect(() => workload.enter(heaviest)).toThrow(busy);
  });

  test('makes room for a stream at the cost of the caller who holds the most', () => {
    const workload = new Workload();
    const ended = [];
    function hold(caller, name) {
      const release = workload.hold({ end: () => ended.push(name) && release() }, caller);
    }
    hold('ann', 'modest');
    for (let count = 1; count < limits.MAX_STREAMS; count++) hold('bob', count);
    hold('ann', 'new');
    hold('bob', 'newer');
    expect(ended).toEqual([1, 2]);
  });

  test('takes no new call while it drains, and fails those that outlast the bound', async () => {
    const workload = new Workload();
    const hung = { weight: 0, abort: vi.fn(() => workload.leave(slot, hung)) };
    const slot = workload.enter(hung);
    const drained = workload.drain(1);
    expect(() => workload.enter({ weight: 0 })).toThrow(busy);
    await drained;
    expect(hung.abort).toHaveBeenCalledOnce();
  });
});

test('a stream of notices ends when its key expires, which no event announces', async () => {
  vi.useFakeTimers();
  const { key, hash } = makeKey();
  const keys = [{ id: 'ann', hash, policies: ['all'], expires: Date.now() + 1.5 * limits.HEARTBEAT_MS }];
  const policies = [{ id: 'all', proxies: new Map([['default', { rules: {}, limits: [] }]]) }];
  const door = createDoors({})({ id: 'default', access: { keys: {} } }, { keys, policies });
  const headers = { authorization: `Bearer ${key}` };
  const endpoint = 'http://localhost/mcp';
  const caller = await door.authenticate(headers, endpoint);
  const sender = {
    proxy: { door, watch: () => () => {} },
    caller,
    headers,
    endpoint,
    workload: new Workload(),
  };
  const onEnd = vi.fn();
  openNotices(sender, { lists: [], subscriptions: new Subscriptions(), onEnd });
  await vi.advanceTimersByTimeAsync(limits.HEARTBEAT_MS);
  expect(onEnd).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(limits.HEARTBEAT_MS);
  expect(onEnd).toHaveBeenCalledOnce();
});

describe('slow clients', () => {
  /** Gives the way to make a request on a new connection, and to get both of its ends. */
  async function startServer() {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const traffic = new Traffic();
    const server = createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return async (headers = { 'content-length': 0 }) => {
      const client = await openSocket(`http://127.0.0.1:${server.address().port}`);
      client.socket.write(head(headers));
      const [request, response] = await once(server, 'request');
      return { ...client, reply: new Reply(response, traffic), isDropped: () => request.socket.destroyed };
    };
  }

  test('a long call becomes a stream with keep-alives, and is not taken for a stalled one', async () => {
    const { reply, received, isDropped } = await (await startServer())();
    reply.needsAnswer = true;
    for (let ms = 0; ms < 2 * limits.TRANSIT_MS; ms += limits.HEARTBEAT_MS) {
      await vi.advanceTimersByTimeAsync(limits.HEARTBEAT_MS);
    }
    reply.end('{}');
    await expect.poll(received).toMatch(/text\/event-stream.*\n:\n\n.*data: /s);
    expect(isDropped()).toBe(false);
  });

  test('one that stalls while it sends or reads is dropped', async () => {
    const request = await startServer();
    const [writer, reader] = [await request({ 'content-length': 10 }), await request()];
    reader.socket.pause();
    reader.reply.end('x'.repeat(32 * MiB));
    vi.advanceTimersByTime(limits.TRANSIT_MS);
    expect([writer.isDropped(), reader.isDropped()]).toEqual([false, false]);
    vi.advanceTimersByTime(limits.HEARTBEAT_MS);
    expect([writer.isDropped(), reader.isDropped()]).toEqual([true, true]);
  });

  test('a stream that is not read is dropped at its backlog, and its call is told', async () => {
    const { reply, socket, isDropped } = await (await startServer())();
    socket.pause();
    reply.onLeave = vi.fn();
    for (let sent = 0; sent < 40; sent++) reply.send('x'.repeat(MiB));
    expect(isDropped()).toBe(true);
    expect(reply.onLeave).toHaveBeenCalledOnce();
  });

  test('past their shared budget, the one that has waited longest is dropped', async () => {
    const request = await startServer();
    const readers = [await request(), await request(), await request()];
    for (const { socket, reply } of readers) {
      socket.pause();
      reply.end('x'.repeat(limits.MAX_TRANSIT_BYTES * 0.375));
    }
    expect(readers.map(({ isDropped }) => isDropped())).toEqual([true, false, false]);
  });
});
