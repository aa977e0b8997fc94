import { openHttpClient } from './http-client.mjs';

const STALL_MS = 30_000;
const OPENED_TOGETHER = 128;

export const quantile = (values, share) =>
  Float64Array.from(values).sort()[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => quantile(values, 0.5);

/**
 * Has each client repeat `act`, which checks its own answer, for some seconds or some number of calls.
 * One wrong or missing answer rejects. Connecting is not measured.
 */
export async function drive(server, act, { connections, seconds = Infinity, calls = Infinity }) {
  const clients = [];
  const latencies = [];
  const closeAll = () => clients.forEach((client) => client.close());
  let seen = 0;
  let watchdog;
  const stalled = new Promise((_resolve, reject) => {
    watchdog = setInterval(() => {
      if (seen === (seen = clients.length + latencies.length)) reject(new Error('answers have stopped'));
    }, STALL_MS);
  });

  async function run() {
    // Many at a time, or a server would close the first as idle before the last is open.
    while (clients.length < connections) {
      const length = Math.min(OPENED_TOGETHER, connections - clients.length);
      const open = () => openHttpClient({ ...server, key: server.nextKey?.() ?? server.key });
      await Promise.all(Array.from({ length }, async () => clients.push(await open())));
    }
    const [began, cpuBefore] = [performance.now(), server.cpuMs()];
    let sent = 0;
    async function repeat(client) {
      for (let now = began; now - began < seconds * 1000 && sent < calls;) {
        await act(client, ++sent, server);
        const before = now;
        latencies.push((now = performance.now()) - before);
      }
    }
    await Promise.all(clients.map(repeat));
    return {
      calls: sent,
      cpuUs: ((server.cpuMs() - cpuBefore) * 1000) / sent,
      p99Ms: quantile(latencies, 0.99),
    };
  }

  try {
    return await Promise.race([run(), stalled]);
  } finally {
    clearInterval(watchdog);
    closeAll();
  }
}
