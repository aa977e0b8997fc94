import { randomBytes } from 'node:crypto';
import { GATEWAY, MCP_SERVER } from '../../config/kind.ts';
import { objections } from '../../gateway/objections.ts';
import type { Config } from '../../model/config.ts';
import { LoadError } from '../../model/diagnostic.ts';
import type { Report } from '../../model/gateway.ts';
import type { JsonObject } from '../../model/json.ts';
import { quote } from '../../model/quote.ts';
import { prepare, type DocumentKind } from '../changes.ts';
import {
  definitionsOf,
  etagOf,
  find,
  findToChange,
  type Kind,
  lookUp,
  nameForNew,
  readOnlyIds,
  usersOf,
} from '../definitions.ts';
import { asApi, idIn, sourceApi, summarize, withTarget } from '../documents.ts';
import { flag, refuse, type Context, type Route } from '../route.ts';
import { maskSecrets } from '../secrets.ts';
import { viewPolicy } from './keys.ts';

const READ_ONLY = 'x-pegboard-read-only';

/** What pegboard.yaml defines has no Tyk document, so an outline stands for it. */
function outlineOf(config: Config, kind: DocumentKind, id: string): JsonObject {
  const policy = kind === 'policy' && config.policies.find((each) => each.id === id);
  if (policy) return { ...(viewPolicy(policy) as object), [READ_ONLY]: true };
  const listenPath = { value: config.proxies.find((each) => each.id === id)?.path.replace(/mcp$/, '') };
  return {
    [GATEWAY]: { info: { id, name: id, state: { active: true } }, server: { listenPath } },
    [READ_ONLY]: true,
  };
}

function show(
  { config, snapshots }: Report,
  kind: DocumentKind,
  id: string,
  isExpanded: boolean,
): JsonObject {
  const isReadOnly = readOnlyIds(config, kind).includes(id);
  const data = isReadOnly ? outlineOf(config, kind, id) : maskSecrets(find(config, kind, id).data);
  // The extension is an error on a remote proxy, whose answer could then not be saved back.
  const snapshot = kind === 'proxy' && isExpanded ? snapshots.get(id) : undefined;
  return snapshot && (isReadOnly || snapshot.config.api)
    ? { ...data, [MCP_SERVER]: { primitives: snapshot.expand() } }
    : data;
}

function list(context: Context, kind: DocumentKind): JsonObject[] {
  const { report } = context.gateway;
  const ids = [
    ...readOnlyIds(report.config, kind),
    ...definitionsOf(report.config, kind).map(({ id }) => id),
  ];
  return ids.map((id) => show(report, kind, id, flag(context, 'expand')));
}

function tag({ response }: Context, config: Config, kind: DocumentKind, id: string): void {
  const stored = lookUp(config, kind, id);
  if (stored) response.setHeader('etag', etagOf(stored.data));
}

function read(context: Context, kind: DocumentKind): JsonObject {
  const { report } = context.gateway;
  tag(context, report.config, kind, context.id);
  return show(report, kind, context.id, flag(context, 'expand'));
}

function bodyOf(
  { body, query }: Context,
  config: Config,
  kind: DocumentKind,
  stored?: JsonObject,
): JsonObject {
  // A bare document only refreshes a stored API. Its secrets are masked, so that they follow it to no new origin.
  const kept = kind === 'api' && stored && !(GATEWAY in body) && { [GATEWAY]: maskSecrets(stored)[GATEWAY] };
  if (kind === 'api') return asApi({ ...body, ...kept }, query.get('upstreamURL'));
  const source = query.get('source');
  return kind === 'proxy' && source !== null ? withTarget(body, sourceApi(config, source)) : body;
}

function refuseInUse(config: Config, kind: Kind, id: string): void {
  const named = (users: readonly { id: string }[]) =>
    users
      .slice(0, 20)
      .map((user) => quote(user.id))
      .join(' and ');
  const proxies = kind === 'api' && named(usersOf(config, id));
  if (proxies) refuse(400, `The API ${quote(id)} is in use. First delete the proxy ${proxies}.`);
  const keys = kind === 'policy' && named(config.keys.filter(({ policies }) => policies.includes(id)));
  if (keys) refuse(400, `The policy ${quote(id)} is in use. First change or delete the key ${keys}.`);
}

