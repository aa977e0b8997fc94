const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const thing = (properties = {}) => ({
  type: 'object',
  properties: { id: { type: 'string' }, name: { type: 'string' }, ...properties },
});
const many = (name) => ({ type: 'object', properties: { items: { type: 'array', items: ref(name) } } });

function describe(route, operationId, summary, { reply, query = {} } = {}) {
  const [method, path] = route.split(' ');
  const parameters = [
    ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: 'path' })),
    ...Object.entries(query).map(([name, description]) => ({ name, in: 'query', description })),
  ].map((parameter) => ({ ...parameter, required: true, schema: { type: 'string' } }));
  const responses = {
    200: { description: 'OK', content: reply && { 'application/json': { schema: reply } } },
  };
  return [path, { [method.toLowerCase()]: { operationId, summary, parameters, responses } }];
}

const operations = [
  describe('GET /books', 'listBooks', 'List books', { reply: many('Book') }),
  describe('GET /books/{id}', 'getBook', 'Get a book', { reply: ref('Book') }),
  describe('DELETE /books/{id}', 'deleteBook', 'Delete a book'),
  describe('PATCH /books/{id}', 'updateBook', 'Update a book'),
  describe('GET /search', 'findAnything', 'Search books and authors', { query: { q: 'Words' } }),
  describe('GET /branches', 'listBranches', 'List branches'),
  describe('GET /branches/{branch_id}/rooms', 'listRooms', 'List rooms'),
  describe('POST /rooms/{room_id}/bookings', 'reserve', 'Reserve for an evening'),
  describe('GET /me/shelves', 'listShelves', 'List the shelves of the authenticated user'),
  describe('POST /shelves/{shelf_id}/entries', 'addEntry', 'Add to a shelf', {
    query: { ids: 'The IDs of the books' },
  }),
  describe('GET /outstanding', 'listOutstanding', 'List what is outstanding', { reply: many('Fine') }),
  describe('POST /fines/{fine_id}/waiver', 'waive', 'Waive a charge'),
  describe('GET /opening', 'getOpening', 'Get opening hours', {
    reply: thing({ holidays: { type: 'string' } }),
  }),
  describe('POST /newsletter', 'subscribe', '订阅新闻'),
];

const paths = {};
for (const [path, item] of operations) paths[path] = { ...paths[path], ...item };

/** A public library's API, in which no request names all the operations that it takes. */
export const LIBRARY = {
  openapi: '3.0.3',
  info: { title: 'Library', version: '1' },
  paths,
  components: { schemas: { Book: thing(), Fine: thing() } },
};
