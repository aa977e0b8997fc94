import { isLoopback } from '../io/loopback.ts';
import { needsCredentials } from '../model/access.ts';
import type { Config } from '../model/config.ts';
import type { Diagnostic } from '../model/diagnostic.ts';

/** The configuration of one proxy alone, so that no other proxy's servers are started. */
export function narrow(config: Config, id: string): Config {
  const proxies = config.proxies.filter((proxy) => proxy.id === id);
  const api = proxies[0]?.api;
  return {
    ...config,
    proxies,
    siblings: config.proxies.filter(
      (proxy) => proxy.id !== id && api !== undefined && proxy.api === api && !proxy.inactive,
    ),
    diagnostics: config.diagnostics.filter(({ proxy = id }) => proxy === id),
  };
}

/** The errors of listening on this address: beyond loopback, a proxy is open only if it says so. */
export function openProxies({ proxies }: Config, host: string): Diagnostic[] {
  const open = proxies.filter(
    ({ access, inactive }) => !inactive && !needsCredentials(access) && !access.anonymous,
  );
  return (isLoopback(host) ? [] : open).map(({ id, at }) => ({
    severity: 'error',
    code: 'open-proxy',
    message: `the proxy has no authentication, and anyone who can reach ${host} could use its credentials.`,
    hint: 'Give it `auth: keys` or `auth: { jwt: … }`. To serve it openly, write `auth: none` or pass --allow-anonymous.',
    at,
    proxy: id,
  }));
}
