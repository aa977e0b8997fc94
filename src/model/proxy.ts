import type { Call, Caller, IncomingHeaders, Subject } from './call.ts';
import type { JsonObject } from './json.ts';
import type { Tool, ToolResult } from './tool.ts';

/** Each is also the key of its list in an MCP result. */
export type ListKind = 'tools' | 'prompts' | 'resources' | 'resourceTemplates';

/** `access`: keys or policies have changed, so open streams must be let in again. `closed`: the proxy is gone. */
export type ProxyEvent = 'tools' | 'prompts' | 'resources' | 'access' | 'closed';

/** Who may come in to one proxy. */
export interface Door {
  /** Whether callers need credentials. */
  readonly isGuarded: boolean;
  /** Whoever runs the process, on stdio, the command line, the library or the admin API. The proxy's own rules still hold. */
  readonly owner: Caller;
  /** The headers in which a credential may come, which never go upstream. */
  readonly credentialHeaders: readonly string[];
  /** `endpoint` is the proxy's public URL. Throws or rejects with a Refusal. Returns no promise unless it has to wait. */
  authenticate(headers: IncomingHeaders, endpoint: string): Caller | Promise<Caller>;
  /** The shortest deadline, in seconds, that the proxy's guards set for a subject. */
  timeoutOf(subject: Subject): number | undefined;
  /** The protected resource metadata of RFC 9728, for a proxy that takes JWTs. */
  metadata(endpoint: string): JsonObject | undefined;
}

/** An endpoint that serves one catalog under one access rule. The object lives on through reloads. */
export interface Proxy {
  readonly id: string;
  readonly path: string;
  readonly door: Door;
  readonly allowedOrigins: readonly string[];
  /** Whether some upstream said that its lists must not be cached across callers. */
  readonly isPrivate: boolean;
  /** What to advertise, once the sources have had their time to start. */
  describe(): Promise<{ capabilities: JsonObject; instructions?: string }>;
  /** The same array until it changes, so that it is serialised once. Rejects while every source is down. */
  list(kind: ListKind, caller: Caller): Promise<readonly JsonObject[]>;
  /** The same object until it changes. Undefined for a tool that is unknown or forbidden. */
  findTool(name: string, caller: Caller): Tool | undefined;
  /** Admits and runs a call. Rejects with an RpcError for an unknown tool, or with a Refusal. */
  callTool(name: string, args: JsonObject, call: Call): Promise<ToolResult>;
  /** Admits and answers `prompts/get`, `resources/read` or `completion/complete`. */
  request(method: string, params: JsonObject, call: Call): Promise<JsonObject>;
  /** Passes on a resource's updates until the returned function is called. Rejects for an unknown resource. */
  subscribe(uri: string, caller: Caller, listener: (params: JsonObject) => void): Promise<() => void>;
  watch(listener: (event: ProxyEvent) => void): () => void;
}

/** What is known of a finished tool call. It holds no arguments and no result. */
export interface CallRecord {
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly proxy: string;
  readonly caller: string;
  /** Absent for a name that is not in the catalog, which is the caller's text. */
  readonly tool?: string;
  readonly source?: string;
  readonly outcome: 'ok' | 'error' | 'unknown' | 'refused' | 'cancelled';
  readonly upstreamStatus?: number;
  readonly durationMs: number;
  readonly requestBytes?: number;
  readonly replyBytes?: number;
}
