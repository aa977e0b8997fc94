// A legacy stdio server that misbehaves on request, as no SDK lets one: node scripted.mjs '<options as JSON>'
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const options = JSON.parse(process.argv[2]);
const { pids, needs, waitsFor, stubborn, onUnknown, results = {}, pages, ignores = [], late } = options;

const isFirstStart = pids && !existsSync(pids);
if (pids) appendFileSync(pids, `${process.pid}\n`);
if (needs && !existsSync(needs)) process.exit(3);
while (waitsFor && !existsSync(waitsFor)) await sleep(20);
if (stubborn) {
  const linger = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 60_000)";
  appendFileSync(pids, `${spawn(process.execPath, ['-e', linger], { stdio: 'ignore' }).pid}\n`);
  process.on('SIGTERM', () => {});
  setTimeout(() => {}, 60_000);
}

// As if it were slow to start: its first answers come together, once `initialize` has been sent too.
if (late && isFirstStart) process.stdout.cork();
const write = (text) => process.stdout.write(text);
// The id comes last, as SDK 1 writes it.
const send = ({ id, ...rest }) => write(`${JSON.stringify({ ...rest, jsonrpc: '2.0', id })}\n`);
const say = (text) => ({ content: [{ type: 'text', text }] });
const never = () => new Promise(() => {});
const received = [];
const answers = new Map();
const held = [];

const tools = {
  echo: (args) => say(JSON.stringify(args)),
  async later({ text }) {
    await sleep(Math.random() * 20);
    return say(text);
  },
  env: () => say(JSON.stringify(process.env)),
  received: () => say(JSON.stringify(received)),
  hang: never,
  hold: () => new Promise((resolve) => held.push(resolve)),
  release: () => held.splice(0).forEach((resolve) => resolve(say('released'))) ?? say('done'),
  exit: () => process.exit(1),
  print: ({ text, times = 1 }) => console.error(`${text}\n`.repeat(times)) ?? say('printed'),
  huge: ({ bytes }) => say('x'.repeat(bytes)),
  /** Writes these texts one by one, with the request's id in the place of ID and its own line in that of LINE. */
  async raw({ parts, encoding }, id, _meta, line) {
    for (const part of parts) {
      const text = Buffer.from(part, encoding).toString('latin1');
      write(Buffer.from(text.replace('ID', id).replace('LINE', JSON.stringify(line)), 'latin1'));
      await sleep(5);
    }
    return never();
  },
  async tick({ times, ms }, _id, { progressToken }) {
    for (let progress = 1; progress <= times; progress++) {
      await sleep(ms);
      send({ method: 'notifications/progress', params: { progressToken, progress } });
    }
    return say('ticked');
  },
  async ask({ method = 'elicitation/create', after }, id) {
    while (after && !received.some((message) => message.method === after)) await sleep(5);
    send({ method: 'notifications/message', params: { level: 'error', data: 'asking' } });
    send({
      id: `q${id}`,
      method,
      params: { message: '?', requestedSchema: { type: 'object', properties: {} } },
    });
    return say(await new Promise((resolve) => answers.set(`q${id}`, resolve)));
  },
};

const listOf = (names) => names.map((name) => ({ name, inputSchema: { type: 'object' } }));
const methods = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    serverInfo: { name: 'scripted', version: '1' },
    capabilities: options.capabilities ?? { tools: {} },
  }),
  ping: () => ({}),
  'tools/list': ({ cursor = 'first' }) =>
    pages ? { ...pages[cursor], tools: listOf(pages[cursor].tools) } : { tools: listOf(Object.keys(tools)) },
  'tools/call': ({ name, arguments: args, _meta }, id, line) => tools[name](args, id, _meta, line),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params = {}, result, error } = JSON.parse(line);
  received.push({ id, method, params });
  if (!method) return answers.get(id)(JSON.stringify(result ?? error));
  if (id === undefined || ignores.includes(method)) return;
  if (results[method]) send({ result: results[method], id });
  else if (methods[method] && method !== options.refuses)
    send({ result: await methods[method](params, id, line), id });
  else if (onUnknown === 'exit') process.exit(1);
  else send({ error: { code: -32601, message: 'Method not found' }, id });
  if (method === 'initialize') process.stdout.uncork();
});
