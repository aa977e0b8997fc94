import type { Definition } from '../../model/config.ts';
import { USUAL_METHODS } from '../../model/http.ts';
import { asObject, asText, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { stemOf } from '../document.ts';
import { GATEWAY, kindOf, STORED_KEY } from '../kind.ts';

/** The keys of a Path Item that hold operations, in capitals. */
const HOLDERS = new Set([...USUAL_METHODS, 'QUERY', 'ADDITIONALOPERATIONS', '$REF']);

export const operationsOf = (data: JsonObject): { path: string; method: string; operation: JsonObject }[] =>
  Object.entries(asObject(data.paths)).flatMap(([path, item]) =>
    Object.entries(asObject(item))
      .filter(([key]) => HOLDERS.has(key.toUpperCase()))
      .map(([method, operation]) => ({ path, method, operation: asObject(operation) })),
  );

export const upstreamUrlOf = (data: JsonObject): string | undefined =>
  asText(asObject(asObject(data[GATEWAY]).upstream).url)?.trim();

/** The id of the API that an adapter target names, in either of its forms. */
export function apiIdOf(data: JsonObject): string | undefined {
  const [, marked, plain] =
    /^tyk:\/\/(?:([^/]+)__mcp-server|([^/]+)\/mcp)\/?$/.exec(upstreamUrlOf(data) ?? '') ?? [];
  return marked ?? plain;
}

function isProxy(data: JsonObject, file: string): boolean {
  if (apiIdOf(data) !== undefined || file.endsWith('-mcp.json')) return true;
  const maps = Object.entries(asObject(asObject(data[GATEWAY]).middleware));
  if (maps.some(([key, map]) => /^mcp[A-Z]/.test(key) && isObject(map))) return true;
  if ('$ref' in asObject(data.paths)) return false;
  const operations = operationsOf(data);
  // An API that was saved before it had operations must not turn into an open proxy of its upstream.
  if (operations.length === 0) return !file.endsWith('-oas.json');
  return operations.some(({ operation }) => operation.operationId === 'mcpTransportPost');
}

const idIn = (...values: (Json | undefined)[]): string | undefined =>
  values
    .map((value) => (typeof value === 'number' || typeof value === 'bigint' ? String(value) : asText(value)))
    .find(Boolean);

/** What a file of the admin API's kinds defines, and under what id. */
export function classify(data: JsonObject, file: string): Pick<Definition, 'kind' | 'id'> | undefined {
  const kind = kindOf(data, file);
  if (kind === 'policy') return { kind, id: idIn(data.id, data._id) ?? stemOf(file) };
  if (kind === 'key') return { kind, id: idIn(asObject(data[STORED_KEY]).id) ?? stemOf(file) };
  if (kind !== 'definition') return undefined;
  const id = idIn(asObject(asObject(data[GATEWAY]).info).id) ?? stemOf(file);
  return { kind: isProxy(data, file) ? 'proxy' : 'api', id };
}
