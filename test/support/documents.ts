/** An OpenAPI document from `{ 'GET /path': operation }`. A string stands for an operation with that id. */
export function documentOf(operations, rest = {}) {
  const paths = {};
  for (const [route, operation] of Object.entries(operations)) {
    const [method, path] = route.split(' ');
    const fields = typeof operation === 'string' ? { operationId: operation } : (operation as object);
    (paths[path] ??= {})[method.toLowerCase()] = { responses: { 200: { description: 'Done' } }, ...fields };
  }
  return { openapi: '3.0.3', info: { title: 'Test', version: '1' }, paths, ...rest };
}

export const parameter = (name, place = 'query') => ({
  name,
  in: place,
  required: place === 'path',
  schema: { type: 'string' },
});

export function bodyOf(...fields) {
  const properties = Object.fromEntries(fields.map((name) => [name, { type: 'string' }]));
  return { required: true, content: { 'application/json': { schema: { type: 'object', properties } } } };
}

const gatewayOf = (id, url) => ({
  info: { id, name: id, state: { active: true } },
  server: { listenPath: { value: `/${id}/`, strip: true } },
  upstream: { url },
});

export const tykApi = (id, url, operations) =>
  documentOf(operations, { 'x-tyk-api-gateway': gatewayOf(id, url) });

export const tykProxy = (id, api, primitives = []) => ({
  'x-tyk-api-gateway': gatewayOf(id, `tyk://${api}/mcp`),
  'x-tyk-mcp-server': { primitives },
});

/** An entry for a stdio MCP server whose answers say which server ran which tool. */
export const fakeServer = (id, options) => ({
  command: process.execPath,
  args: [
    new URL('../acceptance/fake-server.mjs', import.meta.url).pathname,
    JSON.stringify({ id, ...options }),
  ],
});
