import { VERSION } from '../io/version.ts';
import type { JsonObject } from '../model/json.ts';
import type { RpcError } from '../model/rpc-error.ts';
import type { Tool, ToolResult } from '../model/tool.ts';
import type { ErrorObject } from './message.ts';

export const MODERN_VERSION = '2026-07-28';
export const LATEST_LEGACY_VERSION = '2025-11-25';
/** The only revision that has batches. */
export const BATCH_VERSION = '2025-03-26';
export const LEGACY_VERSIONS: readonly string[] = [
  LATEST_LEGACY_VERSION,
  '2025-06-18',
  BATCH_VERSION,
  '2024-11-05',
];
export const VERSIONS: readonly string[] = [MODERN_VERSION, ...LEGACY_VERSIONS];

/** Pegboard's `serverInfo` and `clientInfo`. */
export const IMPLEMENTATION = { name: 'pegboard', version: VERSION };

/** From the least severe to the most. */
export const LOG_LEVELS: readonly string[] = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
];

/** What a client says of itself: with every request in the modern era, and once for its session in the legacy era. */
export interface Claims {
  readonly capabilities?: JsonObject;
  readonly logLevel?: string;
}

/**
 * Translates between one era's messages and the neutral form inside the gateway. A neutral result has a `resultType`
 * only when it is not complete, no `serverInfo`, any JSON as `structuredContent`, and the cache hints that its upstream gave.
 */
export interface Codec {
  readonly era: 'modern' | 'legacy';

  /** As a server: a list of tools as this era's clients take it. The same array gives the same array. */
  writeTools(tools: readonly JsonObject[]): readonly JsonObject[];
  /** As a server: the result of `tools/call`. The tool is looked up only when its schema matters. */
  writeToolResult(result: ToolResult, findTool: () => Tool | undefined): JsonObject;
  /** As a server: any other result. `isPrivate` keeps it out of shared caches. */
  writeResult(method: string, result: JsonObject, isPrivate: boolean): JsonObject;
  /** As a server: the error to send, and its HTTP status. */
  writeError(error: RpcError): ErrorObject & { status: number };

  /** As a client: a request's params. Their `_meta`, if any, holds nothing of another hop (see `foreignMeta`). */
  writeParams(params: JsonObject, claims: Claims): JsonObject;
  /** As a client: a result in the neutral form. It may change the object that it is given. */
  readResult(result: JsonObject): JsonObject;
}
