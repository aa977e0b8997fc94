import type { ProxyConfig, SourceConfig } from '../model/config.ts';
import { HEADER_VALUE, HTTP_TOKEN } from '../model/http.ts';
import type { Upstream } from '../model/upstream.ts';
import { urlFault } from './addresses.ts';
import type { GatewayOptions } from './options.ts';

/** What to load, and the flags of the command line that change it. */
export interface ConfigRequest {
  inputs: readonly string[];
  /** The library's keys of pegboard.yaml, instead of inputs. */
  options?: GatewayOptions;
  baseUrl?: string;
  /** Each as `Name: value`. */
  headers?: readonly string[];
  tags?: readonly string[];
  readOnly?: boolean;
  strict?: boolean;
  search?: boolean;
  lock?: string;
}

/** A command was called wrongly, whatever its inputs hold. */
export class UsageError extends Error {
  override name = 'UsageError';
}

export function parseHeader(header: string): [name: string, value: string] {
  const colon = header.indexOf(':');
  const [name, value] = [header.slice(0, Math.max(colon, 0)).trim(), header.slice(colon + 1).trim()];
  if (!HTTP_TOKEN.test(name) || !HEADER_VALUE.test(value))
    throw new UsageError("--header must be written as 'Name: value', on one line");
  return [name.toLowerCase(), value];
}

function redirected(upstream: Upstream, { baseUrl, headers = [] }: ConfigRequest): Upstream {
  if (baseUrl === undefined && headers.length === 0) return upstream;
  if (upstream.kind === 'stdio' || (upstream.kind === 'remote' && baseUrl !== undefined))
    throw new UsageError('--base-url needs a REST API, and --header a REST API or a remote MCP server');
  return {
    ...upstream,
    ...(baseUrl !== undefined && { baseUrl }),
    headers: new Map([...upstream.headers, ...headers.map(parseHeader)]),
  };
}

function flagged(source: SourceConfig, request: ConfigRequest): SourceConfig {
  const { tags = [], readOnly, strict } = request;
  const { selection } = source;
  return {
    ...source,
    upstream: redirected(source.upstream, request),
    selection: {
      ...selection,
      ...(tags.length > 0 && { include: [...selection.include, { tags }] }),
      ...(readOnly && { readOnly }),
      ...(strict && selection.naming === 'repairing' && { naming: 'strict' }),
    },
  };
}

/** Lays the flags over what the inputs say. Throws a UsageError for flags that do not fit them. */
export function applyFlags(proxies: readonly ProxyConfig[], request: ConfigRequest): readonly ProxyConfig[] {
  const { baseUrl, headers = [], tags = [], readOnly, strict, search } = request;
  const fault = baseUrl === undefined ? undefined : urlFault(baseUrl);
  if (fault) throw new UsageError(`--base-url ${fault}`);
  const isRedirected = baseUrl !== undefined || headers.length > 0;
  // The slices of one Tyk API have one upstream between them.
  const upstreams = new Set(
    proxies.flatMap(({ api, sources }) => sources.map(({ id, at }) => api ?? `${id} ${at?.file}`)),
  );
  if (isRedirected && upstreams.size > 1) {
    throw new UsageError(
      `--base-url and --header need a single source, and there are ${upstreams.size}. Set baseUrl and headers for each in pegboard.yaml.`,
    );
  }
  if (!(isRedirected || tags.length > 0 || readOnly || strict || search)) return proxies;
  return proxies.map((proxy) => ({
    ...proxy,
    sources: proxy.sources.map((source) => flagged(source, request)),
    settings: search ? { ...proxy.settings, search } : proxy.settings,
  }));
}
