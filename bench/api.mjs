// The API that every contender serves: its document, and the replies that upstreams give and clients expect.

export const TOOL = 'getorder';
export const ORDER_ID = { type: 'integer', description: 'The number of the order.' };

const line = (index, words) => ({
  sku: `SKU-${1000 + index}`,
  title: `${words} ${index}`,
  quantity: (index % 9) + 1,
  price: 4.25 + index,
  inStock: index % 3 > 0,
});

/** Gives the function from an id to an order of about this many bytes, as JSON. */
export function ordersOf(bytes, isAscii = true) {
  const lines = [];
  for (let size = 40; size < bytes; size += Buffer.byteLength(JSON.stringify(lines.at(-1))) + 1)
    lines.push(line(lines.length, isAscii ? 'Steel peg, size' : '鋼のペグ, Größe'));
  const rest = JSON.stringify({ status: 'shipped', lines }).slice(1);
  return (id) => `{"id":${id},${rest}`;
}

const objectOf = (types) => ({
  type: 'object',
  properties: Object.fromEntries(
    Object.entries(types).map(([name, type]) => [name, typeof type === 'string' ? { type } : type]),
  ),
});

const LINE = objectOf({
  sku: 'string',
  title: 'string',
  quantity: 'integer',
  price: 'number',
  inStock: 'boolean',
});
export const ORDER = objectOf({ id: 'integer', status: 'string', lines: { type: 'array', items: LINE } });

/** The first is TOOL. The names are ones that every contender leaves as they are. */
export const operationsOf = (count) =>
  Array.from({ length: count }, (_, index) => ({
    name: `${TOOL}${index || ''}`,
    path: `/orders${index || ''}`,
    description: `Gets one order of shop ${index}, with its lines, their prices and whether each is in stock.`,
  }));

export const toolsOf = (count) =>
  operationsOf(count).map(({ name, description }) => ({
    name,
    description,
    inputSchema: { type: 'object', properties: { id: ORDER_ID }, required: ['id'] },
  }));

/** The same tool as a POST, whose arguments are the fields of an order. */
export function postingDocumentOf(origin) {
  const requestBody = { required: true, content: { 'application/json': { schema: ORDER } } };
  const post = { operationId: TOOL, requestBody, responses: { 200: { description: 'The order.' } } };
  return { ...documentOf(0, origin), paths: { '/echo': { post } } };
}

export function documentOf(count, origin) {
  const schema = { $ref: '#/components/schemas/Order' };
  const pathItem = ({ name, description }) => ({
    get: {
      operationId: name,
      description,
      parameters: [
        {
          name: 'id',
          in: 'path',
          required: true,
          description: ORDER_ID.description,
          schema: { type: 'integer' },
        },
      ],
      responses: { 200: { description: 'The order.', content: { 'application/json': { schema } } } },
    },
  });
  return {
    openapi: '3.0.3',
    info: { title: 'Orders', version: '1' },
    servers: [{ url: origin }],
    paths: Object.fromEntries(operationsOf(count).map((each) => [`${each.path}/{id}`, pathItem(each)])),
    components: { schemas: { Order: ORDER } },
  };
}
