import type { IncomingHttpHeaders } from 'node:http';
import { readBody } from '../../io/read-body.ts';
import type { IncomingHeaders } from '../../model/call.ts';
import { asText, isList, type Json } from '../../model/json.ts';
import { INVALID_REQUEST, Refusal, RpcError } from '../../model/rpc-error.ts';
import { LEGACY_VERSIONS, MODERN_VERSION } from '../../protocol/codec.ts';
import {
  SESSION_HEADER,
  VERSION_HEADER,
  verifyRoutingHeaders,
  verifyVersionHeader,
} from '../../protocol/headers.ts';
import { asMessage, idOf, isRequest, type Message } from '../../protocol/message.ts';
import { claimedVersion, readClaims, unsupportedVersion } from '../../protocol/modern.ts';
import { dispatchBatch, noBatches } from '../batch.ts';
import { asRpcError, refuse } from '../channel.ts';
import { dispatch, parseInput } from '../dispatch.ts';
import { SMALL_BYTES } from '../limits.ts';
import { openSessionStream } from '../notices.ts';
import { authenticateAgain, type Sender } from '../sender.ts';
import { Session } from '../session.ts';
import { negotiate } from '../terms.ts';
import type { Reply } from './reply.ts';
import type { Sessions } from './sessions.ts';
import type { Traffic } from './traffic.ts';

// The Streamable HTTP transport, for a request that has been let in.

export type HttpSender = Sender & { readonly headers: IncomingHttpHeaders };

const IS_JSON = /^application\/json\s*(?:;|$)/i;
const TAKES_JSON = /application\/json|(?:\*|application)\/\*/i;

const sessionIdOf = (headers: IncomingHeaders): string | undefined => asText(headers[SESSION_HEADER]);

const notAllowed = (): Refusal =>
  new Refusal(405, 'This is an MCP endpoint. It takes POST, and GET or DELETE with an Mcp-Session-Id.', {
    allow: 'GET, POST, DELETE',
  });

function findSession(sender: HttpSender, sessions: Sessions): Session {
  const id = sessionIdOf(sender.headers);
  const version = asText(sender.headers[VERSION_HEADER]);
  if (version !== undefined && !LEGACY_VERSIONS.includes(version)) throw unsupportedVersion(version);
  if (id === undefined) {
    const remedy = `Send initialize first, or use revision ${MODERN_VERSION}, which has no sessions.`;
    throw new RpcError(INVALID_REQUEST, `The Mcp-Session-Id header is missing. ${remedy}`);
  }
  const session = sessions.find(id, sender);
  if (!session) throw new Refusal(404, 'Session not found. Send initialize to start a new one.');
  return session;
}

function receiveModern(message: Message, sender: HttpSender, reply: Reply): void {
  if (!isRequest(message)) return reply.end();
  const { method, params } = message;
  verifyVersionHeader(sender.headers, claimedVersion(params));
  const claims = readClaims(params);
  verifyRoutingHeaders(sender.headers, method, params);
  const call = dispatch(message, sender, reply, claims);
  // Named first, or V8 would make it in the old generation and keep the whole call alive.
  const abort = () => call?.abort();
  reply.onLeave = abort;
}

function receive(value: Json, sender: HttpSender, reply: Reply, sessions: Sessions): void {
  const saysModern = sender.headers[VERSION_HEADER] === MODERN_VERSION;
  if (isList(value)) {
    if (saysModern || sessionIdOf(sender.headers) === undefined) throw noBatches();
    sender.session = findSession(sender, sessions);
    reply.needsAnswer = value.some((item) => idOf(item) !== null && 'method' in Object(item));
    return dispatchBatch(value, sender, reply);
  }
  const message = asMessage(value);
  const isModern = message.method !== undefined && claimedVersion(message.params) !== undefined;
  reply.needsAnswer = isRequest(message);
  if (!isModern && isRequest(message) && message.method === 'initialize') {
    sender.session = new Session(negotiate(message.params));
    reply.response.setHeader(SESSION_HEADER, sessions.open(sender.session.terms, sender));
  } else if (isModern || saysModern) {
    return receiveModern(message, sender, reply);
  } else {
    sender.session = findSession(sender, sessions);
  }
  dispatch(message, sender, reply);
}

function receiveBody(body: Buffer, sender: HttpSender, reply: Reply, sessions: Sessions): void {
  let value: Json | undefined;
  try {
    value = parseInput(body);
    if (reply.isOpen) receive(value, sender, reply, sessions);
  } catch (error) {
    refuse(reply, idOf(value), asRpcError(error, sender.log));
  }
}

function post(sender: HttpSender, reply: Reply, sessions: Sessions, traffic: Traffic): void {
  const {
    'content-type': type = '',
    'content-encoding': encoding = 'identity',
    accept = '*/*',
  } = sender.headers;
  if (!IS_JSON.test(type) || encoding !== 'identity') {
    throw new Refusal(415, 'The body must be application/json, and not compressed.');
  }
  if (!TAKES_JSON.test(accept)) {
    throw new Refusal(406, 'The Accept header must list application/json and text/event-stream.');
  }
  const { door } = sender.proxy;

  function onPart(bytes: number): void {
    sender.bytes += bytes;
    if (sender.bytes > SMALL_BYTES && reply.isOpen) traffic.setHeld(reply, sender.bytes);
  }

  function onBody(body: Buffer | Refusal): void {
    if (sender.bytes > SMALL_BYTES) traffic.setHeld(reply, 0);
    if (body instanceof Refusal) refuse(reply, null, body);
    else if (door === sender.proxy.door) receiveBody(body, sender, reply, sessions);
    else {
      // Holding its body back must not carry a request past a revocation.
      authenticateAgain(sender).then(
        (caller) => receiveBody(body, { ...sender, caller }, reply, sessions),
        (error: unknown) => refuse(reply, null, asRpcError(error, sender.log)),
      );
    }
  }

  readBody(reply.response.req, onBody, onPart);
}

async function get(sender: HttpSender, reply: Reply, session: Session): Promise<void> {
  if (!reply.canStream) throw new Refusal(406, 'The Accept header must list text/event-stream.');
  reply.needsAnswer = true;
  const stream = await openSessionStream(sender, session, reply);
  if (!reply.isOpen) return stream.end();
  reply.onLeave = () => stream.end();
  reply.keepAlive();
}

/** Throws or rejects with an RpcError for a request that is turned away before its body is read. */
export function serveStreamable(
  sender: HttpSender,
  reply: Reply,
  sessions: Sessions,
  traffic: Traffic,
): Promise<void> | void {
  const { response } = reply;
  const { method } = response.req;
  if (method === 'POST') return post(sender, reply, sessions, traffic);
  const id = sessionIdOf(sender.headers);
  if (id === undefined || sender.headers[VERSION_HEADER] === MODERN_VERSION) throw notAllowed();
  if (method === 'GET') return get(sender, reply, findSession(sender, sessions));
  if (method !== 'DELETE') throw notAllowed();
  findSession(sender, sessions);
  sessions.end(id);
  reply.end(undefined, 200);
}
