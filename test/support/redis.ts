import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { folderWith } from './cli.ts';
import { describeWith, findProgram } from './optional.ts';

const PROGRAM = findProgram('redis-server', 'valkey-server');

export const describeWithRedis = (title: string, suite: () => void) =>
  describeWith('redis-server on PATH', PROGRAM, title, suite);

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A Redis of the test's own, on loopback. It keeps across a restart only what a `SAVE` has written. */
export async function startRedis({ password = '' } = {}) {
  const port = await freePort();
  const settings = { port, bind: '127.0.0.1', dir: folderWith(), save: '', requirepass: password };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const url = `redis://${password && `:${encodeURIComponent(password)}@`}127.0.0.1:${port}`;
  let child;
  let exited;

  function start() {
    child = spawn(PROGRAM, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    exited = once(child, 'close');
    let output = '';
    return new Promise<void>((resolve, reject) => {
      child.stdout.on('data', (chunk) => /ready to accept/i.test((output += chunk)) && resolve());
      exited.then(() => reject(new Error(`Redis ended: ${output}`)));
    });
  }

  async function stop() {
    child.kill('SIGKILL');
    await exited;
  }

  async function command(name, ...rest) {
    const client = new Redis(url, { protocol: 2 });
    try {
      return await client.call(name, ...rest);
    } finally {
      client.disconnect();
    }
  }

  onTestFinished(stop);
  await start();
  return { url, start, stop, command, signal: (name) => child.kill(name) };
}
