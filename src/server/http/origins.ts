import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import { isLoopback } from '../../io/loopback.ts';
import type { ServerConfig } from '../../model/config.ts';
import type { Proxy } from '../../model/proxy.ts';
import { quote } from '../../model/quote.ts';
import { Refusal } from '../../model/rpc-error.ts';

const HOST = /^([\w.-]{1,253}|\[[\da-f:.]{2,45}\])(?::\d{1,5})?$/i;
const EXPOSED_HEADERS = 'mcp-session-id, mcp-protocol-version, www-authenticate, retry-after';

const nameOf = (host: string): string => HOST.exec(host)?.[1]?.toLowerCase() ?? '';
const hostOf = (origin: string): string => /^https?:\/\/(.*)$/.exec(origin)?.[1] ?? '';

const lists = (allowed: readonly string[], origin: string): boolean =>
  allowed.some((one) => one === '*' || one.replace(/\/$/, '').toLowerCase() === origin.toLowerCase());

/** The defence against DNS rebinding and against other sites' pages. Each check throws a Refusal. */
export interface Origins {
  /** Gives the URL under which clients reach the server, without a slash at its end. */
  checkHost(request: IncomingMessage): string;
  /** For a proxy's endpoint. Adds the headers of CORS for an origin that is listed. */
  checkOrigin(request: IncomingMessage, response: ServerResponse, proxy: Proxy): void;
  /** For the console and the admin API, which no other site's page may use. */
  checkSameOrigin(request: IncomingMessage): void;
}

export function createOrigins({
  host: bound,
  publicUrl,
  allowedHosts,
  allowedOrigins,
}: ServerConfig): Origins {
  const published = publicUrl === undefined ? undefined : new URL(publicUrl);
  const base = publicUrl?.replace(/\/+$/, '');
  const named = new Set([bound, published?.hostname, ...allowedHosts].map((host) => host?.toLowerCase()));
  // Beyond loopback, the names that load balancers use cannot be guessed.
  const takesAnyHost = named.has('*') || (!isLoopback(bound) && allowedHosts.length === 0);
  const isKnown = (host: string) =>
    isLoopback(nameOf(host)) || named.has(nameOf(host)) || named.has(host.toLowerCase());
  let last = { host: undefined as string | undefined, socketIsSecure: false, url: '' };

  const badOrigin = (origin: string, remedy: string) =>
    new Refusal(403, `Pages from the origin ${quote(origin)} may not call this server.${remedy}`);

  /** A page that rebinding has led here is of the same origin too, but under a name that is not known. */
  function isOwn(origin: string, host = ''): boolean {
    if (origin === published?.origin) return true;
    if (isLoopback(nameOf(hostOf(origin))) && isLoopback(nameOf(host))) return true;
    return hostOf(origin) === host && (isKnown(host) || isIP(nameOf(host).replace(/^\[|\]$/g, '')) !== 0);
  }

  return {
    checkHost({ headers: { host = '' }, socket }) {
      const socketIsSecure = 'encrypted' in socket;
      if (host === last.host && socketIsSecure === last.socketIsSecure) return last.url;
      if (!HOST.test(host)) throw new Refusal(400, 'The Host header is missing or malformed.');
      if (!takesAnyHost && !isKnown(host)) {
        throw new Refusal(
          403,
          `The host ${quote(host)} is not this server's. If it is, add it to server.allowedHosts.`,
        );
      }
      last = { host, socketIsSecure, url: base ?? `${socketIsSecure ? 'https' : 'http'}://${host}` };
      return last.url;
    },

    checkOrigin({ headers: { origin, host } }, response, proxy) {
      if (origin === undefined) return;
      if (lists(allowedOrigins, origin) || lists(proxy.allowedOrigins, origin)) {
        response.setHeader('access-control-allow-origin', origin);
        response.setHeader('access-control-expose-headers', EXPOSED_HEADERS);
        response.setHeader('vary', 'origin');
      } else if (!isOwn(origin, host))
        throw badOrigin(origin, ' To let them, add it to server.allowedOrigins.');
    },

    checkSameOrigin({ headers: { origin, host } }) {
      if (origin !== undefined && origin !== published?.origin && hostOf(origin) !== host)
        throw badOrigin(origin, '');
    },
  };
}

/** It grants nothing by itself: without the header that `checkOrigin` adds, a browser stops here. */
export function answerPreflight({ headers }: IncomingMessage, response: ServerResponse): void {
  response.writeHead(204, {
    'access-control-allow-methods': 'GET, POST, DELETE',
    // The names of Mcp-Param-* headers are the tools' to choose.
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '600',
  });
  response.end();
}
