import { basename } from 'node:path';
import type { Diagnostic } from '../model/diagnostic.ts';
import { asList, asObject, asText, isList, isObject, type Json, type JsonObject } from '../model/json.ts';
import { didYouMean } from '../model/nearest.ts';
import { error } from './outcome.ts';

export const GATEWAY = 'x-tyk-api-gateway';
export const MCP_SERVER = 'x-tyk-mcp-server';
export const STORED_KEY = 'x-pegboard-key';
export const PROJECT_NAMES = ['pegboard.yaml', 'pegboard.yml', 'pegboard.json'];
/** The keys under which clients give the address of a remote server. */
export const URL_KEYS = ['url', 'serverUrl', 'httpUrl'];

export type Kind = 'definition' | 'policy' | 'key' | 'project' | 'document' | 'clients';

export const isProjectName = (path: string): boolean => PROJECT_NAMES.includes(basename(path).toLowerCase());

const isServerEntry = (value: Json | undefined): boolean =>
  isObject(value) && ['command', ...URL_KEYS].some((key) => typeof value[key] === 'string');

/** Where a client configuration keeps its servers. */
export function serversPath(data: JsonObject): string[] | undefined {
  if (isObject(data.mcpServers)) return ['mcpServers'];
  if (isObject(data.servers)) return ['servers'];
  if (isObject(asObject(data.mcp).servers)) return ['mcp', 'servers'];
  const entries = Object.values(data);
  return entries.length > 0 && entries.every(isServerEntry) ? [] : undefined;
}

export const isDocument = (data: JsonObject): boolean =>
  ['string', 'number'].includes(typeof (data.openapi ?? data.swagger));

export function kindOf(data: Json | undefined, path: string): Kind | undefined {
  if (!isObject(data)) return undefined;
  if (GATEWAY in data) return 'definition';
  if ('access_rights' in data) return 'policy';
  if (STORED_KEY in data) return 'key';
  if (isProjectName(path)) return 'project';
  if (isDocument(data)) return 'document';
  if ('asyncapi' in data) return undefined;
  if (isObject(data.sources)) return 'project';
  return serversPath(data) && 'clients';
}

const CONVERT = 'Convert it to OpenAPI first.';

const LOOKALIKES: [matches: (data: JsonObject) => unknown, what: string, hint?: string][] = [
  [(data) => isList(data.item) || asObject(data.collection).item, 'a Postman collection', CONVERT],
  [(data) => data._type === 'export', 'an Insomnia export', CONVERT],
  [(data) => asObject(data.log).entries, 'a HAR recording of traffic', CONVERT],
  [(data) => data.asyncapi, 'an AsyncAPI document', 'Pegboard serves HTTP APIs, not message channels.'],
  [(data) => data.swaggerVersion, 'a Swagger 1.2 document', 'Convert it to Swagger 2.0 or OpenAPI 3.'],
  [(data) => data.discoveryVersion, 'a Google API Discovery document', CONVERT],
  [(data) => data.__schema ?? asObject(data.data).__schema, 'a GraphQL schema'],
  [
    (data) => data.api_definition ?? asObject(data.proxy).listen_path,
    'a Tyk Classic API definition',
    'Convert it to a Tyk OAS definition.',
  ],
  [
    (data) => Object.values(data).some((value) => asObject(value).access_rights),
    'a list of Tyk policies',
    'Save each policy as a file of its own, with its `id`.',
  ],
  [(data) => MCP_SERVER in data, `an ${MCP_SERVER} extension without its proxy`, `Put it beside ${GATEWAY}.`],
  [(data) => data.apiVersion && data.kind, 'a Kubernetes resource'],
  [(data) => data.paths, 'an API document without its version', 'Add `openapi: 3.0.3` or `swagger: "2.0"`.'],
  [(data) => isServerEntry(data), 'one MCP server without a name', 'Put it under `mcpServers`, with a name.'],
  [
    (data) => data.dependencies ?? data.devDependencies ?? data.scripts ?? (data.name && data.version),
    'a package.json',
  ],
  [(data) => asText(data.$schema)?.includes('json-schema.org') || data.properties, 'a JSON Schema'],
];

const INPUTS =
  'An input is an OpenAPI or Swagger document, an MCP client configuration, a Tyk definition or policy, or a pegboard.yaml.';
const TELLING_KEYS = ['openapi', 'swagger', 'mcpServers', 'sources', 'access_rights', GATEWAY];

/** Says what a file is instead of what was wanted. */
export function notAnInput(data: Json | undefined, file: string, wanted = INPUTS): Diagnostic {
  const say = (message: string, hint = wanted): Diagnostic => error('unknown-input', message, { file }, hint);
  if (!isObject(data)) {
    if (isList(data)) return say(`this is a list of ${asList(data).length} values, not a map of keys`);
    return say(
      data === null || data === undefined ? 'the file is empty' : 'this is plain text, not JSON or YAML',
    );
  }
  const keys = Object.keys(data);
  if (keys.length === 0) return say('the file is empty');
  const [, what, hint] = LOOKALIKES.find(([matches]) => matches(data)) ?? [];
  if (what) return say(`this looks like ${what}`, hint);
  const misspelt = keys
    .filter((key) => !TELLING_KEYS.includes(key))
    .map((key) => didYouMean(key, TELLING_KEYS));
  return say('this is not a kind of file that Pegboard reads here', wanted + (misspelt.find(Boolean) ?? ''));
}
