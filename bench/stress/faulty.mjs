// An upstream that misbehaves on request: `faulty.mjs [PORT]`. With a port it is a REST API at /FAULT and an MCP server
// at /mcp/LIST_FAULT. Without one it is an MCP server on stdio. Its one tool, `act`, takes the name of a fault.
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { pipeline, Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';

const MiB = 2 ** 20;
const port = Number(process.argv[2]);
const BLOCK = 'x'.repeat(MiB);
/** A gigabyte in a megabyte, as 64 members of one gzip stream. */
const BOMB = port && Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(16 * MiB, ' '))));
const JSON_TYPE = { 'content-type': 'application/json' };

function* repeat(piece, count, before = '', after = '') {
  yield before;
  for (let sent = 0; sent < count; sent++) yield piece;
  yield after;
}
const pour = (pieces, output) => pipeline(Readable.from(pieces), output, () => {});
const lineOf = (message) => JSON.stringify({ jsonrpc: '2.0', ...message });

const held = [];
const HTTP_FAULTS = {
  ok: (response) => response.end('ok'),
  hold: (response) => held.push(response),
  release: (response) => [response, ...held.splice(0)].forEach((each) => each.end('ok')),
  hang() {},
  drip(response) {
    const timer = setInterval(() => response.write(' '), 100);
    response.writeHead(200, JSON_TYPE).on('close', () => clearInterval(timer));
  },
  reset: (response) => response.socket.resetAndDestroy(),
  cut: (response) =>
    response.writeHead(200, JSON_TYPE).write('{"a', () => response.socket?.resetAndDestroy()),
  huge: (response) => pour(repeat(BLOCK, 48), response.writeHead(200, JSON_TYPE)),
  endless: (response) => pour(repeat(BLOCK, Infinity), response.writeHead(200, JSON_TYPE)),
  bomb: (response) => response.writeHead(200, { ...JSON_TYPE, 'content-encoding': 'gzip' }).end(BOMB),
  loop: (response) => response.writeHead(307, { location: '/loop' }).end(),
};

const tool = (name, description) => ({ name, description, inputSchema: { type: 'object' } });
const LISTS = {
  '': () => ({ tools: [tool('act')] }),
  pages: (page) => ({ tools: [], nextCursor: String(page + 1) }),
  bytes: (page) => ({ tools: [tool(`t${page}`, BLOCK)], nextCursor: String(page + 1) }),
};

/** The texts that answer a message, each in pieces. */
function* answersTo({ id, method, params }, list) {
  const result = (value) => [lineOf({ id, result: value })];
  if (method === 'initialize') {
    const capabilities = { tools: {}, resources: { subscribe: true } };
    yield result({ ...params, capabilities, serverInfo: { name: 'faulty', version: '1' } });
  } else if (method === 'tools/list') yield result(LISTS[list](Number(params?.cursor ?? 0)));
  else if (method === 'resources/templates/list')
    yield result({ resourceTemplates: [{ name: 'any', uriTemplate: 'note://{id}' }] });
  else if (method === 'ping' || method.endsWith('subscribe')) yield result({});
  else if (method === 'tools/call') yield* act(id, params);
  else yield [lineOf({ id, error: { code: -32601, message: 'Method not found' } })];
}

function* act(id, { arguments: { fault, count = 0 }, _meta }) {
  const [start, end] = lineOf({ id, result: { content: [{ type: 'text', text: '@' }] } }).split('@');
  const report = (progress, message) => [
    lineOf({
      method: 'notifications/progress',
      params: { progressToken: _meta.progressToken, progress, message },
    }),
  ];
  if (fault === 'ok') yield [start, 'ok', end];
  else if (fault === 'large') yield repeat(BLOCK, count, start, end);
  else if (fault === 'exit') process.exit(1);
  else if (fault === 'deaf') setTimeout(() => {}, 60_000, process.stdin.pause());
  else if (fault === 'ask') {
    for (let n = 0; n < count; n++) yield [lineOf({ id: n, method: 'roots/list' })];
    yield report(1);
  } else if (fault === 'chatter') {
    for (let n = 0; n < count; n++) yield report(n, BLOCK);
    yield [start, 'ok', end];
  }
}

function* framed(texts, before, after) {
  for (const pieces of texts) yield* [before, ...pieces, after];
}

const isRequest = ({ id, method }) => id !== undefined && method !== undefined;

/** The requests that are neither answered nor given up. `/open` tells how many. */
const open = new Set();

async function handle(request, response) {
  const [, first, list = ''] = request.url.split('/');
  if (first === 'open') return response.end(String(open.size));
  open.add(response.on('close', () => open.delete(response)));
  const body = Buffer.concat(await request.toArray().catch(() => []));
  if (first !== 'mcp') return (HTTP_FAULTS[first] ?? HTTP_FAULTS.reset)(response);
  if (body.length === 0) return response.writeHead(405).end();
  const message = JSON.parse(body);
  const fault = message.params?.arguments?.fault;
  if (!isRequest(message)) return response.writeHead(202).end();
  if (fault !== 'ok' && fault in HTTP_FAULTS) return HTTP_FAULTS[fault](response);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  return pour(framed(answersTo(message, list), 'data: ', '\n\n'), response);
}

if (port) {
  createServer({ keepAliveTimeout: 600_000 }, handle).listen({ port, host: '127.0.0.1', backlog: 2048 });
} else {
  createInterface({ input: process.stdin }).on('line', (line) => {
    const message = JSON.parse(line);
    if (isRequest(message))
      for (const piece of framed(answersTo(message, ''), '', '\n')) process.stdout.write(piece);
  });
}
