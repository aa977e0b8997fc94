// Starts Node processes, measures them through /proc, and ends them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const HOST = '127.0.0.1';
/** Linux reports CPU time in hundredths of a second, whatever its own clock. */
const TICK_MS = 10;
const START_MS = 60_000;
const STOP_MS = 15_000;

const scratch = mkdtempSync(join(tmpdir(), 'pegboard-bench-'));
const running = new Set();

process.on('exit', () => {
  for (const { child } of running) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export const newFolder = () => mkdtempSync(join(scratch, 'run-'));

/** Every process writes its stderr to a file, and sees none of this shell's settings. */
export function start(args, { cwd = newFolder(), isStdio = false, command = process.execPath } = {}) {
  const logPath = join(cwd, 'stderr.log');
  const log = openSync(logPath, 'w');
  const child = spawn(command, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, NODE_ENV: 'production' },
    stdio: isStdio ? ['pipe', 'pipe', log] : ['ignore', log, log],
  });
  closeSync(log);
  const exited = once(child, 'exit').then(() => running.delete(handle));
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
  const megabytes = (field) => (new RegExp(`${field}:\\s*(\\d+)`).exec(proc('status'))[1] * 1024) / 1e6;

  const handle = {
    child,
    exited,
    logPath,
    /** utime plus stime, of all its threads and none of its children. */
    cpuMs() {
      const fields = proc('stat').split(') ').at(-1).split(' ');
      return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
    },
    memoryMb: () => megabytes('VmRSS'),
    peakMemoryMb: () => megabytes('VmHWM'),
    failure: (what) => new Error(`${what}: ${readFileSync(logPath, 'utf8').slice(-600).trim()}`),
    async stop() {
      const timer = setTimeout(() => child.kill('SIGKILL'), STOP_MS);
      child.kill('SIGTERM');
      await exited;
      clearTimeout(timer);
    },
  };
  running.add(handle);
  return handle;
}

export const stopAll = () => Promise.all([...running].map((handle) => handle.stop()));

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function isListening(port) {
  const socket = connect(port, HOST);
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

/** Starts a server with the arguments that `argsFor` gives for a free port, and waits until it listens. */
export async function startServer(argsFor, options) {
  const port = await freePort();
  const server = start(argsFor(String(port)), options);
  const deadline = performance.now() + START_MS;
  while (!(await isListening(port))) {
    if (!running.has(server) || performance.now() > deadline) throw server.failure('it did not start');
    await sleep(25);
  }
  return { ...server, port, origin: `http://${HOST}:${port}` };
}
