import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, pegboard } from '../support/cli.ts';
import { codeBlocks } from '../support/docs.ts';
import { startUpstream } from '../support/upstream.ts';
import { bodyOf, documentOf, gatewayOf, object, open, query, ref, STRING } from './support.ts';

const messagesOf = (gateway) => gateway.diagnostics.map(({ message }) => message).join('\n');
const serving = (files) => (request, response) =>
  request.url in files ? response.end(JSON.stringify(files[request.url])) : response.writeHead(404).end();

test('a document of many files, which refer to each other and back', async () => {
  const main = {
    openapi: '3.0.3',
    paths: { '/it': { $ref: 'paths/my%20it.yaml' } },
    components: { schemas: { $ref: './schemas/all.json' } },
  };
  const files = {
    'paths/my it.yaml': {
      post: { operationId: 'it', ...bodyOf({ $ref: '../api.json#/components/schemas/Node' }) },
    },
    'schemas/all.json': { Node: object({ size: { $ref: 'size.json' }, next: { $ref: '#/Node' } }) },
    'schemas/size.json': { type: 'integer' },
  };
  const { sent, refusal, messages } = await open(main, { files });
  expect(messages).toBe('');
  expect((await sent({ next: { next: { size: 1 } } })).text).toBe('{"next":{"next":{"size":1}}}');
  expect(await refusal({ next: { next: { size: 'x' } } })).toContain('"next.next.size" must be an integer');
});

test('a local document reaches its repository and nothing else', async () => {
  const web = await startUpstream(serving({ '/p.json': query('web') }));
  const refs = ['../shared.json', '../../outside.json', 'link.json', 'notes.txt', `${web.url}/p.json`];
  const paths = Object.fromEntries(
    refs.map(($ref, index) => [`/${index}`, { get: { parameters: [{ $ref }] } }]),
  );
  const folder = folderWith({
    'outside.json': query('outside'),
    'repo/.git/HEAD': '',
    'repo/shared.json': query('shared'),
    'repo/api/notes.txt': query('notes'),
    'repo/api/api.json': { openapi: '3.0.3', paths },
  });
  symlinkSync(join(folder, 'outside.json'), join(folder, 'repo/api/link.json'));
  const gateway = await gatewayOf({ openapi: join(folder, 'repo/api/api.json'), baseUrl: web.url });
  expect((await gateway.listTools()).map(({ name }) => name)).toEqual(['get_0']);
  expect(messagesOf(gateway)).toContain(
    `"link.json" was not read: it lies outside the document's repository`,
  );
  expect(web.received).toEqual([]);
});

test('a document from a URL is fetched with credentials, and reaches its own origin only', async () => {
  const other = await startUpstream(serving({ '/p.json': query('other') }));
  const using = ($ref) => ({ get: { parameters: [{ $ref }] } });
  const document = { openapi: '3.0.3', paths: { '/a': using('p.json'), '/b': using(`${other.url}/p.json`) } };
  const home = await startUpstream(serving({ '/v1/api.json': document, '/v1/p.json': query('own') }));
  const source = { openapi: `${home.url}/v1/api.json`, auth: { bearer: 't' } };
  const gateway = await gatewayOf({ ...source, baseUrl: home.url });
  expect((await gateway.listTools()).map(({ name }) => name)).toEqual(['get_a']);
  await gatewayOf({ ...source, baseUrl: other.url });
  expect(home.received.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer t',
    'Bearer t',
    undefined,
    undefined,
  ]);
  expect(other.received).toEqual([]);
});

test.each([
  [undefined, 'answered 404'],
  [{ item: [] }, 'Postman'],
  [{ openapi: '4.0.0' }, 'not a version'],
  [{ openapi: '3.0.3', paths: [] }, 'must be a map'],
])('a URL that gives %j is an error', async (data, message) => {
  const { url } = await startUpstream(serving(data ? { '/api': data } : {}));
  await expect(gatewayOf({ openapi: `${url}/api` })).rejects.toThrow(message);
});

test('a broken operation is skipped with its reason, and a broken detail is forgiven', async () => {
  const paths = {
    '/cycle': { post: bodyOf(ref('A')) },
    '/list': { get: { parameters: 'id' } },
    '/nameless': { get: { parameters: [{ in: 'query' }] } },
    '/text': { get: 'soon' },
    '/detail': {
      post: { ...bodyOf(object({ a: ref('Gone'), b: ref('A') })), responses: { 200: ref('Gone') }, tags: 7 },
    },
  };
  const { tools, messages } = await open({
    openapi: '3.0.3',
    paths,
    components: { schemas: { A: ref('B'), B: ref('A') } },
  });
  expect(tools.map(({ name, inputSchema }) => [name, inputSchema.properties])).toEqual([
    ['post_detail', { a: {}, b: {} }],
  ]);
  for (const part of [
    /cycle is skipped.*cycle of references/,
    /not a list/,
    /no name/,
    /not an object/,
    /Gone" points at nothing/,
  ])
    expect(messages).toMatch(part);
});

test('schemas may be named by $id and $anchor', async () => {
  const schemas = { A: { $id: 'https://example.com/a', type: 'integer' }, B: { $anchor: 'b', ...STRING } };
  const body = bodyOf(object({ a: { $ref: 'https://example.com/a' }, b: { $ref: '#b' } }));
  const { schema } = await open(documentOf(body, { openapi: '3.1.0', components: { schemas } }));
  expect(schema.properties).toEqual({ a: { type: 'integer' }, b: STRING });
});

test('a description is cut at a sentence, and says that it is deprecated', async () => {
  const { tools } = await open(
    documentOf({ summary: 'Fire it', description: 'It takes a while. '.repeat(99), deprecated: true }),
  );
  expect(tools[0].description).toMatch(/^Deprecated\. Fire it\n\n(?:It takes a while\. ?){55}$/);
});

test('the example of docs/rest-tools.md', async () => {
  const [document] = codeBlocks('docs/rest-tools.md', 'yaml');
  const [command] = codeBlocks('docs/rest-tools.md', 'sh');
  const [request] = codeBlocks('docs/rest-tools.md', 'http');
  const args = command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ''));
  const { stdout } = await pegboard(args.slice(1), { cwd: folderWith({ 'kilns.yaml': document }) });
  expect(stdout.replace(/pegboard\/\S+/, 'pegboard/VERSION')).toBe(request);
});

test('a paths filter sees through a query or a fragment in the key', async () => {
  const paths = Object.fromEntries(
    ['/admin?acl', '/admin#Purge', '/open'].map((path) => [path, { get: {} }]),
  );
  const { tools } = await open({ openapi: '3.0.3', paths }, { exclude: { paths: ['/admin'] } });
  expect(tools.map(({ name }) => name)).toEqual(['get_open']);
});

test('readOnly keeps the tools whose final hints say so', async () => {
  const paths = {
    '/a': { get: { operationId: 'look' }, post: { operationId: 'find' }, delete: { operationId: 'drop' } },
  };
  const primitives = [{ source: { operationId: 'find' }, annotations: { readOnlyHint: true } }];
  const { tools } = await open({ openapi: '3.0.3', paths }, { readOnly: true, primitives });
  expect(tools.map(({ name }) => name)).toEqual(['look', 'find']);
});
