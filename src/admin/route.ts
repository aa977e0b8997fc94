import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Log } from '../io/log.ts';
import type { Gateway } from '../model/gateway.ts';
import type { JsonObject } from '../model/json.ts';
import { Refusal } from '../model/rpc-error.ts';
import type { RecentCalls } from './shapes.ts';

export interface Admin {
  gateway: Gateway;
  log: Log;
  secret(): string | undefined;
  metrics: { contentType: string; text(): string };
  recentCalls(after: number): RecentCalls;
}

/** One authenticated request. */
export interface Context extends Admin {
  request: IncomingMessage;
  response: ServerResponse;
  /** The decoded `{id}` and `{name}` of the path, or empty. */
  id: string;
  name: string;
  query: URLSearchParams;
  /** The parsed body of a route that declares one. */
  body: JsonObject;
}

export const PARAMETERS = {
  expand: ['query', 'boolean', 'Give the expanded shape of x-tyk-mcp-server.'],
  dryRun: ['query', 'boolean', 'Check the change and show its outcome, but do not make it.'],
  source: ['query', 'string', 'The id of the API whose adapter target becomes upstream.url.'],
  apiID: ['query', 'string', 'The id to give the API.'],
  upstreamURL: ['query', 'string', 'The base URL of the API, instead of the one in the document.'],
  exposed: ['query', 'boolean', 'Only the tools that callers can use.'],
  after: ['query', 'integer', 'Leave out this many calls from the start: the count of the last answer.'],
  'If-Match': [
    'header',
    'string',
    'The ETag that was read. The change is refused if it is no longer current.',
  ],
} as const;

/** Both the router and the OpenAPI document are made from these, so they cannot drift apart. */
export interface Route {
  operationId: string;
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  summary: string;
  parameters?: readonly (keyof typeof PARAMETERS)[];
  /** The body's JSON Schema. */
  body?: JsonObject;
  /** Gives the JSON of a 200. */
  run(context: Context): unknown;
}

/** Throws where an expression is needed. */
export function refuse(status: number, message: string): never {
  throw new Refusal(status, message);
}

/** Anything but a clear yes or no is refused, so that a misspelt `dryRun` value cannot save. */
export function flag({ query }: Context, name: 'expand' | 'dryRun' | 'exposed'): boolean {
  const value = query.get(name)?.toLowerCase() ?? 'false';
  if (value === 'true' || value === '1') return true;
  return value === 'false' || value === '0' ? false : refuse(400, `${name} must be true or false.`);
}
