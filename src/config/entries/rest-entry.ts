import { resolve } from 'node:path';
import type * as z from 'zod';
import { isTooDeep } from '../../io/json.ts';
import { memoize } from '../../io/lazy.ts';
import type { SourceConfig } from '../../model/config.ts';
import { type Place, within } from '../../model/diagnostic.ts';
import { isHttpUrl } from '../../model/http.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { MAX_DEPTH } from '../../model/limits.ts';
import { REST_DEFAULTS, type RestUpstream } from '../../model/upstream.ts';
import { restUpstream, strayExtensions } from '../document.ts';
import type { Files, InputFile } from '../files.ts';
import { GATEWAY, isDocument, notAnInput } from '../kind.ts';
import { dotted, error, failed, type Outcome } from '../outcome.ts';
import type { restSource } from '../schema/sources.ts';
import { mapOf } from '../schema/values.ts';
import { type Api, readApi } from '../tyk/api.ts';

type Settings = z.output<typeof restSource>;

/** A Tyk API keeps its marks, address and credentials, wherever it is used. */
const readDocument = memoize((file: InputFile): Outcome<Api> => {
  const { path, confined } = file;
  const { value: data, diagnostics } = file.data();
  if (diagnostics.length > 0) return { diagnostics };
  if (!isObject(data) || !isDocument(data))
    return failed(notAnInput(data, path, '`openapi` must name an OpenAPI or Swagger document.'));
  if (GATEWAY in data) return readApi(file);
  const stray = strayExtensions(data, path);
  if (stray.length > 0) return failed(...stray);
  return {
    diagnostics,
    value: { upstream: restUpstream({ location: path, data, ...(confined && { confined }) }) },
  };
});

/** The file that a document given in place would be, from whose folder its references start. */
const standIns = new WeakMap<object, InputFile>();

function standIn(data: JsonObject, path: string): InputFile {
  const tooDeep = error('too-large', `the document holds itself, or nests deeper than ${MAX_DEPTH} levels`, {
    file: path,
  });
  if (!standIns.has(data)) {
    const parsed = isTooDeep(data) ? failed(tooDeep) : { value: data, diagnostics: [] };
    standIns.set(data, { path, confined: false, data: () => parsed });
  }
  return standIns.get(data)!;
}

function apiOf(
  openapi: Settings['openapi'],
  id: string,
  at: Place,
  folder: string,
  files: Files,
): Outcome<Api> {
  if (typeof openapi !== 'string')
    return readDocument(standIn(openapi as JsonObject, resolve(folder, encodeURIComponent(id))));
  if (!isHttpUrl(openapi)) {
    const { value, diagnostics } = readDocument(files.read(resolve(folder, openapi)));
    const hint = `It is named by ${dotted(at)}, relative to ${folder}.`;
    return {
      value,
      diagnostics: diagnostics.map((each) => (each.code === 'unreadable-file' ? { ...each, hint } : each)),
    };
  }
  if (!URL.canParse(openapi)) return failed(error('invalid-setting', `${dotted(at)} is not a valid URL`, at));
  return { diagnostics: [], value: { upstream: restUpstream({ location: openapi }) } };
}

/** Joins an entry that has `openapi` to its document. */
export function restSourceOf(
  settings: Settings,
  source: Omit<SourceConfig, 'upstream'> & { at: Place },
  folder: string,
  files: Files,
): Outcome<SourceConfig> {
  const at = within(source.at, 'openapi');
  const { value: api, diagnostics } = apiOf(settings.openapi, source.id, at, folder, files);
  if (!api) return { diagnostics };
  if (api.rateLimit) {
    const message = `${dotted(at)} is a Tyk API with an upstream.rateLimit, which only a Tyk proxy enforces`;
    return failed(error('unsupported-setting', message, at));
  }
  // A Tyk API's credentials are for its own upstream alone.
  const base = settings.baseUrl === undefined ? api.upstream : restUpstream(api.upstream.document);
  const upstream: RestUpstream = {
    ...base,
    baseUrl: settings.baseUrl ?? base.baseUrl,
    auth: settings.auth ?? base.auth,
    headers: new Map([...base.headers, ...mapOf(settings.headers)]),
    forwardHeaders: settings.forwardHeaders ?? [],
    credentialOrigins: settings.credentialOrigins ?? [],
    fixed: mapOf(settings.fixed as Record<string, Json> | undefined),
    outputSchemas: settings.outputSchemas ?? REST_DEFAULTS.outputSchemas,
    timeout: settings.timeout ?? REST_DEFAULTS.timeout,
    maxResponseBytes: settings.maxResponseBytes ?? REST_DEFAULTS.maxResponseBytes,
    maxSchemaBytes: settings.maxSchemaBytes ?? REST_DEFAULTS.maxSchemaBytes,
  };
  const selection = api.marks ? { ...source.selection, marks: api.marks } : source.selection;
  return { diagnostics, value: { ...source, upstream, selection } };
}
