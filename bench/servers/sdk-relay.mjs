// A relay to one MCP server, on the official SDK: `sdk-relay.mjs PORT UPSTREAM`, the latter as in a client's settings.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { serveTools } from './sdk-http.mjs';

const upstream = JSON.parse(process.argv[3]);
const client = new Client({ name: 'relay', version: '1' });
await client.connect(
  upstream.url
    ? new StreamableHTTPClientTransport(new URL(upstream.url))
    : new StdioClientTransport(upstream),
);

serveTools(process.argv[2], {
  listTools: () => client.listTools(),
  callTool: (params) => client.callTool(params),
});
