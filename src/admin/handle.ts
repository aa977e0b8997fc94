import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { stringifyJson } from '../io/json.ts';
import { isLoopback } from '../io/loopback.ts';
import { parseData } from '../io/parse.ts';
import { readBody } from '../io/read-body.ts';
import { decodeText } from '../io/read-text.ts';
import { LoadError, messageOf } from '../model/diagnostic.ts';
import { isObject, type JsonObject } from '../model/json.ts';
import { Refusal } from '../model/rpc-error.ts';
import { sendConsoleFile } from './console-files.ts';
import { refuse, type Admin, type Route } from './route.ts';
import { findRoute } from './router.ts';

const OFF = 'The admin API is off. Set PEGBOARD_ADMIN_SECRET, or admin.secret in pegboard.yaml.';

/** Hashes are compared, so that the time taken tells neither the secret's length nor its start. */
function authenticate({ headers }: IncomingMessage, secret: string | undefined): void {
  if (!secret) refuse(404, OFF);
  const given = headers['x-tyk-authorization'] ?? /^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1];
  // Node reads a header's bytes as Latin-1.
  const bytes = Buffer.from(String(given ?? ''), 'latin1');
  if (!timingSafeEqual(hash('sha256', bytes, 'buffer'), hash('sha256', secret, 'buffer')))
    refuse(403, 'The admin secret is missing or wrong. Send it in X-Tyk-Authorization or as a bearer token.');
}

function isLocal({ socket, headers }: IncomingMessage): boolean {
  // The listener's own address: one on every interface also has connections from loopback.
  const listener = (socket as { server?: { address(): { address?: string } | null } }).server?.address();
  const isForwarded = Object.keys(headers).some((name) =>
    /^(?:x-forwarded-|forwarded$|x-real-ip$|via$)/.test(name),
  );
  return isLoopback(listener?.address ?? '') && !isForwarded;
}

async function readObject(request: IncomingMessage): Promise<JsonObject> {
  const bytes = await new Promise<Buffer | Refusal>((resolve) => readBody(request, resolve));
  if (bytes instanceof Refusal) throw bytes;
  const body = bytes.length === 0 ? undefined : parseData(decodeText(bytes, 'request'), 'request');
  return isObject(body) ? body : refuse(400, 'The request needs a JSON or YAML object as its body.');
}

/** Other unknown parameters are passed over, as in Tyk. To pass over this one would make a change that was not meant. */
function checkDryRun({ method, parameters }: Route, query: URLSearchParams): void {
  const asked = [...query.keys()].filter((name) => /^dry[-_]?run$/i.test(name));
  if (asked.length === 0 || method === 'GET') return;
  if (!parameters?.includes('dryRun')) refuse(400, 'This path has no dry run.');
  if (asked.some((name) => name !== 'dryRun')) refuse(400, 'Write dryRun=true.');
}

function send(response: ServerResponse, status: number, body: unknown): void {
  const text = stringifyJson(body);
  response.writeHead(status, { 'content-type': 'application/json' }).end(text);
}

async function answer(admin: Admin, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const [, path = '', search] = /^([^?]*)(.*)$/s.exec(request.url ?? '') ?? [];
  if (path === '/metrics' || path.startsWith('/console')) {
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      response.setHeader('allow', 'GET, HEAD');
      refuse(405, 'Use GET.');
    }
    if (path !== '/metrics') return admin.secret() ? sendConsoleFile(path, response) : refuse(404, OFF);
    if (!isLocal(request)) authenticate(request, admin.secret());
    const text = admin.metrics.text();
    return void response.writeHead(200, { 'content-type': admin.metrics.contentType }).end(text);
  }
  authenticate(request, admin.secret());
  const { route, id, name } = findRoute(path, response);
  const query = new URLSearchParams(search);
  checkDryRun(route, query);
  const body = route.body ? await readObject(request) : {};
  send(response, 200, await route.run({ ...admin, request, response, id, name, query, body }));
}

export async function handle(
  admin: Admin,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
  const fail = (status: number, message: string, more?: object): void =>
    send(response, status, { status: 'error', message, ...more });
  try {
    await answer(admin, request, response);
  } catch (error) {
    if (error instanceof Refusal) {
      for (const [name, value] of Object.entries(error.headers)) response.setHeader(name, value);
      return fail(error.status, error.message);
    }
    if (error instanceof LoadError) {
      const isStoreAway = error.diagnostics.some(({ code }) => code === 'unwritable-store');
      return fail(isStoreAway ? 503 : 400, error.message, { diagnostics: error.diagnostics });
    }
    admin.log.error(`The admin API failed: ${messageOf(error)}`);
    fail(500, "The request failed inside the gateway. The gateway's log says why.");
  }
}
