import { GATEWAY, isDocument, MCP_SERVER, notAnInput } from '../config/kind.ts';
import { EXPANDED_FIELDS } from '../config/schema/primitives.ts';
import { upstreamUrlOf } from '../config/tyk/classify.ts';
import type { Config, Definition } from '../model/config.ts';
import { LoadError, loadError } from '../model/diagnostic.ts';
import { asList, asObject, asText, isList, isObject, type JsonObject } from '../model/json.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import { resolveServer, serverOf } from '../openapi/servers.ts';
import { definitionsOf, lookUp } from './definitions.ts';
import { refuse } from './route.ts';
import { maskUrl } from './secrets.ts';
import type { ApiSummary } from './shapes.ts';

// Small rewrites of Tyk documents. Whether the outcome is valid is for the loader to say.

const sectionOf = (data: JsonObject, name: string): JsonObject => asObject(asObject(data[GATEWAY])[name]);

function withSection(data: JsonObject, name: string, fields: JsonObject): JsonObject {
  const { [GATEWAY]: settings = {} } = data;
  if (!isObject(settings) || !isObject(settings[name] ?? {}))
    refuse(400, `${GATEWAY} and its ${name} must be objects.`);
  return { ...data, [GATEWAY]: { ...settings, [name]: { ...sectionOf(data, name), ...fields } } };
}

export function idIn(kind: Definition['kind'], data: JsonObject): string | undefined {
  const id = (kind === 'policy' ? data.id || data._id : sectionOf(data, 'info').id) || undefined;
  return id === undefined || typeof id === 'string' ? id : refuse(400, 'The id must be text.');
}

export const withId = (kind: Definition['kind'], data: JsonObject, id: string): JsonObject =>
  kind === 'policy' ? { ...data, id } : withSection(data, 'info', { id });

/** Makes a Tyk API of a bare document, whose base URL is its first server unless one is given. */
export function asApi(data: JsonObject, baseUrl?: string | null): JsonObject {
  if (GATEWAY in data) return baseUrl ? withSection(data, 'upstream', { url: baseUrl }) : data;
  if (!isDocument(data))
    throw new LoadError([notAnInput(data, 'the document', 'Give an OpenAPI or Swagger document.')]);
  const url = baseUrl || resolveServer(serverOf(data), undefined)?.href;
  if (!url)
    throw loadError('missing-base-url', 'the document names no server that can be called', {
      hint: 'Give a base URL (upstreamURL).',
    });
  const info = { name: asText(asObject(data.info).title), state: { active: true } };
  return { ...data, [GATEWAY]: { info, upstream: { url } } };
}

/** Points a proxy at an API. The marker `/mcp` would be ambiguous for an API that has such a path. */
export const withTarget = (proxy: JsonObject, { id, data }: Pick<Definition, 'id' | 'data'>): JsonObject =>
  withSection(proxy, 'upstream', {
    url: '/mcp' in asObject(data.paths) ? `tyk://${id}__mcp-server` : `tyk://${id}/mcp`,
  });

export function sourceApi(config: Config, id: string): Definition {
  const known = definitionsOf(config, 'api').map((api) => api.id);
  return lookUp(config, 'api', id) ?? refuse(400, `There is no API ${quote(id)}.${didYouMean(id, known)}`);
}

/** Drops the read-only fields of the expanded shape. */
export function compacted(proxy: JsonObject): JsonObject {
  const extension = asObject(proxy[MCP_SERVER]);
  if (!isList(extension.primitives)) return proxy;
  const primitives = asList(extension.primitives).map((entry) =>
    isObject(entry)
      ? Object.fromEntries(Object.entries(entry).filter(([key]) => !EXPANDED_FIELDS.includes(key)))
      : entry,
  );
  return { ...proxy, [MCP_SERVER]: { ...extension, primitives } };
}

export function summarize({ id, data }: Pick<Definition, 'id' | 'data'>): ApiSummary {
  const { title, version } = asObject(data.info);
  const { name, state } = sectionOf(data, 'info');
  const url = upstreamUrlOf(data);
  return {
    api_id: id,
    name: asText(name) ?? asText(title) ?? id,
    version: typeof version === 'number' ? String(version) : asText(version),
    active: asObject(state).active !== false,
    proxy: { target_url: url && maskUrl(url) },
  };
}
