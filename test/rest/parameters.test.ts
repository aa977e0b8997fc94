import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { documentOf, object, open, query, STRING } from './support.ts';

const VALUES = ['blue', ['blue', 'black'], { R: 100, G: 200 }];

test.each([
  ['path', 'simple', false, '/it/blue', '/it/blue,black', '/it/R,100,G,200'],
  ['path', 'simple', true, '/it/blue', '/it/blue,black', '/it/R=100,G=200'],
  ['path', 'label', false, '/it/.blue', '/it/.blue,black', '/it/.R,100,G,200'],
  ['path', 'label', true, '/it/.blue', '/it/.blue.black', '/it/.R=100.G=200'],
  ['path', 'matrix', false, '/it/;c=blue', '/it/;c=blue,black', '/it/;c=R,100,G,200'],
  ['path', 'matrix', true, '/it/;c=blue', '/it/;c=blue;c=black', '/it/;R=100;G=200'],
  ['query', 'form', false, '/it?c=blue', '/it?c=blue,black', '/it?c=R,100,G,200'],
  ['query', 'form', true, '/it?c=blue', '/it?c=blue&c=black', '/it?R=100&G=200'],
  ['query', 'spaceDelimited', false, '/it?c=blue', '/it?c=blue%20black', '/it?c=R%20100%20G%20200'],
  ['query', 'pipeDelimited', false, '/it?c=blue', '/it?c=blue%7Cblack', '/it?c=R%7C100%7CG%7C200'],
  [
    'query',
    'deepObject',
    true,
    '/it?c=blue',
    '/it?c%5B0%5D=blue&c%5B1%5D=black',
    '/it?c%5BR%5D=100&c%5BG%5D=200',
  ],
])('%s %s, explode %s, follows the style table', async (location, style, explode, ...urls) => {
  const parameters = [{ name: 'c', in: location, style, explode, schema: {} }];
  const { sent } = await open(documentOf({ parameters }, { path: location === 'path' ? '/it/{c}' : '/it' }));
  for (const [index, c] of VALUES.entries()) expect((await sent({ c })).url).toBe(urls[index]);
});

test('nested deep objects, content, allowReserved and extreme numbers', async () => {
  const parameters = [
    query('a', {}, { style: 'deepObject' }),
    { name: 'j', in: 'query', content: { 'application/json': { schema: object({ x: STRING }) } } },
    query('r', STRING, { allowReserved: true }),
    query('n', { type: 'array', items: { type: 'number' } }, { explode: false }),
  ];
  const { sent } = await open(documentOf({ parameters }));
  expect(decodeURIComponent((await sent({ a: { b: [1, { c: 2 }] } })).url)).toBe(
    '/it?a[b][0]=1&a[b][1][c]=2',
  );
  expect((await sent({ j: { x: 'y' } })).url).toBe('/it?j=%7B%22x%22%3A%22y%22%7D');
  expect((await sent({ r: 'a/b:c%20&d#e' })).url).toBe('/it?r=a/b:c%20%26d%23e');
  expect((await sent({ n: [1.5e21, -2.5e-7] })).url).toBe('/it?n=1500000000000000000000,-0.00000025');
});

test('any text reaches the upstream as it was given, or is refused for its dots', async () => {
  const { sent, refusal } = await open(documentOf({ parameters: [query('q')] }, { path: '/a/{p}/b' }));
  const unit = fc.constantFrom(...'./\\%?#&=+ ;a2eEé\n'.split(''), '😀', '..');
  const check = fc.asyncProperty(fc.string({ unit, minLength: 1, maxLength: 5 }), async (text) => {
    if (text.split(/[/\\]/).some((part) => /^\.\.?(?:;|$)/.test(part))) {
      expect(await refusal({ p: text })).toContain('segment');
      return;
    }
    const url = new URL((await sent({ p: text, q: text })).url, 'http://host');
    expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'a', text, 'b']);
    expect([...url.searchParams]).toEqual([['q', text]]);
  });
  await fc.assert(check, { seed: 7, numRuns: 150 });
});

test('a header or a cookie cannot be made to hold another', async () => {
  const parameters = [
    { name: 'X-Note', in: 'header', schema: STRING },
    { name: 'raw', in: 'cookie', style: 'cookie', schema: STRING },
    { name: 'form', in: 'cookie', schema: STRING },
    { name: 'Host', in: 'header', schema: STRING },
  ];
  const { sent, refusal, schema } = await open(documentOf({ parameters }), { headers: { Cookie: 'own=1' } });
  expect(Object.keys(schema.properties)).toEqual(['X-Note', 'raw', 'form']);
  expect(await refusal({ 'X-Note': 'a\r\nX-Admin: 1' })).toContain('"X-Note"');
  expect(await refusal({ raw: 'a; admin=1' })).toContain('"raw"');
  expect((await sent({ form: 'a; b' })).headers.cookie).toBe('form=a%3B%20b; own=1');
});

