// A gateway under a cap on its heap, with a healthy source and whatever a check adds.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { documentOf, ordersOf, TOOL } from '../api.mjs';
import { pegboardArgs, saved, startUpstream } from '../contenders.mjs';
import { quantile } from '../load/drive.mjs';
import { openHttpClient } from '../load/http-client.mjs';
import { newFolder, start, startServer } from '../processes.mjs';
import { rounded } from '../report.mjs';

export const MiB = 2 ** 20;
export const HEAP_MB = 256;
/** How soon input past a limit must be refused. */
export const QUICK_MS = 5000;
const ORDER_BYTES = 1000;
const HEALTHY_P99_MS = 250;
const FAULTY = join(import.meta.dirname, 'faulty.mjs');
const orderOf = ordersOf(ORDER_BYTES);

export const heapCap = (megabytes = HEAP_MB) => `--max-old-space-size=${megabytes}`;
export const times = (length, make) => Promise.all(Array.from({ length }, (_, index) => make(index)));
export const peakOf = (server) => `peak ${rounded(server.peakMemoryMb())} MB`;
export const descriptorsOf = ({ child }) => readdirSync(`/proc/${child.pid}/fd`).length;

export const startFaulty = () => startServer((port) => [FAULTY, port]);
export const openAt = async ({ origin }) => Number(await (await fetch(`${origin}/open`)).text());
export const restartFaulty = ({ port }) => start([FAULTY, String(port)]);

const FAULTY_API = {
  openapi: '3.1.0',
  info: { title: 'Faulty', version: '1' },
  paths: { '/{fault}': { get: { operationId: 'act', parameters: [{ name: 'fault', in: 'path' }] } } },
};

/** Each kind of source with the one tool `act`. */
export const FAULTY_SOURCES = {
  REST: ({ origin }) => ({ openapi: saved('faulty.json', FAULTY_API), baseUrl: origin }),
  MCP: ({ origin }) => ({ url: `${origin}/mcp`, transport: 'http' }),
  stdio: () => ({ command: process.execPath, args: [FAULTY] }),
};

const gateways = [];

/** Whether a gateway that was started since the last look has run out of heap, which its clients see only as a reset. */
export const ranOutOfHeap = () =>
  gateways.splice(0).some(({ logPath }) => readFileSync(logPath).includes('heap out of memory'));

export async function startGateway({ sources, ...settings } = {}, heapMb = HEAP_MB) {
  const { origin } = await startUpstream(ORDER_BYTES);
  const cwd = newFolder();
  const saveOrders = (operations) => saved('orders.json', documentOf(operations, origin), cwd);
  const saveConfig = (config) => saved('pegboard.json', config, cwd);
  saveConfig({ sources: { orders: { openapi: saveOrders(1) }, ...sources }, ...settings });
  const args = (port) => [heapCap(heapMb), ...pegboardArgs({}, cwd, '--port', port)];
  const server = await startServer(args, { cwd });
  gateways.push(server);
  return { ...server, era: 'modern', saveOrders, saveConfig };
}

/** Calls the healthy source, and checks the answer. */
export async function getOrder(client, id) {
  const { content } = await client.request('tools/call', { name: TOOL, arguments: { id } });
  assert.equal(content[0].text, orderOf(id));
}

export async function checkAlive(gateway) {
  const client = await openHttpClient(gateway);
  await getOrder(client, 1).finally(() => client.close());
}

/** Waits for a condition, and gives the milliseconds that it took. */
export async function until(what, limitMs, condition) {
  const began = performance.now();
  while (!(await condition())) {
    assert.ok(performance.now() - began < limitMs, `waited over ${limitMs} ms for ${what}`);
    await sleep(50);
  }
  return performance.now() - began;
}

/** Gives how long some work took, as text. */
export async function within(limitMs, work) {
  const began = performance.now();
  await work();
  const ms = performance.now() - began;
  assert.ok(ms < limitMs, `it took ${rounded(ms)} ms, and may take ${limitMs}`);
  return `${rounded(ms)} ms`;
}

/** Calls the healthy source every few milliseconds during some work, and adds the latency to that work's figures. */
export async function besideHealthyCalls(gateway, work) {
  const client = await openHttpClient(gateway);
  const latencies = [];
  const state = { isOver: false };
  async function probe() {
    while (!state.isOver) {
      const began = performance.now();
      await getOrder(client, latencies.length);
      latencies.push(performance.now() - began);
      await sleep(2);
    }
  }
  await getOrder(client, 1);
  const [figures] = await Promise.all([work().finally(() => (state.isOver = true)), probe()]);
  client.close();
  const p99 = quantile(latencies, 0.99);
  const healthy = `${rounded(latencies.length)} healthy calls, p99 ${rounded(p99)} ms`;
  const all = `${figures}; ${healthy}; ${peakOf(gateway)}`;
  assert.ok(p99 < HEALTHY_P99_MS, `healthy calls were too slow: ${all}`);
  return all;
}
