import { createServer } from 'node:http';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { counts } from './behaviour.mjs';

/** Serves on loopback and prints the port. The process ends with the one that started it. */
export function listen(port, handler) {
  const server = createServer(handler).listen(Number(port), '127.0.0.1', () =>
    console.log(server.address().port),
  );
  process.stdin.resume().on('end', () => process.exit());
}

/** The HTTP+SSE transport, with `connect` called for each stream. */
export function sseHandler(connect) {
  const transports = new Map();
  return (request, response) => {
    if (request.method === 'GET') {
      const transport = new SSEServerTransport('/messages', response);
      transports.set(transport.sessionId, transport);
      counts.opened++;
      response.on('close', () => counts.closed++);
      return connect(transport);
    }
    const transport = transports.get(request.url.split('sessionId=')[1]);
    return transport ? transport.handlePostMessage(request, response) : response.writeHead(404).end();
  };
}