test('a path key may hold a query, placeholders in it, and text that needs escaping', async () => {
  const parameters = [query('q'), query('mode'), { name: 'unused', in: 'path', required: true }];
  const { sent, schema } = await open(
    documentOf({ parameters }, { path: '/é x/{key+}?mode=fast&q={q}&at={at}#v2' }),
  );
  expect(Object.keys(schema.properties)).toEqual(['key', 'at', 'q']);
  expect((await sent({ key: 'k', at: 'now', q: 'x' })).url).toBe('/%C3%A9%20x/k?mode=fast&at=now&q=x');
});

test('fixed values keep their place, and cannot be set again', async () => {
  const parameters = [query('a'), query('tenant'), query('filter', { type: 'object' })];
  const fixed = { tenant: 'acme', org: 7, tenent: 'x' };
  const { sent, refusal, messages } = await open(documentOf({ parameters }, { path: '/{org}' }), { fixed });
  expect((await sent({ filter: { b: 2 }, a: '1' })).url).toBe('/7?a=1&tenant=acme&b=2');
  expect(await refusal({ filter: { tenant: 'other' } })).toContain('must not set "tenant"');
  expect(messages).toContain('fixed sets "tenent"');
});

test('arguments named like the members of every object are only arguments', async () => {
  const { sent, refusal } = await open(
    documentOf({ parameters: [query('constructor'), query('toString', STRING, { required: true })] }),
  );
  expect((await sent({ toString: 'x' })).url).toBe('/it?toString=x');
  expect(await refusal({})).toContain('"toString" is required');
});

test('Swagger collection formats', async () => {
  const list = (name, collectionFormat) => ({
    name,
    in: 'query',
    type: 'array',
    items: STRING,
    collectionFormat,
  });
  const parameters = [list('c'), list('s', 'ssv'), list('t', 'tsv'), list('p', 'pipes'), list('m', 'multi')];
  const { sent } = await open(documentOf({ parameters }, { swagger: '2.0' }));
  const two = ['a', 'b'];
  expect((await sent({ c: two, s: two, t: two, p: two, m: two })).url).toBe(
    '/it?c=a,b&s=a%20b&t=a%09b&p=a%7Cb&m=a&m=b',
  );
});

test('OpenAPI 3.2: QUERY, further methods and a whole query string', async () => {
  const content = { 'application/x-www-form-urlencoded': { schema: object({ a: STRING, b: STRING }) } };
  const item = {
    query: { operationId: 'it', parameters: [{ name: 'all', in: 'querystring', content }] },
    additionalOperations: { COPY: { operationId: 'copy' } },
    get: { operationId: 'get' },
  };
  const { sent, tools } = await open({ openapi: '3.2.0', paths: { '/it': item } });
  expect(tools.find(({ name }) => name === 'it').annotations.readOnlyHint).toBe(true);
  expect(await sent({}, 'copy')).toMatchObject({ method: 'COPY' });
  const get = await open({ openapi: '3.2.0', paths: { '/it': { get: item.query } } });
  expect((await get.sent({ all: { a: '1', b: '2' } })).url).toBe('/it?a=1&b=2');
});

test.each([
  [
    'a required flag',
    '/it?acl',
    [query('acl', { type: 'boolean' }, { required: true })],
    { acl: true },
    '/it?acl=true',
  ],
  ['a placeholder under another name', '/it?q={term}', [query('term')], { term: 'a b' }, '/it?q=a%20b'],
])('a path key that repeats %s sends it once', async (_, path, parameters, args, url) => {
  expect((await (await open(documentOf({ parameters }, { path }))).sent(args)).url).toBe(url);
});

test('a list within a Swagger list has its own delimiter', async () => {
  const items = { type: 'array', collectionFormat: 'csv', items: { type: 'integer' } };
  const parameters = [{ name: 'grid', in: 'query', type: 'array', collectionFormat: 'pipes', items }];
  const { sent } = await open(documentOf({ parameters }, { swagger: '2.0' }));
  expect(decodeURIComponent((await sent({ grid: [[1, 2], [3]] })).url)).toBe('/it?grid=1,2|3');
});

test('a header of JSON holds any character', async () => {
  const parameters = [
    { name: 'X-Arg', in: 'header', content: { 'application/json': { schema: object({}) } } },
  ];
  const { sent, schema } = await open(documentOf({ parameters }));
  const { headers } = await sent({ [Object.keys(schema.properties)[0]]: { path: '/日本/😀' } });
  expect(JSON.parse(headers['x-arg'])).toEqual({ path: '/日本/😀' });
});
