import type { IncomingMessage, ServerResponse } from 'node:http';
import { stringifyJson } from '../../io/json.ts';
import type { Log } from '../../io/log.ts';
import type { Caller } from '../../model/call.ts';
import type { ServerConfig } from '../../model/config.ts';
import type { Gateway } from '../../model/gateway.ts';
import type { Proxy } from '../../model/proxy.ts';
import { Refusal } from '../../model/rpc-error.ts';
import { asRpcError, refuse } from '../channel.ts';
import { DRAIN_MS } from '../limits.ts';
import { Workload } from '../workload.ts';
import { answerPreflight, createOrigins } from './origins.ts';
import { Reply } from './reply.ts';
import { Sessions } from './sessions.ts';
import { serveStreamable } from './streamable.ts';
import { Traffic } from './traffic.ts';

export type Handler = (request: IncomingMessage, response: ServerResponse) => void;

export interface EndpointOptions {
  readonly gateway: Pick<Gateway, 'proxies' | 'proxyAt' | 'isReady'>;
  readonly server: ServerConfig;
  readonly log: Log;
  /** Tried in order for a path that is no proxy's. Each says whether it took the request. */
  readonly routes: readonly ((request: IncomingMessage, response: ServerResponse) => boolean)[];
  /** Signs session ids, so the nodes of one cluster need the same. It is read at each use. */
  readonly sessionSecret: string;
}

export interface Endpoint {
  readonly handler: Handler;
  /** Refuses new work, ends the streams, and waits a bounded time for the calls in flight. */
  close(): Promise<void>;
}

const METADATA_PATH = '/.well-known/oauth-protected-resource';

function pathOf(url = '/'): string {
  const query = url.indexOf('?');
  const path = query === -1 ? url : url.slice(0, query);
  return path.length > 1 && path.endsWith('/') ? path.slice(0, -1) : path;
}

/** Serves every proxy of a gateway over Streamable HTTP, with the probes and the metadata that go with them. */
export function createEndpoint(options: EndpointOptions): Endpoint {
  const { gateway, server, log, routes } = options;
  const origins = createOrigins(server);
  const sessions = new Sessions(() => options.sessionSecret);
  const workload = new Workload();
  const traffic = new Traffic();
  const publicPath =
    server.publicUrl === undefined ? '' : new URL(server.publicUrl).pathname.replace(/\/+$/, '');

  function serveProxy(
    proxy: Proxy,
    endpoint: string,
    { headers }: IncomingMessage,
    response: ServerResponse,
  ): void {
    const reply = new Reply(response, traffic);
    const fail = (error: unknown) => refuse(reply, null, asRpcError(error, log));
    const serve = (caller: Caller) => {
      const sender = { proxy, caller, workload, log, headers, endpoint, session: undefined, bytes: 0 };
      return serveStreamable(sender, reply, sessions, traffic);
    };
    try {
      const caller = proxy.door.authenticate(headers, endpoint);
      const served = caller instanceof Promise ? caller.then(serve) : serve(caller);
      if (served) served.catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  /** RFC 9728 puts the endpoint's whole path after the well-known one. Clients that find nothing there try it bare. */
  function describedProxy(path: string): Proxy | undefined {
    if (!path.startsWith(METADATA_PATH)) return undefined;
    const rest = path.slice(METADATA_PATH.length);
    if (rest === '')
      return gateway.proxies.size === 1 ? [...gateway.proxies.values()][0] : gateway.proxyAt('/mcp');
    return (
      gateway.proxyAt(rest) ??
      (rest.startsWith(publicPath) ? gateway.proxyAt(rest.slice(publicPath.length)) : undefined)
    );
  }

  function route(request: IncomingMessage, response: ServerResponse): void {
    const path = pathOf(request.url);
    // Probes come by address, under whatever Host, and reveal nothing.
    if (path === '/healthz' || path === '/readyz') {
      const isUp = path === '/healthz' || (!workload.isDraining && gateway.isReady());
      return new Reply(response, traffic).end(
        `{"status":"${isUp ? 'ok' : 'unavailable'}"}`,
        isUp ? 200 : 503,
      );
    }
    const base = origins.checkHost(request);
    const served = gateway.proxyAt(path);
    const proxy = served ?? describedProxy(path);
    if (proxy) {
      origins.checkOrigin(request, response, proxy);
      if (request.method === 'OPTIONS') return answerPreflight(request, response);
      if (served) return serveProxy(proxy, base + proxy.path, request, response);
      const metadata = proxy.door.metadata(base + proxy.path);
      if (metadata) return new Reply(response, traffic).end(stringifyJson(metadata));
    } else {
      origins.checkSameOrigin(request);
      if (routes.some((take) => take(request, response))) return;
    }
    throw new Refusal(404, "Nothing is served at this path. A proxy's endpoint is /mcp or /ID/mcp.");
  }

  return {
    handler(request, response) {
      try {
        route(request, response);
      } catch (error) {
        const failure = asRpcError(error, log);
        if (response.headersSent) response.destroy();
        else refuse(new Reply(response, traffic), null, failure);
      }
    },

    async close() {
      traffic.isClosing = true;
      await workload.drain(DRAIN_MS);
      sessions.close();
      traffic.close();
    },
  };
}
