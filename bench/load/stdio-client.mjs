import { createInterface } from 'node:readline';
import { start } from '../processes.mjs';
import { INITIALIZE, INITIALIZED, requestOf, resultOf } from './messages.mjs';

const ANSWER_MS = 120_000;

/** Starts a server, and gives its process with `request`, which takes one request at a time. */
export async function openStdioClient(args, cwd) {
  const server = start(args, { cwd, isStdio: true });
  const { stdin, stdout } = server.child;
  let waiting;
  stdin.on('error', () => {});
  createInterface({ input: stdout })
    .on('line', (line) => {
      const message = JSON.parse(line);
      if ('id' in message) waiting?.(message);
    })
    .on('close', () => waiting?.());

  async function request(method, params) {
    const message = requestOf(method, params);
    const timer = setTimeout(() => waiting(), ANSWER_MS);
    stdin.write(`${JSON.stringify(message)}\n`);
    const answer = await new Promise((resolve) => (waiting = resolve));
    clearTimeout(timer);
    if (!answer) throw server.failure(`${method} got no answer`);
    return resultOf(answer, message);
  }

  await request('initialize', INITIALIZE);
  stdin.write(`${INITIALIZED}\n`);
  return { ...server, request };
}
