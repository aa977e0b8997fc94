import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, serve } from '../support/cli.ts';

export const SECRET = 'admin-secret-of-the-tests';

const inPath = (name, type = 'string') => ({ name, in: 'path', required: true, schema: { type } });
const bodyOf = (name) => ({
  required: true,
  content: { 'application/json': { schema: { $ref: `#/components/schemas/${name}` } } },
});
const operation = (operationId, tag, summary, more = {}) => ({
  operationId,
  tags: [tag],
  summary,
  responses: { 200: { description: 'Done' } },
  ...more,
});

/** A small pet store. In updateUser, `username` is both a path parameter and a body field. */
export const petStore = (url = 'http://127.0.0.1:9') => ({
  openapi: '3.0.3',
  info: { title: 'Pet store', version: '2.1' },
  servers: [{ url }],
  paths: {
    '/pets': {
      get: operation('listPets', 'pets', 'List the pets in the shop', {
        parameters: [
          { name: 'status', in: 'query', schema: { type: 'string', enum: ['available', 'sold'] } },
        ],
      }),
      post: operation('addPet', 'pets', 'Take in a pet', { requestBody: bodyOf('Pet') }),
    },
    '/pets/{petId}': {
      parameters: [inPath('petId', 'integer')],
      get: operation('getPet', 'pets', 'Look up one pet'),
      delete: operation('deletePet', 'pets', 'Remove a pet'),
    },
    '/stock': { get: operation(undefined, 'shop', 'Count what is in stock') },
    '/users/{username}': {
      parameters: [inPath('username')],
      get: operation('getUser', 'users', 'Look up a customer'),
      put: operation('updateUser', 'users', 'Change a customer', { requestBody: bodyOf('User') }),
    },
  },
  components: {
    schemas: {
      Pet: {
        type: 'object',
        required: ['name'],
        properties: { name: { type: 'string' }, tags: { type: 'array', items: { type: 'string' } } },
      },
      User: { type: 'object', properties: { username: { type: 'string' }, email: { type: 'string' } } },
    },
  },
});

export const apiOf = (id, url = 'http://127.0.0.1:9', settings = {}) => ({
  ...petStore(url),
  'x-tyk-api-gateway': { info: { id, name: id, state: { active: true } }, upstream: { url }, ...settings },
});

export const allow = (...ids) => ids.map((operationId) => ({ source: { operationId }, allow: true }));

export const proxyOf = (id, primitives = allow('getPet'), settings = {}) => ({
  'x-tyk-api-gateway': {
    info: { id, name: id, state: { active: true } },
    server: { listenPath: { value: `/${id}/`, strip: true } },
    upstream: { url: 'tyk://pets/mcp' },
    ...settings,
  },
  'x-tyk-mcp-server': { primitives },
});

/** The API `pets` and its proxy `shop`. */
export const shop = (url?, primitives?) => ({
  'pets-oas.json': apiOf('pets', url),
  'shop-mcp.json': proxyOf('shop', primitives),
});

/** Serves a folder of these files with the admin API on. */
export async function startAdmin(files = {}, { env = {}, args = [], cwd = folderWith(files) } = {}) {
  const running = await serve([cwd, ...args], { cwd, env: { PEGBOARD_ADMIN_SECRET: SECRET, ...env } });
  async function ask(method, path, body?, headers = {}) {
    const response = await fetch(running.origin + path, {
      method,
      headers: { 'x-tyk-authorization': SECRET, ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, etag: response.headers.get('etag'), text, body: JSON.parse(text) };
  }
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  /** Every file but the lock, with its text. */
  const stored = () =>
    Object.fromEntries(
      readdirSync(cwd)
        .filter((name) => /\.(?:json|yaml)$/.test(name))
        .map((name) => [name, read(name)]),
    );
  return { ...running, cwd, ask, read, stored };
}
