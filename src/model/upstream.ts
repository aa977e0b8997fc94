import type { Json, JsonObject } from './json.ts';

export interface OAuthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scopes?: readonly string[];
  audience?: string;
  /** RFC 8707. */
  resource?: string;
  /** Where the secret goes: in the Authorization header or in the form. Found out where it is not given. */
  authMethod?: 'basic' | 'post';
}

export interface Login {
  username: string;
  password: string;
}

/** At most one key is set. */
export interface UpstreamAuth {
  bearer?: string;
  basic?: Login;
  /** Without `in` and `name`, it goes where the document's security scheme says. */
  apiKey?: { value: string; in?: 'header' | 'query' | 'cookie'; name?: string };
  /** By the names of the document's security schemes. */
  schemes?: ReadonlyMap<string, string | Login>;
  clientCredentials?: OAuthClient;
  tokenExchange?: OAuthClient;
}

export interface HttpSettings {
  auth?: UpstreamAuth;
  /** Names are in lower case, here and in `forwardHeaders`. */
  headers: ReadonlyMap<string, string>;
  forwardHeaders: readonly string[];
}

export interface ApiDocument {
  /** An absolute path, or a URL. */
  location: string;
  /** Absent where the source has yet to fetch the URL. The same object for as long as the file is unchanged. */
  data?: JsonObject;
  /** It came through the admin API, so it may refer to nothing outside itself. */
  confined?: boolean;
}

export interface RestUpstream extends HttpSettings {
  kind: 'rest';
  document: ApiDocument;
  baseUrl?: string;
  credentialOrigins: readonly string[];
  fixed: ReadonlyMap<string, Json>;
  outputSchemas: boolean;
  /** Seconds. */
  timeout: number;
  maxResponseBytes: number;
  maxSchemaBytes: number;
}

export interface StdioUpstream {
  kind: 'stdio';
  command: string;
  args: readonly string[];
  env: ReadonlyMap<string, string>;
  cwd?: string;
  /** Seconds that a call may stay silent. */
  timeout: number;
}

export interface RemoteUpstream extends HttpSettings {
  kind: 'remote';
  url: string;
  /** Found out where it is not given. */
  transport?: 'http' | 'sse';
  /** Whether each 2025-era client session gets an upstream session of its own. */
  sessions: 'per-client' | 'shared';
  /** Seconds that a call may stay silent. */
  timeout: number;
  /** Seconds that a listening stream may stay silent before it is opened again. */
  sseReadTimeout?: number;
}

export type Upstream = RestUpstream | StdioUpstream | RemoteUpstream;

export const REST_DEFAULTS = {
  outputSchemas: false,
  timeout: 30,
  maxResponseBytes: 1_048_576,
  maxSchemaBytes: 16_384,
};
export const MCP_TIMEOUT = 60;
