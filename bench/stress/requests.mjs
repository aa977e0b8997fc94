// Requests whose refusals matter, which the load generator would take for failures.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { INITIALIZE, requestOf } from '../load/messages.mjs';
import { HOST } from '../processes.mjs';

const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

export const callOf = (name, args) =>
  requestOf('tools/call', { name, arguments: args, _meta: { progressToken: 1 } });

/** Gives the status, the headers and the whole text. */
export async function send({ origin }, body, headers, { method = 'POST', path = '/mcp' } = {}) {
  const outgoing = request(origin + path, { method, headers: { ...HEADERS, ...headers } });
  outgoing.on('error', () => {}).end(typeof body === 'object' ? JSON.stringify(body) : body);
  const [response] = await once(outgoing, 'response');
  const text = Buffer.concat(await response.toArray()).toString();
  return { status: response.statusCode, headers: response.headers, text };
}

/** Opens a session of the revision that has batches, and gives the header that names it. */
export async function openSession(gateway, capabilities = {}) {
  const params = { ...INITIALIZE, protocolVersion: '2025-03-26', capabilities };
  const { status, headers } = await send(gateway, requestOf('initialize', params));
  assert.equal(status, 200);
  return { 'mcp-session-id': headers['mcp-session-id'] };
}

export function expectAnswer({ status, text }, wantedStatus, words) {
  assert.ok(
    status === wantedStatus && words.test(text),
    `wanted ${words}, got ${status} ${text.slice(0, 300)}`,
  );
}

/** Calls a tool, whose result must be marked as failed, cut or redirected, and have these words. */
export async function expectFailure(gateway, session, args, words, name = 'act') {
  const answer = await send(gateway, callOf(name, args), session);
  expectAnswer(answer, 200, /"isError":true|"truncated":true|"upstreamHttpStatus":307/);
  expectAnswer(answer, 200, words);
}

export function headOf(headers, method = 'POST') {
  const lines = Object.entries({ host: HOST, ...HEADERS, ...headers }).map((pair) => pair.join(': '));
  return `${method} /mcp HTTP/1.1\r\n${lines.join('\r\n')}\r\n\r\n`;
}

export function postOf(message, headers) {
  const body = JSON.stringify(message);
  return headOf({ ...headers, 'content-length': body.length }) + body;
}

/** A bare connection that has sent some text, and reads nothing until it is told to. */
export async function openSocket({ port }, text) {
  const socket = connect(port, HOST).on('error', () => {});
  await once(socket, 'connect');
  socket.write(text);
  return socket;
}
