import { unescape } from 'node:querystring';
import { ACCEPT_ENCODING, headerOf, redirectOf, targetOf, USER_AGENT } from '../../../io/http.ts';
import type { Call } from '../../../model/call.ts';
import type { Credentials, OutgoingHeaders } from '../../../model/credentials.ts';
import { MAX_REDIRECTS } from '../../../model/limits.ts';
import type { RemoteUpstream } from '../../../model/upstream.ts';
import { createCredentials } from '../../credentials/credentials.ts';
import { Failure } from '../failure.ts';
import { type Reading, readReply, type Reply } from './http-reply.ts';

export const POST_HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};
export const GET_HEADERS = { accept: 'text/event-stream' };
const COMMON_HEADERS = { 'user-agent': USER_AGENT, 'accept-encoding': ACCEPT_ENCODING };

export interface RemoteRequest extends Reading {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly headers: OutgoingHeaders;
  readonly body?: string;
  /** Whose credentials go with it. */
  readonly call: Call | undefined;
}

/** A path on the server's origin. It follows the server's redirects, so that only the first request pays for them. */
export interface Endpoint {
  path: string;
}

/** Settings with the credentials of the URL and the API key among the headers, where that is their place. */
function withImpliedHeaders(upstream: RemoteUpstream): RemoteUpstream {
  const { username, password } = new URL(upstream.url);
  const headers = new Map(upstream.headers);
  const { value, in: place = 'header', name = 'x-api-key' } = upstream.auth?.apiKey ?? {};
  if (value !== undefined && place === 'header') headers.set(name.toLowerCase(), value);
  if (value !== undefined && place === 'cookie') {
    headers.set('cookie', [headers.get('cookie') ?? [], `${name}=${value}`].flat().join('; '));
  }
  const basic =
    username || password ? { username: unescape(username), password: unescape(password) } : undefined;
  return { ...upstream, headers, auth: upstream.auth ?? (basic && { basic }) };
}

/** A server behind a URL: its address, and the credentials that go there and nowhere else. */
export class Remote {
  readonly upstream: RemoteUpstream;
  readonly credentials: Credentials;
  readonly #id: string;
  readonly #origin: string;

  constructor(id: string, upstream: RemoteUpstream) {
    this.#id = id;
    this.upstream = upstream;
    this.#origin = targetOf(upstream.url).origin;
    this.credentials = createCredentials(id, withImpliedHeaders(upstream));
  }

  /** The endpoint at a URL, which may be relative to the server's. Undefined if it lies on another origin. */
  endpoint(reference: string | URL = ''): Endpoint | undefined {
    const url = URL.parse(String(reference), this.upstream.url);
    if (!url) return undefined;
    const key = this.upstream.auth?.apiKey;
    if (key?.in === 'query' && key.name) url.searchParams.set(key.name, key.value);
    return url.origin === this.#origin ? { path: targetOf(url).path } : undefined;
  }

  /** Gives a reply of any status. A token that is turned down is renewed once, since the request has then not run. */
  async send(endpoint: Endpoint, request: RemoteRequest): Promise<Reply> {
    const { method, body, call } = request;
    let isRenewed = false;
    for (let redirects = 0; ;) {
      const found = this.credentials.headers(call);
      const sent = found instanceof Promise ? await found : found;
      const headers = { ...COMMON_HEADERS, ...sent, ...call?.trace, ...request.headers };
      const outgoing = { origin: this.#origin, path: endpoint.path, method, headers, body };
      const reply = await readReply(outgoing, request);
      const { status } = reply;
      if (status < 300) return reply;
      if (status === 401 && !isRenewed && (isRenewed = this.credentials.renew(sent, call))) continue;
      // Only these keep the method. After the others, a POST may have run.
      const keepsMethod = status === 307 || status === 308 || method === 'GET';
      const location = keepsMethod ? redirectOf(outgoing, status, reply.headers) : undefined;
      const next = location && redirects++ < MAX_REDIRECTS && this.endpoint(location);
      if (!next) return reply;
      endpoint.path = next.path;
    }
  }

  /** What to say of a reply that holds no answer. Its body is left out, since error pages name addresses. */
  failureOf({ status, headers }: Reply): Failure {
    if (status < 300) return new Failure('unusable', 'its reply holds no MCP answer', { status });
    if (status === 401) {
      const name = /^[\w.-]+$/.test(this.#id) ? this.#id : `'${this.#id.replaceAll("'", "'\\''")}'`;
      const login = `run \`pegboard login ${name}\``;
      const hasMetadata = /\bresource_metadata=/i.test(headerOf(headers, 'www-authenticate') ?? '');
      const detail = hasMetadata
        ? `${login} to sign in, with the same inputs after it`
        : `check its auth and headers, or ${login} if it uses OAuth`;
      return new Failure('refused', "it did not accept the gateway's credentials (HTTP 401)", {
        status,
        detail,
      });
    }
    const detail = status < 400 ? 'the redirect is not followed, so set the url that it leads to' : undefined;
    return new Failure('refused', `it answered HTTP ${status}`, { status, detail });
  }
}
