import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  ElicitRequestSchema,
  CreateMessageRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished } from 'vitest';
import { folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { connectHttp, textOf } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';

const script = (name) => fileURLToPath(new URL(`servers/${name}.mjs`, import.meta.url));

/** The entry of servers/scripted.mjs. */
export const scripted = (options = {}, rest = {}) => ({
  command: process.execPath,
  args: [script('scripted'), JSON.stringify(options)],
  ...rest,
});

/** The entry of a stdio server on the official SDK of this era. */
export const overStdio = (era, name = 'one') => ({
  command: process.execPath,
  args: [script(era), 'stdio'],
  env: { SERVER_NAME: name },
});

/** A server on the official SDK of this era. One that has a URL can be killed, and started again on the same port. */
export async function sdkServer(era, transport, name = 'one') {
  if (transport === 'stdio') return { entry: overStdio(era, name) };
  let child;
  async function start(port) {
    const env = { ...process.env, SERVER_NAME: name };
    child = spawn(process.execPath, [script(era), transport, port], {
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    return String((await once(child.stdout, 'data'))[0]).trim();
  }
  onTestFinished(() => void child.kill('SIGKILL'));
  const port = await start('0');
  return { entry: { url: `http://127.0.0.1:${port}/mcp` }, restart: () => start(port) };
}

/** `pegboard serve` in front of these sources. */
export async function gatewayOf(sources, settings = {}, cwd = folderWith()) {
  writeFiles(cwd, { 'pegboard.yaml': { sources, ...settings } });
  const gateway = await serve([], { cwd });
  const url = `${gateway.origin}/mcp`;
  return { ...gateway, url, connect: (era = 'legacy', options = {}) => connectHttp(era, url, options) };
}

/** Runs a command of `pegboard` on these sources. */
export const commandOn = (sources, args) =>
  pegboard(args, { cwd: folderWith({ 'pegboard.yaml': { sources } }) });

/** One gateway for many cases, since starting one is the slow part of a test. The sources are s0, s1 and so on, and prefix their tools. */
export const gatewayOfAll = (entries) =>
  gatewayOf(Object.fromEntries(entries.map((entry, index) => [`s${index}`, entry])), { prefix: 'always' });

export const run = (client, name, args = {}) => client.callTool({ name, arguments: args });
export const textFrom = async (client, name, args = {}) => textOf(await run(client, name, args));
export const jsonFrom = async (client, name, args = {}) => JSON.parse(await textFrom(client, name, args));

/** Calls a tool with options, which the two SDKs take in different places. */
export const runWith = (era, client, params, options) =>
  era === 'legacy' ? client.callTool(params, undefined, options) : client.callTool(params, options);

/** Collects the notifications that a client gets, and gives the params of those of one method. */
export function noticesOf(client) {
  const notices = [];
  client.fallbackNotificationHandler = async (notice) => void notices.push(notice);
  return (method) =>
    notices.filter((notice) => notice.method === `notifications/${method}`).map(({ params }) => params);
}

/** The options of a client that answers every kind of question with its name. */
export function answering(era, name, beforeAnswer = async () => {}) {
  const answers = [
    [
      ElicitRequestSchema,
      ({ message }) => ({ action: 'accept', content: { reply: `${name} to ${message}` } }),
    ],
    [
      CreateMessageRequestSchema,
      () => ({ role: 'assistant', model: name, content: { type: 'text', text: 'hm' } }),
    ],
    [ListRootsRequestSchema, () => ({ roots: [{ uri: `file:///${name}` }] })],
  ];
  function setUp(client) {
    for (const [schema, answer] of answers) {
      client.setRequestHandler(era === 'legacy' ? schema : schema.shape.method.value, async ({ params }) => {
        await beforeAnswer();
        return answer(params);
      });
    }
  }
  return { capabilities: { elicitation: {}, sampling: {}, roots: {} }, setUp };
}

/** Posts one message as it is written, for what an SDK would not send or would round. */
export async function post(url, body, headers = {}) {
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', ...body }),
  });
  return { headers: response.headers, status: response.status, text: await response.text() };
}

/** Opens a legacy session by hand, and gives the way to post in it. */
export async function rawSession(url) {
  const params = {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'raw', version: '1' },
  };
  const { headers } = await post(url, { id: 0, method: 'initialize', params });
  return (body) => post(url, body, { 'mcp-session-id': headers.get('mcp-session-id') });
}

export const sendJson = (response, message, status = 200, headers = {}) =>
  response
    .writeHead(status, { 'content-type': 'application/json', ...headers })
    .end(JSON.stringify({ jsonrpc: '2.0', ...message }));

export const say = (text) => ({ content: [{ type: 'text', text }] });

/**
 * A legacy Streamable HTTP server with the tool `go`, written by hand. `intercept(message, response, request)`
 * answers a request in its place by returning anything. With `sessions`, each `initialize` opens the next of 1, 2, 3.
 */
export async function handMade(intercept?, { sessions = false } = {}) {
  let opened = 0;
  const parse = ({ body }) => (body.length > 0 ? JSON.parse(body) : {});
  const upstream = await startUpstream((request, response) => {
    const message = parse(request);
    const { id, method } = message;
    if (intercept?.(message, response, request)) return;
    if (request.method !== 'POST') return response.writeHead(405).end();
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {} },
        serverInfo: { name: 'hand', version: '1' },
      },
      ping: {},
      'tools/list': { tools: [{ name: 'go', inputSchema: { type: 'object' } }] },
      'tools/call': say(`went in ${request.headers['mcp-session-id']}`),
    }[method];
    const headers = sessions && method === 'initialize' ? { 'mcp-session-id': String(++opened) } : {};
    sendJson(
      response,
      result ? { id, result } : { id, error: { code: -32601, message: 'Method not found' } },
      200,
      headers,
    );
  });
  const requestsFor = (method) => upstream.received.filter((request) => parse(request).method === method);
  return { ...upstream, url: `${upstream.url}/mcp`, requestsFor };
}

/** A file to which servers/scripted.mjs adds the id of each process that it starts. */
export function pidFile() {
  const path = join(folderWith(), 'pids');
  const read = () => (existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n').map(Number) : []);
  return { path, read };
}

/** A process that has ended counts as gone even before its parent has collected it. */
export function isRunning(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).includes('Z');
  } catch (error) {
    if (error.status === 1) return false;
    throw error;
  }
}

export const logged = (gateway, text) =>
  expect.poll(() => gateway.stderr().replaceAll('\\"', '"'), { timeout: 40_000 }).toContain(text);
