import { once } from 'node:events';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { json } from './issuer.ts';

/**
 * An MCP server on the official SDK. `identify` names whoever sent a request, or rejects for a 401 that leads to `issuer`.
 * Its tool `whoami` answers with that name, and `setUp` may add more.
 */
export async function startRemoteServer({ identify, issuer, setUp = (_server, _request) => {} }) {
  const server = createServer(async (request, response) => {
    if (request.url === '/metadata')
      return json(response, { resource: url, authorization_servers: [issuer] });
    const name = await identify(request.headers.authorization?.slice('Bearer '.length), url).catch(
      () => undefined,
    );
    if (name === undefined) {
      const challenge = `Bearer scope="read", resource_metadata="${new URL('/metadata', url)}"`;
      return response.writeHead(401, { 'www-authenticate': challenge }).end();
    }
    if (request.method !== 'POST') return response.writeHead(405).end();
    const mcp = new McpServer({ name: 'hosted', version: '1' }, { capabilities: { logging: {} } });
    mcp.registerTool('whoami', {}, () => ({ content: [{ type: 'text', text: name }] }));
    setUp(mcp, request);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcp.connect(transport);
    return transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  return { url };
}
