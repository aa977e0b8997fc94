// A server of 2026-07-28 alone, on the official SDK 2: node modern.mjs stdio|http|sse [PORT]
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, inputRequired, Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createHandlers, NAME, OPTIONS } from './behaviour.mjs';
import { listen, sseHandler } from './listen.mjs';

const [transportName, port = 0] = process.argv.slice(2);
const legacy = 'reject';
const http = transportName === 'http' ? createMcpHandler(createServer, { legacy }) : undefined;

function createServer() {
  const server = new Server({ name: NAME, version: '1' }, OPTIONS);
  for (const [method, handle] of Object.entries(createHandlers())) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) =>
      handle(params, {
        signal: mcpReq.signal,
        notify: mcpReq.notify,
        log: mcpReq.log,
        ask: (question, finish) =>
          mcpReq.requestState() === 'asked'
            ? finish(mcpReq.inputResponses.question)
            : inputRequired({ inputRequests: { question }, requestState: 'asked' }),
        toolsChanged: () => (http ? http.notify.toolsChanged() : server.sendToolListChanged()),
        resourceUpdated: (uri) =>
          http ? http.notify.resourceUpdated(uri) : server.sendResourceUpdated({ uri }),
      }),
    );
  }
  return server;
}

if (transportName === 'stdio') serveStdio(createServer, { legacy });
else if (http) listen(port, toNodeHandler(http));
else
  listen(
    port,
    sseHandler((transport) => serveStdio(createServer, { legacy, transport })),
  );
