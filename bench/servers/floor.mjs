// What node:http and undici cost with no gateway between them: `floor.mjs PORT ORIGIN`.
// It has no key, limit, check, mask, deadline, metric or log, and takes every request for a call of the one tool.
import { createServer } from 'node:http';
import { Pool } from 'undici';

const [port, origin] = process.argv.slice(2);
const pool = new Pool(origin, { headersTimeout: 0, bodyTimeout: 0 });

function collect(stream, done) {
  const chunks = [];
  stream.on('data', (chunk) => chunks.push(chunk)).on('end', () => done(Buffer.concat(chunks).toString()));
}

function relay({ id, params }, response) {
  const chunks = [];
  pool.dispatch(
    { method: 'GET', path: `/orders/${params.arguments?.id ?? 0}` },
    {
      onRequestStart() {},
      onResponseStart() {},
      onResponseData: (_, chunk) => chunks.push(chunk),
      onResponseError: () => response.destroy(),
      onResponseEnd() {
        const content = [{ type: 'text', text: Buffer.concat(chunks).toString() }];
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ jsonrpc: '2.0', id, result: { content } }));
      },
    },
  );
}

createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
  collect(request, (text) => relay(JSON.parse(text), response)),
).listen({ port: Number(port), host: '127.0.0.1', backlog: 2048 });
