import type { ServerResponse } from 'node:http';
import { locate } from '../config/places/locate.ts';
import { isBlocking, LoadError } from '../model/diagnostic.ts';
import { describeApi } from './openapi.ts';
import { refuse, type Context, type Route } from './route.ts';
import { CATALOG_ROUTES } from './routes/catalogs.ts';
import { DEFINITION_ROUTES } from './routes/definitions.ts';
import { KEY_ROUTES } from './routes/keys.ts';
import { statusOf } from './status.ts';

async function reload({ gateway }: Context): Promise<object> {
  const { diagnostics } = await gateway.reload();
  if (diagnostics.some(isBlocking)) throw new LoadError(locate(diagnostics));
  return { status: 'ok', message: '' };
}

function originOf({ gateway, request }: Context): string {
  const scheme = 'encrypted' in request.socket ? 'https' : 'http';
  return gateway.report.config.server.publicUrl ?? `${scheme}://${request.headers.host}`;
}

/** The first route that matches wins, so a fixed path comes before a `{id}` in the same place. */
const ROUTES: readonly Route[] = [
  ...DEFINITION_ROUTES,
  ...KEY_ROUTES,
  ...CATALOG_ROUTES,
  {
    operationId: 'reload',
    method: 'GET',
    path: '/tyk/reload',
    summary: 'Read the files again.',
    run: reload,
  },
  {
    operationId: 'reloadGroup',
    method: 'GET',
    path: '/tyk/reload/group',
    summary: 'Read the files again. Other nodes hear of saves by themselves.',
    run: reload,
  },
  {
    operationId: 'getStatus',
    method: 'GET',
    path: '/admin/status',
    summary: "Every proxy with its endpoint, size and sources' health.",
    run: ({ gateway }) => statusOf(gateway),
  },
  {
    operationId: 'listDiagnostics',
    method: 'GET',
    path: '/admin/diagnostics',
    summary: 'What the last load found, with fixes.',
    run: ({ gateway }) => ({ diagnostics: locate(gateway.report.diagnostics) }),
  },
  {
    operationId: 'listCalls',
    method: 'GET',
    path: '/admin/calls',
    summary: "This node's latest tool calls, without arguments or results.",
    parameters: ['after'],
    run(context) {
      const after = context.query.get('after') ?? '0';
      return /^\d{1,15}$/.test(after)
        ? context.recentCalls(Number(after))
        : refuse(400, 'after must be a count.');
    },
  },
  {
    operationId: 'getOpenApi',
    method: 'GET',
    path: '/admin/openapi.json',
    summary: 'The OpenAPI document of this API.',
    run: (context) => describeApi(ROUTES, originOf(context)),
  },
];

const PATTERNS = ROUTES.map((route) => ({
  route,
  pattern: new RegExp(`^${route.path.replaceAll('.', '\\.').replaceAll(/\{(\w+)\}/g, '(?<$1>[^/]+)')}/?$`),
}));

function decode(segment = ''): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return refuse(400, 'The path has a broken percent-encoding.');
  }
}

export function findRoute(
  path: string,
  response: ServerResponse,
): { route: Route; id: string; name: string } {
  const matches = PATTERNS.filter(({ pattern }) => pattern.test(path));
  if (matches.length === 0) refuse(404, 'There is no such path. /admin/openapi.json lists them all.');
  const found = matches.find(({ route }) => route.method === response.req.method);
  if (!found) {
    const allowed = [...new Set(matches.map(({ route }) => route.method))].join(', ');
    response.setHeader('allow', allowed);
    refuse(405, `This path takes ${allowed}.`);
  }
  const { id, name } = found.pattern.exec(path)?.groups ?? {};
  return { route: found.route, id: decode(id), name: decode(name) };
}
