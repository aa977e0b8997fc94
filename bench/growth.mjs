// How the cost of a call grows with its job: `node bench/growth.mjs [CASE...]`. The Redis case needs redis-server on PATH.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { Argument, program } from 'commander';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { documentOf, ordersOf, postingDocumentOf } from './api.mjs';
import { pegboard, saved, startUpstream } from './contenders.mjs';
import { median } from './load/drive.mjs';
import { HOST, startServer, stopAll } from './processes.mjs';
import { markdownOf, rounded } from './report.mjs';
import { callOf, warmUp } from './rows/calls.mjs';
import { interleave } from './rows/compare.mjs';

async function restCall({ bytes = 1000, tools = 20, variant, ...rest }) {
  const { origin } = await startUpstream(bytes, variant);
  const source = { openapi: saved('orders.json', documentOf(tools, origin)) };
  return { source, act: callOf(ordersOf(bytes, variant !== 'non-ascii')), ...rest };
}

async function post(bytes) {
  const { origin } = await startUpstream(bytes);
  const order = ordersOf(bytes);
  const source = { openapi: saved('orders.json', postingDocumentOf(origin)) };
  return { source, act: callOf(order, (id) => JSON.parse(order(id))) };
}

async function sse(bytes) {
  const { origin } = await startUpstream(bytes, 'sse');
  return { source: { url: `${origin}/mcp` }, act: callOf(ordersOf(bytes)) };
}

/** Each connection is a caller with a token of its own. */
async function jwt(connections) {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keySet = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const server = createServer((_, response) => response.end(keySet)).listen(0, HOST);
  await once(server.unref(), 'listening');
  const issuer = `http://${HOST}:${server.address().port}`;
  const sign = (_, index) =>
    new SignJWT({ iss: issuer, aud: 'bench', sub: `caller-${index}` })
      .setProtectedHeader({ alg: 'RS256' })
      .setExpirationTime('1h')
      .sign(privateKey);
  const tokens = await Promise.all(Array.from({ length: connections }, sign));
  let taken = 0;
  const auth = { jwt: { issuer, audience: 'bench', jwksUrl: `${issuer}/keys`, defaultPolicies: ['team'] } };
  const traits = { nextKey: () => tokens[taken++ % connections] };
  return restCall({ connections, settings: { auth }, traits });
}

async function redis(connections) {
  const { port } = await startServer((free) => ['--bind', HOST, '--port', free, '--save', ''], {
    command: 'redis-server',
  });
  return restCall({ connections, settings: { redis: `redis://${HOST}:${port}` } });
}

const CASES = {
  reply: ['REST reply, bytes', [1000, 10_000, 100_000], (bytes) => restCall({ bytes })],
  'non-ascii': [
    'REST reply in Japanese and German, bytes',
    [1000, 10_000, 100_000],
    (bytes) => restCall({ bytes, variant: 'non-ascii' }),
  ],
  post: ['POST body that comes back as the reply, bytes', [1000, 10_000, 100_000], post],
  sse: ['Reply of an MCP server as an event stream, bytes', [1000, 10_000, 100_000], sse],
  jwt: ['Callers with a JWT each', [32, 320], jwt],
  redis: ['Connections, with limits in Redis', [32, 320], redis],
  tools: ['Tools in the catalog', [10, 20_000], (tools) => restCall({ tools })],
};

program
  .addArgument(new Argument('[cases...]', 'the cases to run, all by default').choices(Object.keys(CASES)))
  .option('--warm <seconds>', 'the warm-up of each size', Number, 4)
  .option('--seconds <seconds>', 'the length of each of three rounds', Number, 1)
  .parse();

async function warmed(prepare, size) {
  const { source, act, settings, traits, connections } = await prepare(size);
  const [, modern] = pegboard(source, {}, settings);
  const start = async () => ({ ...(await modern.start()), ...traits });
  const [contender] = await warmUp([{ ...modern, start }], act, program.opts(), { connections });
  return { ...contender, size };
}

const rows = [];
for (const name of program.args.length > 0 ? program.args : Object.keys(CASES)) {
  console.error(`Running ${name}`);
  const [title, sizes, prepare] = CASES[name];
  const contenders = [];
  for (const size of sizes) contenders.push(await warmed(prepare, size));
  const runs = await interleave(contenders, 3, ({ measure }) => measure());
  const costs = runs.map(({ samples }) => median(samples.map(({ cpuUs }) => cpuUs)));
  rows.push([title, sizes.map(rounded).join(' / '), costs.map(rounded).join(' / ')]);
  await stopAll();
}
console.log(markdownOf(['What grows', 'Sizes', 'µs of CPU for a call'], rows));
