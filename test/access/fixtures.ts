import { fileURLToPath } from 'node:url';
import { makeKey } from '../../src/access/keys.ts';

/** An API with one GET for each name. */
export const apiOf = (names, rest = {}) => ({
  openapi: '3.0.3',
  info: { title: 'Shop', version: '1' },
  paths: Object.fromEntries(
    names.map((name) => [
      `/${name}`,
      { get: { operationId: name, summary: `Staff ${name}`, responses: { 200: { description: 'Done' } } } },
    ]),
  ),
  ...rest,
});

const FAKE_SERVER = fileURLToPath(new URL('../acceptance/fake-server.mjs', import.meta.url));

/** A stdio source whose answers say what it was asked, as in `<notes ran search>`. */
export const stdioSource = (options) => ({
  command: process.execPath,
  args: [FAKE_SERVER, JSON.stringify(options)],
});

export const bearer = (credential) => ({ authorization: `Bearer ${credential}` });

/** A key's entry in pegboard.yaml, and the headers that use it. */
export function keyFor(id, policies, rest = {}) {
  const { key, hash } = makeKey();
  return { key, entry: { id, hash, policies, ...rest }, headers: bearer(key) };
}

export function post(url, headers, body) {
  const all = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...headers,
  };
  return fetch(url, { method: 'POST', headers: all, body: JSON.stringify(body) });
}

/** One request of the modern era, for tests that look at the HTTP answer. */
export function send(url, headers, method, params = {}) {
  const version = '2026-07-28';
  const name = params.name ?? params.uri;
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const mirrored = {
    'mcp-protocol-version': version,
    'mcp-method': method,
    ...(name && { 'mcp-name': name }),
  };
  return post(
    url,
    { ...mirrored, ...headers },
    { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } },
  );
}

export const callTool = (url, headers, name, args = {}) =>
  send(url, headers, 'tools/call', { name, arguments: args });

/** Opens a session of the legacy era, and gives the headers that go on with it. */
export async function openSession(url, headers, protocolVersion = '2025-03-26') {
  const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const response = await post(url, headers, { jsonrpc: '2.0', id: 0, method: 'initialize', params });
  await response.text();
  const session = {
    ...headers,
    'mcp-session-id': response.headers.get('mcp-session-id'),
    'mcp-protocol-version': protocolVersion,
  };
  await post(url, session, { jsonrpc: '2.0', method: 'notifications/initialized' });
  return session;
}
