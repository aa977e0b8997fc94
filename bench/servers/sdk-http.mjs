// Serves tools in the official SDK's cheapest way: the low-level Server, one for each session, answering in JSON.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { Server } from '@modelcontextprotocol/server';

export function serveTools(port, { listTools, callTool }) {
  const sessions = new Map();

  async function openSession() {
    const server = new Server({ name: 'sdk', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', listTools);
    server.setRequestHandler('tools/call', ({ params }) => callTool(params));
    const transport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: true,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await server.connect(transport);
    return transport;
  }

  async function handle(request, response) {
    const transport = sessions.get(request.headers['mcp-session-id']) ?? (await openSession());
    await transport.handleRequest(
      request,
      response,
      request.method === 'POST' ? await json(request) : undefined,
    );
  }

  createServer(
    { keepAliveTimeout: 600_000 },
    (request, response) => void handle(request, response).catch(() => response.destroy()),
  ).listen(Number(port), '127.0.0.1');
}
