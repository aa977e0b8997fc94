import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { startFixture } from '../conformance/start.mjs';
import { folderWith, serve } from '../support/cli.ts';
import { startUpstream } from '../support/upstream.ts';

export const CLAIMS = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

export const rpc = (method, params = {}, id = 1) => ({ jsonrpc: '2.0', id, method, params });
export const initialize = (protocolVersion = '2025-11-25', capabilities = {}) =>
  rpc('initialize', { protocolVersion, capabilities, clientInfo: { name: 'test', version: '1' } });

/** One HTTP request. `messages` fills as an event stream's messages arrive, and `ended` gives the whole text. */
export async function open(url, { method = 'POST', body, headers = {} } = {}) {
  const all = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...headers,
  };
  const outgoing = request(url, {
    method,
    agent: false,
    headers: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
  });
  outgoing.end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
  const [response] = await once(outgoing, 'response');
  outgoing.on('error', () => {});
  let text = '';
  response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
  return {
    status: response.statusCode,
    headers: response.headers,
    ended: new Promise((resolve) => response.on('error', () => {}).on('close', () => resolve(text))),
    messages: () => [...text.matchAll(/^data: (.*)\n\n/gm)].map(([, data]) => JSON.parse(data)),
    hangUp: () => outgoing.destroy(),
  };
}

/** A whole exchange. `body` is the JSON, or the last message of a stream. */
export async function send(url, options) {
  const reply = await open(url, options);
  const text = await reply.ended;
  const isJson = reply.headers['content-type'] === 'application/json';
  return { ...reply, text, body: isJson ? JSON.parse(text) : reply.messages().at(-1) };
}

/** The body and the headers of a modern request. */
export const modern = (method, params = {}, headers = {}) => ({
  body: rpc(method, { ...params, _meta: { ...CLAIMS, ...params._meta } }),
  headers: {
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    'mcp-name': params.name ?? params.uri,
    ...headers,
  },
});

/** Opens a legacy session, and gives the headers that name it. */
export async function openSession(url, { version, capabilities = {}, headers = {} } = {}) {
  const reply = await send(url, { body: initialize(version, capabilities), headers });
  return { ...headers, 'mcp-session-id': reply.headers['mcp-session-id'] };
}

/** A bare connection, for what no HTTP client would send. */
export async function openSocket(url) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  let text = '';
  socket.on('data', (chunk) => (text += chunk));
  return { socket, received: () => text };
}

export const head = (headers) =>
  `POST /mcp HTTP/1.1\r\n${Object.entries({
    host: 'localhost',
    'content-type': 'application/json',
    ...headers,
  })
    .map(([name, value]) => (value === undefined ? '' : `${name}: ${value as string}\r\n`))
    .join('')}\r\n`;

export const documentOf = (url, names, description) => ({
  openapi: '3.1.0',
  info: { title: 'Test', version: '1' },
  servers: [{ url }],
  paths: Object.fromEntries(
    names.map((operationId) => [`/${operationId}`, { get: { operationId, description, responses: {} } }]),
  ),
});

/** A folder whose pegboard.yaml serves an API. `quick` answers at once, and `slow` when the test ends its entry in `held`. */
export async function apiProject(settings = {}) {
  const held = [];
  const upstream = await startUpstream(({ url }, response) =>
    url === '/slow' ? held.push(response) : response.end('quick reply'),
  );
  const config = { sources: { api: { openapi: './api.json' } }, ...settings };
  const cwd = folderWith({
    'api.json': documentOf(upstream.url, ['quick', 'slow']),
    'pegboard.yaml': config,
  });
  return { cwd, config, held, upstream };
}

export async function serveProject(project, args = []) {
  const served = await serve(args, { cwd: project.cwd });
  return { ...project, ...served, url: `${served.origin}/mcp` };
}

export const serveApi = async (settings = {}, args = []) => serveProject(await apiProject(settings), args);

/** A folder whose pegboard.yaml serves the conformance suite's fixture, as a modern upstream. */
export async function fixtureProject(settings = {}) {
  const fixture = await startFixture('modern');
  onTestFinished(fixture.stop);
  const config = { sources: { fixture: { url: fixture.url } }, ...settings };
  return { cwd: folderWith({ 'pegboard.yaml': config }), config, fixture };
}
