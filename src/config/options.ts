import type { Json } from '../model/json.ts';
import type { CatalogSettings, Filter, Primitive } from '../model/selection.ts';
import type { Login, OAuthClient } from '../model/upstream.ts';

// The keys of pegboard.yaml as the library takes them. schema/ checks them, and schema/agreement.ts holds the two together.

type Texts = Readonly<Record<string, string>>;
type Scalars = Readonly<Record<string, string | number | boolean>>;

/** The credentials that a source sends upstream. */
export type UpstreamAuthOptions =
  | { bearer: string }
  | { basic: Login }
  | { apiKey: string | { value: string; in?: 'header' | 'query' | 'cookie'; name?: string } }
  | { schemes: Readonly<Record<string, string | Login>> }
  | { clientCredentials: OAuthClient }
  | { tokenExchange: OAuthClient };

interface CommonSourceOptions {
  include?: Filter;
  exclude?: Filter;
  /** Only tools whose hints say that they change nothing. */
  readOnly?: boolean;
  /** Overrides, as in `x-tyk-mcp-server`. */
  primitives?: readonly Primitive[];
  /** Refuse bad names instead of repairing them. */
  strict?: boolean;
  disabled?: boolean;
  /** Seconds. */
  timeout?: number;
}

interface HttpOptions {
  auth?: UpstreamAuthOptions;
  headers?: Scalars;
  /** The client's headers that may go upstream. */
  forwardHeaders?: readonly string[];
}

export interface RestSourceOptions extends CommonSourceOptions, HttpOptions {
  /** A path, a URL or the parsed document. */
  openapi: string | object;
  baseUrl?: string;
  /** Origins besides that of the base URL that get the credentials. */
  credentialOrigins?: readonly string[];
  /** Arguments that are always sent, and never shown to the caller. */
  fixed?: Readonly<Record<string, Json>>;
  outputSchemas?: boolean;
  maxResponseBytes?: number;
  maxSchemaBytes?: number;
}

export interface StdioSourceOptions extends CommonSourceOptions {
  command: string;
  args?: readonly (string | number | boolean)[];
  env?: Scalars;
  envFile?: string;
  cwd?: string;
  type?: 'stdio';
  transport?: 'stdio';
}

type RemoteTransport = 'http' | 'sse' | 'streamable_http' | 'streamable-http' | 'streamableHttp';

export interface RemoteSourceOptions extends CommonSourceOptions, HttpOptions {
  url: string;
  type?: RemoteTransport;
  transport?: RemoteTransport;
  sessions?: 'per-client' | 'shared';
  /** Seconds. */
  sse_read_timeout?: number;
}

export type SourceOptions = RestSourceOptions | StdioSourceOptions | RemoteSourceOptions;

export interface JwtOptions {
  issuer: string | readonly string[];
  audience: string | readonly string[];
  jwksUrl?: string;
  policyClaim?: string;
  defaultPolicies?: readonly string[];
  /** Policy ids by scope. */
  scopePolicies?: Texts;
  /** The claim that tells callers apart, in place of `sub`. */
  identityClaim?: string;
  /** In place of `scope` and `scp`. */
  scopeClaims?: readonly string[];
  /** Every request needs all of these. */
  scopes?: readonly string[];
}

/** Who may call. */
export type AuthOptions = 'none' | 'keys' | { keys?: boolean | { header?: string }; jwt?: JwtOptions };

export interface ProxyOptions extends Partial<CatalogSettings> {
  sources: readonly string[];
  auth?: AuthOptions;
  /** The scopes that a token needs, by tool. */
  scopes?: Readonly<Record<string, readonly string[]>>;
}

export interface KeyOptions {
  id: string;
  /** As `pegboard key` prints it. */
  hash: string;
  policies?: readonly string[];
  /** An ISO 8601 date, or the time since 1970 in seconds or milliseconds. */
  expires?: string | number;
}

interface NameRuleOptions {
  allowed?: readonly string[];
  blocked?: readonly string[];
}

interface Allowance {
  rateLimit?: { rate: number; per: number };
  quota?: { max: number; per: number };
}

export interface GrantOptions extends Allowance {
  tools?: NameRuleOptions;
  resources?: NameRuleOptions;
  prompts?: NameRuleOptions;
  methods?: NameRuleOptions;
  limits?: Readonly<Record<string, { rate: number; per: number }>>;
}

export interface PolicyOptions extends Allowance {
  proxies: Readonly<Record<string, GrantOptions>>;
}

export interface ServerOptions {
  host?: string;
  port?: number;
  publicUrl?: string;
  allowedOrigins?: readonly string[];
  allowedHosts?: readonly string[];
  /** Paths of PEM files. */
  tls?: { cert: string; key: string };
}

export interface GatewayOptions extends Partial<CatalogSettings> {
  /** Their order decides who keeps a contested name. */
  sources?: Readonly<Record<string, SourceOptions>>;
  /** As in a client's configuration, where other programs' keys are passed over. They come after `sources`. */
  mcpServers?: Readonly<Record<string, object>>;
  /** Left out, there is one proxy, `default`, of all sources. */
  proxies?: Readonly<Record<string, ProxyOptions>>;
  auth?: AuthOptions;
  keys?: readonly KeyOptions[];
  policies?: Readonly<Record<string, PolicyOptions>>;
  admin?: { secret?: string };
  redis?: string;
  server?: ServerOptions;
  /** The path of the lock. Without it, names hold for as long as the process. */
  lock?: string;
}
