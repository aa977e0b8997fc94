// A 2025-era server on the official SDK 1: node legacy.mjs stdio|http|sse [PORT]
import { randomUUID } from 'node:crypto';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { counts, createHandlers, NAME, OPTIONS } from './behaviour.mjs';
import { listen, sseHandler } from './listen.mjs';

const [transportName, port = 0] = process.argv.slice(2);
const servers = new Map();

function connect(transport) {
  const server = new Server({ name: NAME, version: '1' }, OPTIONS);
  const subscribed = new Set();
  servers.set(server, subscribed);
  server.onclose = () => servers.delete(server);
  const handlers = {
    ...createHandlers(),
    'resources/subscribe': ({ uri }) => subscribed.add(uri) && {},
    'resources/unsubscribe': ({ uri }) => subscribed.delete(uri) && {},
  };
  server.fallbackRequestHandler = async ({ method, params }, extra) => {
    if (!handlers[method]) throw Object.assign(new Error('Method not found'), { code: -32601 });
    return handlers[method](params, {
      signal: extra.signal,
      notify: extra.sendNotification,
      log: (level, data) =>
        extra.sendNotification({ method: 'notifications/message', params: { level, data } }),
      // Sampling is sent as tied to no call, as many servers do. Over HTTP it then travels on the GET stream.
      ask: async (question, finish) =>
        finish(
          await (question.method === 'sampling/createMessage'
            ? server.request(question, ResultSchema)
            : extra.sendRequest(question, ResultSchema)),
        ),
      toolsChanged: () => Promise.all([...servers.keys()].map((each) => each.sendToolListChanged())),
      resourceUpdated: (uri) =>
        Promise.all([...servers].map(([each, uris]) => uris.has(uri) && each.sendResourceUpdated({ uri }))),
    });
  };
  return server.connect(transport);
}

const sessions = new Map();

async function streamableHandler(request, response) {
  const id = request.headers['mcp-session-id'];
  if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (opened) => sessions.set(opened, transport) && counts.opened++,
    onsessionclosed: (closed) => sessions.delete(closed) && counts.closed++,
  });
  await connect(transport);
  await transport.handleRequest(request, response);
}

if (transportName === 'stdio') await connect(new StdioServerTransport());
else listen(port, transportName === 'sse' ? sseHandler(connect) : streamableHandler);
