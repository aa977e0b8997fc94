import { canonicalJson } from '../../io/json.ts';
import { cancel, type Call } from '../../model/call.ts';
import type { Entry, Snapshot } from '../../model/gateway.ts';
import { asList, asObject, isObject, type Json } from '../../model/json.ts';
import { quote } from '../../model/quote.ts';
import { Refusal, RpcError } from '../../model/rpc-error.ts';
import { errorResult } from '../../model/tool.ts';
import { find } from '../definitions.ts';
import { preview, previewWhole } from '../preview.ts';
import { flag, refuse, type Context, type Route } from '../route.ts';
import type { Catalog, Preview, ToolDetail, Trial } from '../shapes.ts';
import { usableOf } from '../status.ts';
import { catalogOf, detailOf, overridesOf } from '../views.ts';

const MAX_DETAILS = 100;

const snapshotOf = ({ gateway, id }: Context): Snapshot =>
  gateway.snapshotOf(id) ??
  gateway.report.snapshots.get(id) ??
  refuse(404, `There is no catalog ${quote(id)}.`);

function usable(context: Context): Entry[] {
  const proxy = context.gateway.proxies.get(context.id);
  const snapshot = snapshotOf(context);
  return proxy ? usableOf(snapshot, proxy) : [];
}

const entryOf = (context: Context): Entry =>
  usable(context).find(({ name }) => name === context.name) ??
  refuse(404, `The proxy serves no tool ${quote(context.name)}.`);

function readCatalog(context: Context): Catalog {
  const snapshot = snapshotOf(context);
  const diagnostics = context.gateway.report.diagnostics.filter(({ proxy }) => proxy === context.id);
  return catalogOf(
    flag(context, 'exposed') ? usable(context) : snapshot.entries,
    overridesOf(snapshot),
    diagnostics,
  );
}

async function tryTool(context: Context): Promise<Trial> {
  const { gateway, id, name, body, response } = context;
  const { bound } = entryOf(context);
  const args = body.arguments ?? {};
  if (!isObject(args)) refuse(400, 'arguments must be an object.');
  const request = bound.dryRun?.(args);
  if (flag(context, 'dryRun')) return { request };
  const proxy = gateway.proxies.get(id)!;
  const call: Call = { caller: proxy.door.owner };
  response.once('close', () => response.writableEnded || cancel(call));
  try {
    return { request, result: await proxy.callTool(name, args, call) };
  } catch (error) {
    if (!(error instanceof RpcError) || error instanceof Refusal) throw error;
    return { request, result: errorResult(`Error ${error.code}: ${error.message}`) };
  }
}

async function previewCatalog({ gateway, body }: Context): Promise<Preview> {
  const { snapshot, sources, diagnostics, ...verdict } = await preview(gateway, body);
  return { ...verdict, ...catalogOf(snapshot?.entries ?? [], sources, diagnostics) };
}

async function previewTools({ gateway, body }: Context): Promise<ToolDetail[]> {
  const wanted = asList(body.tools).map(asObject);
  if (wanted.length > MAX_DETAILS) refuse(400, `tools may name at most ${MAX_DETAILS}.`);
  const keyOf = (source: Json | undefined, selector: Json | undefined) =>
    canonicalJson([source ?? null, selector ?? null]);
  const keys = new Set(wanted.map(({ source, selector }) => keyOf(source, selector)));
  const { snapshot } = await preview(gateway, body);
  return (snapshot?.entries ?? [])
    .filter(({ source, selector }) => keys.has(keyOf(source, selector)))
    .map(detailOf);
}

async function listOperations({ gateway, id }: Context): Promise<object> {
  const { snapshot, sources, diagnostics } = await previewWhole(
    gateway,
    find(gateway.report.config, 'api', id).id,
  );
  const catalog = catalogOf(snapshot?.entries ?? [], sources, diagnostics);
  return { rows: catalog.rows.map((row) => ({ ...row, source: id })), diagnostics: catalog.diagnostics };
}

const DRAFT = {
  id: { type: 'string', description: "The proxy's id, which may be new." },
  proxy: { type: 'object', description: 'Its definition, as for /tyk/mcps.' },
  source: { type: 'string', description: 'The id of a saved API, whose adapter target is filled in.' },
  api: {
    type: 'object',
    description: 'Instead of source: an API that is not saved yet.',
    properties: { document: { type: 'string' }, upstreamURL: { type: 'string' } },
  },
  overrides: {
    type: 'array',
    description: 'Instead of proxy: other primitives for the sources of a proxy in pegboard.yaml.',
    items: {
      type: 'object',
      properties: { id: { type: 'string' }, primitives: { type: 'array', items: { type: 'object' } } },
    },
  },
};

const TOOLS = {
  type: 'array',
  description: 'The source and selector of each row that is wanted.',
  items: { type: 'object' },
};

export const CATALOG_ROUTES: readonly Route[] = [
  {
    operationId: 'getCatalog',
    method: 'GET',
    path: '/admin/catalogs/{id}',
    summary: 'Every tool of a proxy, exposed or not, without schemas.',
    parameters: ['exposed'],
    run: readCatalog,
  },
  {
    operationId: 'getTool',
    method: 'GET',
    path: '/admin/catalogs/{id}/tools/{name}',
    summary: 'One served tool, with its schemas and its expanded shape.',
    run: (context) => detailOf(entryOf(context)),
  },
  {
    operationId: 'tryTool',
    method: 'POST',
    path: '/admin/catalogs/{id}/tools/{name}/call',
    summary: 'Call a tool, and give the HTTP request and the result.',
    parameters: ['dryRun'],
    body: { type: 'object', properties: { arguments: { type: 'object' } } },
    run: tryTool,
  },
  {
    operationId: 'listOperations',
    method: 'GET',
    path: '/admin/apis/{id}/operations',
    summary: "An API's operations, under the names that a proxy would give them.",
    run: listOperations,
  },
  {
    operationId: 'previewCatalog',
    method: 'POST',
    path: '/admin/preview',
    summary: 'The catalog and diagnostics that a draft of a proxy would give. Nothing is saved.',
    body: { type: 'object', required: ['id'], properties: DRAFT },
    run: previewCatalog,
  },
  {
    operationId: 'previewTools',
    method: 'POST',
    path: '/admin/preview/tools',
    summary: 'Some tools of a draft, with their schemas. Nothing is saved.',
    body: { type: 'object', required: ['id', 'tools'], properties: { ...DRAFT, tools: TOOLS } },
    run: previewTools,
  },
];
