import { serve } from '../support/cli.ts';

const SECRET = 'a-long-admin-secret-for-tests';

/** Serves a folder with the admin API on. `admin` gives an answer's status and body. */
export async function startNode(folder, env = {}) {
  const node = await serve([folder], { env: { PEGBOARD_ADMIN_SECRET: SECRET, ...env } });
  async function admin(method, path, body?, headers = {}) {
    const response = await fetch(node.origin + path, {
      method,
      headers: { 'x-tyk-authorization': SECRET, ...headers },
      body: body && JSON.stringify(body),
    });
    return { status: response.status, etag: response.headers.get('etag'), body: await response.json() };
  }
  return { ...node, admin };
}

export const operation = (operationId) => ({
  get: { operationId, responses: { 200: { description: 'Done' } } },
});

export const apiOf = (id, url, description = '') => ({
  openapi: '3.0.3',
  info: { title: id, version: '1', description },
  paths: { '/orders': operation('listOrders') },
  'x-tyk-api-gateway': { info: { id, name: id, state: { active: true } }, upstream: { url } },
});

export const proxyOf = (id, api) => ({
  'x-tyk-api-gateway': {
    info: { id, name: id, state: { active: true } },
    server: { listenPath: { value: `/${id}/` } },
    upstream: { url: `tyk://${api}/mcp` },
  },
});
