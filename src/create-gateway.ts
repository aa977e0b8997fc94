import type { RequestListener } from 'node:http';
import { createLoader } from './config/loader.ts';
import { type ConfigRequest, UsageError } from './config/request.ts';
import { type GatewaySetup, RunningGateway } from './gateway/gateway.ts';
import { narrow, openProxies } from './gateway/scope.ts';
import type { Changes, Config, ServerConfig } from './model/config.ts';
import { blocksEverything, LoadError } from './model/diagnostic.ts';
import type { ListenOptions } from './model/listen.ts';
import { didYouMean } from './model/nearest.ts';
import { quote } from './model/quote.ts';
import type { EndpointOptions } from './server/http/endpoint.ts';

export interface Setup extends Omit<GatewaySetup, 'load'> {
  /** Loads this proxy alone. */
  readonly proxy?: string | undefined;
  /** It is a usage error for the inputs to give several proxies. */
  readonly needsOneProxy?: boolean;
}

/** A gateway with its listeners and admin routes. The command line and the library are both built on it. */
export interface Assembly {
  readonly gateway: RunningGateway;
  /** A handler to mount in someone else's server. */
  mount(): Promise<RequestListener>;
  /** Gives the origin. */
  listen(options: ListenOptions): Promise<string>;
  /** Lets calls in flight finish, then ends every connection and process. */
  close(this: void): Promise<void>;
}

/** The id of the proxy that is meant: the one named, or the only one. */
export function chooseProxy(ids: readonly string[], wanted: string | undefined, option: string): string {
  const id = wanted ?? (ids.length === 1 ? ids[0] : undefined);
  if (id !== undefined && ids.includes(id)) return id;
  if (ids.length === 0) throw new UsageError('the inputs have no proxy to serve.');
  const choices = `${ids.slice(0, 20).join(', ')}${ids.length > 20 ? ', …' : ''}`;
  const fault =
    id === undefined ? 'there are several proxies.' : `there is no proxy ${quote(id)}.${didYouMean(id, ids)}`;
  throw new UsageError(`${fault} Choose one with ${option}: ${choices}`);
}

export async function openGateway(request: ConfigRequest, setup: Setup): Promise<Assembly> {
  const { log } = setup;
  const read = createLoader(request);
  const guardedHosts = new Set<string>();
  const closers: (() => Promise<void>)[] = [];
  let only: string | undefined;

  async function load(changes?: Changes): Promise<Config> {
    const whole = await read(changes);
    // Definitions in Redis are known only once the store is open, and a broken file may hide the proxy that was meant.
    const isKnown =
      (changes !== undefined || whole.redis === undefined) && !whole.diagnostics.some(blocksEverything);
    if (only === undefined && isKnown && (setup.needsOneProxy || setup.proxy !== undefined)) {
      const active = whole.proxies.filter(({ inactive }) => !inactive).map(({ id }) => id);
      const faulty = whole.diagnostics.flatMap(({ severity, proxy }) =>
        severity === 'error' ? (proxy ?? []) : [],
      );
      only = chooseProxy([...new Set([...active, ...faulty])], setup.proxy, '--proxy');
    }
    const config = only === undefined ? whole : narrow(whole, only);
    return {
      ...config,
      diagnostics: [...config.diagnostics, ...[...guardedHosts].flatMap((host) => openProxies(config, host))],
    };
  }

  const gateway = await RunningGateway.open({ ...setup, load });
  let routes: Promise<EndpointOptions['routes']> | undefined;

  async function endpointOn(server: ServerConfig) {
    const secret = () => gateway.config.adminSecret;
    routes ??= import('./admin/admin.ts').then(({ createAdminRoutes }) => [
      createAdminRoutes({ gateway, log, secret }),
    ]);
    const [{ createEndpoint }, ready] = await Promise.all([import('./server/http/endpoint.ts'), routes]);
    return createEndpoint({
      gateway,
      server,
      log,
      routes: ready,
      get sessionSecret() {
        return gateway.store.secret;
      },
    });
  }

  let closing: Promise<void> | undefined;
  return {
    gateway,
    async mount() {
      const endpoint = await endpointOn(gateway.config.server);
      closers.push(() => endpoint.close());
      return endpoint.handler;
    },
    async listen({ host, port, allowAnonymous }) {
      if (closing) throw new Error('The gateway is closed.');
      const { config } = gateway;
      const server = { ...config.server, host: host ?? config.server.host, port: port ?? config.server.port };
      const errors = allowAnonymous ? [] : openProxies(config, server.host);
      if (errors.length > 0) throw new LoadError(errors);
      const [endpoint, { listen }] = await Promise.all([
        endpointOn(server),
        import('./server/http/listener.ts'),
      ]);
      const listener = await listen(endpoint.handler, server).catch(async (error: unknown) => {
        await endpoint.close();
        throw error;
      });
      if (!allowAnonymous) guardedHosts.add(server.host);
      closers.push(
        () => listener.close(),
        () => endpoint.close(),
      );
      return listener.url;
    },
    close: () => (closing ??= Promise.all(closers.map((close) => close())).then(() => gateway.close())),
  };
}
