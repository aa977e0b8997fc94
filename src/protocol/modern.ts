import { asObject, isObject, type Json, type JsonObject } from '../model/json.ts';
import { quote } from '../model/quote.ts';
import {
  HEADER_MISMATCH,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  RESOURCE_NOT_FOUND,
  RpcError,
  UNSUPPORTED_VERSION,
} from '../model/rpc-error.ts';
import { type Claims, type Codec, IMPLEMENTATION, LOG_LEVELS, MODERN_VERSION, VERSIONS } from './codec.ts';
import {
  CLIENT_CAPABILITIES,
  CLIENT_INFO,
  foreignMeta,
  LOG_LEVEL,
  PROTOCOL_VERSION,
  SERVER_INFO,
} from './meta.ts';

const URL_ELICITATION_REQUIRED = -32042;

const CACHEABLE = new Set([
  'server/discover',
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
  'resources/read',
]);

const STATUSES = new Map([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [MISSING_CAPABILITY, 400],
  [UNSUPPORTED_VERSION, 400],
]);

/** Codes that this era forbids, with what it has in their place. */
const RETIRED_CODES = new Map([
  [RESOURCE_NOT_FOUND, INVALID_PARAMS],
  [URL_ELICITATION_REQUIRED, INTERNAL_ERROR],
]);

const OWN_META = { [SERVER_INFO]: IMPLEMENTATION };

/** Whether only a modern server sends this code, which settles an upstream's era. */
export const isModernError = (code: number): boolean =>
  code === HEADER_MISMATCH || code === MISSING_CAPABILITY || code === UNSUPPORTED_VERSION;

/** The version that a request names in its `_meta`. Any value at all makes the request modern. */
export const claimedVersion = (params: JsonObject | undefined): Json | undefined =>
  isObject(params?._meta) ? params._meta[PROTOCOL_VERSION] : undefined;

export const unsupportedVersion = (requested: string): RpcError =>
  new RpcError(UNSUPPORTED_VERSION, `Unsupported protocol version ${quote(requested)}.`, {
    supported: VERSIONS,
    requested,
  });

const badClaim = (key: string, expected: string): RpcError =>
  new RpcError(INVALID_PARAMS, `params._meta["${key}"] must be ${expected}.`);

/** What a modern request says of its client. Throws an RpcError for a malformed claim. */
export function readClaims(params: JsonObject | undefined): Claims {
  const meta = asObject(params?._meta);
  const { [PROTOCOL_VERSION]: version, [CLIENT_CAPABILITIES]: capabilities, [LOG_LEVEL]: logLevel } = meta;
  if (typeof version !== 'string') throw badClaim(PROTOCOL_VERSION, `a version such as "${MODERN_VERSION}"`);
  if (version !== MODERN_VERSION) throw unsupportedVersion(version);
  if (!isObject(capabilities)) throw badClaim(CLIENT_CAPABILITIES, 'an object');
  if (logLevel !== undefined && (typeof logLevel !== 'string' || !LOG_LEVELS.includes(logLevel))) {
    throw badClaim(LOG_LEVEL, `one of ${LOG_LEVELS.join(', ')}`);
  }
  return { capabilities, logLevel };
}

function sign(result: JsonObject): JsonObject {
  const written: JsonObject = { resultType: undefined, ...result };
  written.resultType ??= 'complete';
  written._meta = isObject(result._meta) ? { ...result._meta, ...OWN_META } : OWN_META;
  return written;
}

/** Revision 2026-07-28. */
export const MODERN: Codec = {
  era: 'modern',

  writeTools: (tools) => tools,
  writeToolResult: sign,

  writeResult(method, result, isPrivate) {
    const written = sign(result);
    if (written.resultType === 'complete' && CACHEABLE.has(method)) {
      const { ttlMs, cacheScope = 'public' } = result;
      written.ttlMs = Number.isInteger(ttlMs) && Number(ttlMs) > 0 ? ttlMs : 0;
      written.cacheScope = isPrivate || cacheScope !== 'public' ? 'private' : 'public';
    }
    return written;
  },

  writeError: ({ code, message, data }) => ({
    code: RETIRED_CODES.get(code) ?? code,
    message,
    data,
    status: STATUSES.get(code) ?? 200,
  }),

  writeParams(params, { capabilities = {}, logLevel }) {
    const _meta = {
      [PROTOCOL_VERSION]: MODERN_VERSION,
      [CLIENT_INFO]: IMPLEMENTATION,
      [CLIENT_CAPABILITIES]: capabilities,
      [LOG_LEVEL]: logLevel,
      ...asObject(params._meta),
    };
    return { ...params, _meta };
  },

  readResult(result) {
    // Deleting a key would slow every later use of the object, and undefined is never written.
    if (result.resultType === 'complete') result.resultType = undefined;
    if (isObject(result._meta)) result._meta = foreignMeta(result._meta);
    return result;
  },
};
