import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { json } from 'node:stream/consumers';
import { asObject, type Json, type JsonObject } from '../../model/json.ts';

const text = (description: string) => ({ type: 'string', description });
const reply = (schema: JsonObject) => ({
  200: { description: 'Done', content: { 'application/json': { schema } } },
});
const ITEM = { $ref: '#/components/schemas/Item' };
const SKU = { name: 'sku', in: 'path', required: true, schema: text('The stock number, such as HOOK-1.') };

export const SHOP_DOCUMENT = {
  openapi: '3.1.0',
  info: { title: 'Hardware shop', version: '1' },
  paths: {
    '/items': {
      get: {
        operationId: 'search',
        summary: "Search the shop's stock",
        parameters: [
          { name: 'query', in: 'query', schema: text('Part of a name. Leave it out for everything.') },
        ],
        responses: reply({ type: 'array', items: ITEM }),
      },
    },
    '/items/{sku}': {
      parameters: [SKU],
      get: { operationId: 'getItem', summary: 'Get one item', responses: reply(ITEM) },
      put: {
        operationId: 'putItem',
        summary: 'Add or replace an item',
        requestBody: { required: true, content: { 'application/json': { schema: ITEM } } },
        responses: reply(ITEM),
      },
      delete: { operationId: 'deleteItem', summary: 'Take an item off the shelves', responses: reply(ITEM) },
    },
  },
  components: {
    schemas: {
      Item: {
        type: 'object',
        properties: {
          sku: { type: 'string', readOnly: true },
          name: text('What it is called.'),
          stock: { type: 'integer', minimum: 0 },
        },
        required: ['sku', 'name', 'stock'],
      },
    },
  },
};

/** The demo's REST API, on a free port of loopback. */
export async function startShop(): Promise<Server> {
  const items = new Map<string, JsonObject>([
    ['HOOK-1', { sku: 'HOOK-1', name: 'Double hook', stock: 240 }],
    ['BIN-2', { sku: 'BIN-2', name: 'Parts bin', stock: 35 }],
    ['SAW-3', { sku: 'SAW-3', name: 'Coping saw', stock: 4 }],
  ]);

  function answer(method: string | undefined, { pathname, searchParams }: URL, body: Json): Json | undefined {
    const query = searchParams.get('query')?.toLowerCase() ?? '';
    if (pathname === '/items')
      return [...items.values()].filter((item) => JSON.stringify(item).toLowerCase().includes(query));
    const sku = pathname.slice('/items/'.length);
    if (method === 'PUT') items.set(sku, { ...asObject(body), sku });
    const item = items.get(sku);
    if (method === 'DELETE') items.delete(sku);
    return item;
  }

  const server = createServer((request, response) => {
    void json(request)
      .catch(() => null)
      .then((body) => {
        const found = answer(request.method, new URL(`http://shop${request.url}`), body as Json);
        response.writeHead(found ? 200 : 404, { 'content-type': 'application/json' });
        response.end(JSON.stringify(found ?? { error: 'There is no such item.' }));
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}
