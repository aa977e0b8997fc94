// The upstream of every row: `upstream.mjs BYTES [PORT [non-ascii|sse]]`. With a port it is a REST API and, at /mcp, an
// MCP server. Without one it is an MCP server on stdio. It uses no SDK, so as to leave the processor to the contenders.
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { ordersOf, toolsOf } from '../api.mjs';

const [bytes, port, variant] = process.argv.slice(2);
const order = ordersOf(Number(bytes), variant !== 'non-ascii');

const METHODS = new Map([
  [
    'initialize',
    ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'orders', version: '1' },
    }),
  ],
  ['ping', () => ({})],
  ['tools/list', () => ({ tools: toolsOf(1) })],
  ['tools/call', (params) => ({ content: [{ type: 'text', text: order(params.arguments.id) }] })],
]);

function answer(text) {
  const { id, method, params } = JSON.parse(text);
  if (id === undefined) return undefined;
  const result = METHODS.get(method)?.(params);
  const error = result ? undefined : { code: -32601, message: 'Method not found' };
  return JSON.stringify({ jsonrpc: '2.0', id, result, error });
}

function handle(request, response) {
  const send = (text, type = 'application/json') =>
    response.writeHead(200, { 'content-type': type, 'content-length': Buffer.byteLength(text) }).end(text);
  if (request.url.startsWith('/orders/')) return send(order(request.url.slice('/orders/'.length)));
  if (request.method !== 'POST') return response.writeHead(405).end();
  let body = '';
  request.on('data', (chunk) => (body += chunk));
  return request.on('end', () => {
    const text = request.url === '/echo' ? body : answer(body);
    if (!text) return response.writeHead(202).end();
    return variant === 'sse' ? send(`event: message\ndata: ${text}\n\n`, 'text/event-stream') : send(text);
  });
}

if (port) {
  createServer({ keepAliveTimeout: 600_000 }, handle).listen({
    port: Number(port),
    host: '127.0.0.1',
    backlog: 2048,
  });
} else {
  createInterface({ input: process.stdin }).on('line', (line) => {
    const text = answer(line);
    if (text) process.stdout.write(`${text}\n`);
  });
}
