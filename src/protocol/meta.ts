import type { JsonObject } from '../model/json.ts';

export const PROTOCOL_VERSION = 'io.modelcontextprotocol/protocolVersion';
export const CLIENT_INFO = 'io.modelcontextprotocol/clientInfo';
export const CLIENT_CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
export const LOG_LEVEL = 'io.modelcontextprotocol/logLevel';
export const SERVER_INFO = 'io.modelcontextprotocol/serverInfo';
export const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';

const OF_ONE_HOP = new Set([
  PROTOCOL_VERSION,
  CLIENT_INFO,
  CLIENT_CAPABILITIES,
  LOG_LEVEL,
  SERVER_INFO,
  SUBSCRIPTION_ID,
  'progressToken',
]);

/** The part of a `_meta` that passes through the gateway, as a new object. Undefined if there is none. */
export function foreignMeta(meta: JsonObject | undefined): JsonObject | undefined {
  if (meta === undefined) return undefined;
  const keys = Object.keys(meta).filter((key) => !OF_ONE_HOP.has(key));
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, meta[key]])) : undefined;
}