/** Makes a change, or with `dryRun` shows what it would give. */
async function write(
  context: Context,
  kind: DocumentKind,
  action: 'added' | 'modified' | 'deleted',
): Promise<object> {
  const { gateway, body, query } = context;
  if (query.has('base_api_id'))
    refuse(400, 'base_api_id is not supported. Save each version under an id of its own.');
  const id = context.id || query.get('apiID') || (idIn(kind, body) ?? randomBytes(16).toString('hex'));

  function decide(config: Config) {
    if (action === 'added')
      return prepare(config, { kind, id, name: nameForNew(config, kind, id) }, bodyOf(context, config, kind))
        .file;
    const { name, data: stored } = findToChange(config, kind, context);
    if (action === 'modified')
      return prepare(config, { kind, id, name, stored }, bodyOf(context, config, kind, stored)).file;
    refuseInUse(config, kind, id);
    return { name, text: undefined };
  }

  if (!flag(context, 'dryRun')) {
    tag(context, (await gateway.save(decide)).config, kind, id);
    return { key: id, status: 'ok', action };
  }
  const before = gateway.report;
  const { name, text } = decide(before.config);
  const after = await gateway.preview(new Map([[name, text]]));
  const errors = objections(before, after, [name]);
  if (errors.length > 0) throw new LoadError(errors);
  return show(action === 'deleted' ? before : after, kind, id, flag(context, 'expand'));
}

interface Collection {
  kind: DocumentKind;
  path: string;
  /** For operationIds: one, and many. */
  names: [string, string];
  description: string;
  reading?: Route['parameters'];
  writing?: Route['parameters'];
}

function routesOf({
  kind,
  path,
  names: [one, many],
  description,
  reading = [],
  writing = [],
}: Collection): Route[] {
  const body = { type: 'object', description };
  const item = `${path}/{id}`;
  const parameters = ['dryRun', ...reading, ...writing] as const;
  return [
    {
      operationId: `list${many}`,
      method: 'GET',
      path,
      summary: `List every ${kind}.`,
      parameters: reading,
      run: (context) => list(context, kind),
    },
    {
      operationId: `add${one}`,
      method: 'POST',
      path,
      summary: `Create one ${kind}.`,
      parameters,
      body,
      run: (context) => write(context, kind, 'added'),
    },
    {
      operationId: `get${one}`,
      method: 'GET',
      path: item,
      summary: `Read one ${kind}, with its ETag.`,
      parameters: reading,
      run: (context) => read(context, kind),
    },
    {
      operationId: `replace${one}`,
      method: 'PUT',
      path: item,
      summary: `Replace one ${kind} whole.`,
      parameters: [...parameters, 'If-Match'],
      body,
      run: (context) => write(context, kind, 'modified'),
    },
    {
      operationId: `delete${one}`,
      method: 'DELETE',
      path: item,
      summary: `Delete one ${kind}.`,
      parameters: ['dryRun', 'If-Match'],
      run: (context) => write(context, kind, 'deleted'),
    },
  ];
}

export const DEFINITION_ROUTES: readonly Route[] = [
  {
    operationId: 'importApi',
    method: 'POST',
    path: '/tyk/apis/oas/import',
    summary: 'Create an API from a bare document.',
    parameters: ['dryRun', 'apiID', 'upstreamURL'],
    body: { type: 'object', description: 'An OpenAPI or Swagger document.' },
    run: (context) => write(context, 'api', 'added'),
  },
  ...routesOf({
    kind: 'api',
    path: '/tyk/apis/oas',
    names: ['Api', 'Apis'],
    description: `An OpenAPI or Swagger document, with or without ${GATEWAY}.`,
    writing: ['upstreamURL'],
  }),
  ...routesOf({
    kind: 'proxy',
    path: '/tyk/mcps',
    names: ['Proxy', 'Proxies'],
    description: `A Tyk definition: ${GATEWAY}, and for a REST API's tools ${MCP_SERVER}.`,
    reading: ['expand'],
    writing: ['source'],
  }),
  ...routesOf({
    kind: 'policy',
    path: '/tyk/policies',
    names: ['Policy', 'Policies'],
    description: 'A Tyk policy, with access_rights.',
  }),
  {
    operationId: 'listApiSummaries',
    method: 'GET',
    path: '/tyk/apis',
    summary: 'The id, name and version of every API.',
    run: ({ gateway }) => definitionsOf(gateway.report.config, 'api').map(summarize),
  },
  {
    operationId: 'getApiSummary',
    method: 'GET',
    path: '/tyk/apis/{id}',
    summary: "An API's id, name and version.",
    run: ({ gateway, id }) => summarize(find(gateway.report.config, 'api', id)),
  },
];
