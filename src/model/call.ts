import type { JsonObject } from './json.ts';

/** Header names are in lower case. */
export type IncomingHeaders = Readonly<Record<string, string | string[] | undefined>>;

export type TraceContext = { traceparent: string; tracestate?: string };

/** A tool, prompt or resource, as access rules see it. One object stands for it as long as its snapshot lives. */
export interface Subject {
  readonly kind: 'tools' | 'prompts' | 'resources';
  /** The name or URI that clients use. */
  readonly name: string;
  /** What it would be called without the prefix or hash of a collision. */
  readonly plainName: string;
  /** What a collision would put in front of it, such as `notes__`. */
  readonly prefix?: string;
}

/** What a caller may use. Callers under the same rules share one object, so lists are cached by it. */
export interface Rights {
  allows(subject: Subject): boolean;
  allowsMethod(method: string): boolean;
}

export interface Caller {
  /** Tells callers apart in logs, sessions and limits. Never a secret. */
  readonly id: string;
  /** The JWT that opened the proxy, for token exchange alone. */
  readonly token?: string;
  readonly rights: Rights;
  /**
   * Checks the method, scopes, size, rate limits and quota of one request, and counts it.
   * Throws or rejects with a Refusal. Returns no promise unless it has to wait.
   */
  admit(method: string, subjects: readonly Subject[], bytes: number): Promise<void> | undefined;
}

/** A caller under no rule, such as the gateway itself. */
export const OWNER: Caller = {
  id: 'owner',
  rights: { allows: () => true, allowsMethod: () => true },
  admit: () => undefined,
};

/** A 2025-era client's session, to which a source may tie an upstream session. */
export interface ClientSession {
  onEnd(listener: () => void): void;
}

/** One request on its way through the gateway. Only `caller` is needed, so any door can make one. */
export interface Call {
  readonly caller: Caller;
  readonly era?: 'modern' | 'legacy';
  readonly session?: ClientSession;
  /** The client's capabilities. */
  readonly capabilities?: JsonObject;
  /** The request's `_meta` as it came, with its progress token. */
  readonly meta?: JsonObject;
  /** The lowest level of log message that the client asked for. */
  readonly logLevel?: string;
  /** The client's HTTP headers, without the credential that opened the proxy. */
  readonly headers?: IncomingHeaders;
  /** The size of the request. */
  readonly bytes?: number;
  /** `inputResponses` and `requestState`, when this is the retry after an `input_required` result. */
  retry?: JsonObject;
  /** The W3C trace context that came with it, and the one for the upstream. */
  readonly parentTrace?: TraceContext;
  trace?: TraceContext;
  /** Seconds. Replaces the source's own deadline. */
  timeout?: number;
  /** Set by the source for the call log: the size of the upstream's reply. */
  replyBytes?: number;
  /** Set by the gateway: what the call was let in for. Its own retry after a question is not counted again. */
  subjects?: readonly Subject[];
  isCancelled?: boolean;
  /** Set by whoever waits on an upstream. An AbortSignal per call would cost a quarter of the call. */
  onCancel?: () => void;
  /** Sends progress or a log message to the client that made this call. */
  notify?(method: string, params: JsonObject): void;
  /** Puts a question to a legacy client. Absent where the client cannot be asked. */
  ask?(method: string, params: JsonObject): Promise<JsonObject>;
}

export function cancel(call: Call): void {
  call.isCancelled = true;
  call.onCancel?.();
}
