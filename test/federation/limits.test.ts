import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SILENT } from '../../src/io/log.ts';
import { OWNER } from '../../src/model/call.ts';
import { openMcpSource } from '../../src/sources/mcp/source.ts';
import { textOf } from '../support/clients.ts';
import { handMade } from './support.ts';

// Half an hour and a thousand callers are out of a real client's reach, so these call the source itself.

async function openSource(intercept?) {
  const server = await handMade(intercept, { sessions: true });
  const upstream = {
    kind: 'remote',
    url: server.url,
    headers: new Map(),
    forwardHeaders: [],
    sessions: 'per-client',
    timeout: 60,
  };
  const source = openMcpSource({ id: 'one' }, upstream, SILENT);
  onTestFinished(() => source.close());
  await source.started;
  const tool = source.offer.tools[0].bind([]);
  return {
    source,
    server,
    callAs: async (id, args = {}, rest = {}) =>
      textOf(await tool.call(args, { caller: { ...OWNER, id }, ...rest })),
    ended: () =>
      server.received
        .filter(({ method }) => method === 'DELETE')
        .map(({ headers }) => headers['mcp-session-id']),
  };
}

function useClock(...toFake) {
  vi.useFakeTimers({ toFake: ['performance', ...toFake] });
  onTestFinished(() => void vi.useRealTimers());
}

test('a session that is idle for half an hour ends', async () => {
  useClock('setInterval', 'clearInterval');
  const { callAs, ended } = await openSource();
  expect([await callAs('idle'), await callAs('busy')]).toEqual(['went in 2', 'went in 3']);
  vi.advanceTimersByTime(20 * 60_000);
  await callAs('busy');
  vi.advanceTimersByTime(11 * 60_000);
  await expect.poll(ended).toEqual(['2']);
  expect([await callAs('idle'), await callAs('busy')]).toEqual(['went in 4', 'went in 3']);
});

test('at 1,000 sessions the one that has been idle longest makes room', async () => {
  const { callAs, ended } = await openSource();
  await callAs('first');
  await callAs('second');
  for (let batch = 0; batch < 998; batch += 50) {
    await Promise.all(
      Array.from({ length: Math.min(50, 998 - batch) }, (_, index) => callAs(`${batch + index}`)),
    );
  }
  expect(await callAs('first')).toBe('went in 2');
  expect(ended()).toEqual([]);
  await callAs('one more');
  await expect.poll(ended).toEqual(['3']);
});

test('a question that is never answered holds a call for an hour, and no longer', async () => {
  useClock('setTimeout', 'clearTimeout');
  const { callAs } = await openSource(({ method }, response) => {
    if (method !== 'tools/call') return false;
    const question = { jsonrpc: '2.0', id: 1, method: 'roots/list' };
    return response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write(`data: ${JSON.stringify(question)}\n\n`);
  });
  const ask = () => new Promise(() => queueMicrotask(() => vi.advanceTimersByTime(3_601_000)));
  expect(await callAs('ann', {}, { capabilities: { roots: {} }, ask })).toContain('timed out after 3600 s');
});

test('a server that answers neither a call nor the ping after it is down', async () => {
  useClock('setTimeout', 'clearTimeout');
  const { source, server, callAs } = await openSource(
    ({ method }) => method === 'tools/call' || method === 'ping',
  );
  const arrived = async (method) => {
    while (server.requestsFor(method).length === 0) await sleep(10);
  };
  const call = callAs('ann', {}, { timeout: 5 });
  await arrived('tools/call');
  vi.advanceTimersByTime(5001);
  expect(await call).toContain('timed out after 5 s');
  await arrived('ping');
  expect(source.health.state).toBe('up');
  const changed = new Promise((resolve) => source.watch(() => resolve(source.health)));
  vi.advanceTimersByTime(60_001);
  expect(await changed).toEqual({ state: 'down', reason: 'it timed out after 60 s' });
});
