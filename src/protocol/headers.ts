import { isUtf8 } from 'node:buffer';
import type { IncomingHeaders } from '../model/call.ts';
import { asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import { HEADER_MISMATCH, RpcError } from '../model/rpc-error.ts';
import { MODERN_VERSION } from './codec.ts';
import { headerParameters } from './header-parameters.ts';

// Over HTTP, a modern request repeats parts of its body in headers, for load balancers to route by.

export const VERSION_HEADER = 'mcp-protocol-version';
export const SESSION_HEADER = 'mcp-session-id';

type Mirrored = string | number | bigint | boolean;

const PLAIN = /^(?![ \t])[\t\x20-\x7e]*(?<![ \t])$/;
const ENCODED = /^=\?base64\?(.*)\?=$/;
const DECIMAL = /^-?\d+(?:\.\d+)?$/;

const encode = (text: string): string =>
  PLAIN.test(text) && !ENCODED.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;

/** Undefined for a value that is not well formed. */
function decode(header: string): string | undefined {
  const base64 = ENCODED.exec(header)?.[1];
  if (base64 === undefined) return PLAIN.test(header) ? header : undefined;
  // Node's decoder skips what it does not understand, so only a round trip shows that nothing was wrong.
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 && isUtf8(bytes) ? bytes.toString() : undefined;
}

function nameOf(method: string, params: JsonObject | undefined): string | undefined {
  if (method === 'tools/call' || method === 'prompts/get') return asText(params?.name);
  return method === 'resources/read' ? asText(params?.uri) : undefined;
}

function valueAt(args: Json | undefined, path: readonly string[]): Mirrored | undefined {
  let value = args;
  for (const key of path) value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return typeof value === 'object' ? undefined : value;
}

/** As a client: the headers of a modern request. `inputSchema` is that of the tool being called. */
export function mirrorHeaders(
  method: string,
  params?: JsonObject,
  inputSchema?: JsonObject,
): Record<string, string> {
  const headers: Record<string, string> = { [VERSION_HEADER]: MODERN_VERSION, 'mcp-method': method };
  const name = nameOf(method, params);
  if (name !== undefined) headers['mcp-name'] = encode(name);
  for (const { header, path } of inputSchema ? headerParameters(inputSchema).parameters : []) {
    const value = valueAt(params?.arguments, path);
    if (value !== undefined) headers[header] = encode(String(value));
  }
  return headers;
}

function mismatch(headers: IncomingHeaders, name: string): RpcError {
  const fault = headers[name] === undefined ? 'is missing' : 'does not agree with the body';
  return new RpcError(HEADER_MISMATCH, `Header mismatch: the ${name} header ${fault}.`);
}

function agrees(header: IncomingHeaders[string], value: Mirrored | undefined): boolean {
  if (typeof header !== 'string' || value === undefined) return header === value;
  const text = decode(header);
  if (text === String(value)) return true;
  return typeof value === 'number' && text !== undefined && DECIMAL.test(text) && Number(text) === value;
}

/** As a server: throws an RpcError unless the version header names the version that the body claims. */
export function verifyVersionHeader(headers: IncomingHeaders, claimed: Json | undefined): void {
  if (typeof claimed === 'string' && headers[VERSION_HEADER] !== claimed)
    throw mismatch(headers, VERSION_HEADER);
}

/** As a server: throws an RpcError unless `Mcp-Method` and `Mcp-Name` agree with the body. */
export function verifyRoutingHeaders(headers: IncomingHeaders, method: string, params?: JsonObject): void {
  if (headers['mcp-method'] !== method) throw mismatch(headers, 'mcp-method');
  const name = nameOf(method, params);
  if (name !== undefined && !agrees(headers['mcp-name'], name)) throw mismatch(headers, 'mcp-name');
}

/** As a server: throws an RpcError unless every `Mcp-Param-*` that the tool declares agrees with its argument. */
export function verifyParameterHeaders(
  headers: IncomingHeaders,
  args: JsonObject,
  inputSchema: JsonObject,
): void {
  for (const { header, path } of headerParameters(inputSchema).parameters) {
    if (!agrees(headers[header], valueAt(args, path))) throw mismatch(headers, header);
  }
}
