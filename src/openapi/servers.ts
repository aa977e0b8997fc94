import { asList, asObject, asText, type Json, type JsonObject } from '../model/json.ts';
import type { Operation } from './model.ts';
import { PLACEHOLDER } from './parameters.ts';
import { ownValue } from './refs.ts';

function firstServer(servers: Json | undefined): string | undefined {
  const { url, variables } = asObject(asList(servers)[0]);
  return asText(url)?.replaceAll(PLACEHOLDER, (placeholder, name: string) => {
    const variable = asObject(ownValue(variables, name));
    const value = variable.default ?? asList(variable.enum)[0];
    return typeof value === 'string' || typeof value === 'number' ? String(value) : placeholder;
  });
}

function swaggerServer(document: JsonObject, written: Json | undefined): string {
  const host = asText(document.host);
  const basePath = (asText(document.basePath) ?? '').replace(/^\/*/, '/');
  const schemes = asList(written);
  const scheme = ['https', 'http'].find((one) => schemes.includes(one));
  return host ? `${scheme ? `${scheme}:` : ''}//${host.replace(/\/$/, '')}${basePath}` : basePath;
}

/** The server of an operation, or else of the document, as written. It may be relative. */
export function serverOf(document: JsonObject, operation?: Operation): string {
  if ('swagger' in document) return swaggerServer(document, operation?.raw.schemes ?? document.schemes);
  return (
    firstServer(operation?.raw.servers) ??
    firstServer(operation?.item.servers) ??
    firstServer(document.servers) ??
    '/'
  );
}

/** A server as an HTTP URL, resolved against the URL that its document came from, if any. */
export function resolveServer(server: string, documentUrl: string | undefined): URL | undefined {
  const base = documentUrl ?? (server.startsWith('//') ? 'https://host' : undefined);
  const url = server.includes('{') ? null : URL.parse(server, base);
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}
