import { expect, test } from 'vitest';
import { bodyOf, documentOf, object, open, query, ref, STRING } from './support.ts';

const FILE = { type: 'string', format: 'binary' };
const LONG = { type: 'integer', format: 'int64' };
const BYTES = Buffer.from([0, 255, 13, 10, 200]);
const formOf = ({ body, headers }) => new Response(body, { headers }).formData();

test('multipart: files with their bytes, names and types, and objects as JSON', async () => {
  const schema = object({ scans: { type: 'array', items: FILE }, meta: { type: 'object' }, 'a"b': STRING });
  const { sent, refusal } = await open(documentOf(bodyOf(schema, 'multipart/form-data')));
  const scans = [
    BYTES.toString('base64'),
    `data:image/png;base64,${BYTES.toString('base64')}`,
    'data:text/csv;name=q%201.csv,a%2Cb',
  ];
  const request = await sent({ meta: { n: 1 }, scans, a_b: 'x' });
  const form = await formOf(request);
  const files = form.getAll('scans');
  expect(files.map(({ name, type }) => [name, type])).toEqual([
    ['scans', 'application/octet-stream'],
    ['scans.png', 'image/png'],
    ['q 1.csv', 'text/csv'],
  ]);
  expect(Buffer.from(await files[1].arrayBuffer())).toEqual(BYTES);
  expect(await files[2].text()).toBe('a,b');
  expect(request.text).toContain('Content-Type: application/json\r\n\r\n{"n":1}');
  expect([...new Set(form.keys())]).toEqual(['scans', 'meta', 'a"b']);
  expect(await refusal({ scans: ['./scan.png'] })).toContain('base64');
});

test.each([
  [
    'a Swagger file',
    documentOf({ parameters: [{ name: 'f', in: 'formData', type: 'file' }] }, { swagger: '2.0' }),
  ],
  [
    'a 3.1 contentMediaType',
    documentOf(
      bodyOf(object({ f: { type: 'string', contentMediaType: 'image/png' } }), 'multipart/form-data'),
    ),
  ],
  [
    'a nullable union',
    documentOf(bodyOf(object({ f: { anyOf: [FILE, { type: 'null' }] } }), 'multipart/form-data')),
  ],
])('%s is a file part', async (_, document) => {
  const { sent } = await open(document);
  const form = await formOf(await sent({ f: BYTES.toString('base64') }));
  expect(Buffer.from(await form.get('f').arrayBuffer())).toEqual(BYTES);
});

test.each([
  ['*/*', object({ a: STRING }), { a: 'é' }, 'application/json', '{"a":"é"}'],
  ['application/xml', object({ a: STRING }), { body: '<a/>' }, 'application/xml', '<a/>'],
  ['application/json', STRING, { body: 'x' }, 'application/json', '"x"'],
  ['application/x-ndjson', { type: 'array' }, { body: '1\n2\n' }, 'application/x-ndjson', '1\n2\n'],
  ['image/*', FILE, { body: 'data:image/gif;base64,R0lG' }, 'image/gif', 'GIF'],
  [
    'application/x-www-form-urlencoded',
    object({ o: { type: 'object' } }),
    { o: { a: 1 } },
    'application/x-www-form-urlencoded',
    'o=%7B%22a%22%3A1%7D',
  ],
  [
    'application/x-www-form-urlencoded',
    { type: 'object' },
    { body: { a: 1, b: [2, 3] } },
    'application/x-www-form-urlencoded',
    'a=1&b=2&b=3',
  ],
])('a body of %s', async (type, schema, args, contentType, text) => {
  const { sent } = await open(documentOf(bodyOf(schema, type)));
  expect(await sent(args)).toMatchObject({ headers: { 'content-type': contentType }, text });
});

test('JSON is preferred, in the body and in Accept', async () => {
  const media = { schema: object({ a: STRING }) };
  const content = {
    'application/xml': media,
    'application/json-patch+json': media,
    'application/merge-patch+json': media,
  };
  const responses = {
    200: { content: { 'text/csv': {}, 'application/json': {} } },
    404: { content: { 'text/html': {} } },
  };
  const { sent } = await open(documentOf({ requestBody: { content }, responses }));
  expect((await sent({ a: 'x' })).headers).toMatchObject({
    'content-type': 'application/merge-patch+json',
    accept: 'application/json, text/csv',
  });
});

test('the required fields of an optional body bind once one field is given', async () => {
  const content = { 'application/json': { schema: object({ a: STRING, b: STRING }, { required: ['a'] }) } };
  const { sent, refusal } = await open(documentOf({ requestBody: { content } }));
  expect((await sent()).headers['content-type']).toBeUndefined();
  expect(await refusal({ b: 'x' })).toContain('"a" is required once "b" is given');
});

test('further fields pass only where the body admits them, and never replace a fixed one', async () => {
  const schema = object({ a: STRING, tenant: STRING }, { additionalProperties: STRING });
  const { sent, refusal } = await open(documentOf({ ...bodyOf(schema), parameters: [query('q')] }), {
    fixed: { tenant: 'acme' },
  });
  expect((await sent({ z: '1', q: '2', a: '3' })).text).toBe('{"a":"3","tenant":"acme","z":"1"}');
  expect(await refusal({ z: 1 })).toContain('"z" must be a string');
  expect(await refusal({ tenant: 'other' })).toContain('"tenant" is not a known argument');
});

test('integers keep their digits, as numbers or as strings of digits', async () => {
  const schema = object({ ids: { type: 'array', items: LONG }, text: STRING });
  const { sent, refusal } = await open(documentOf({ ...bodyOf(schema), parameters: [query('id', LONG)] }));
  const request = await sent({
    id: '9007199254740993',
    ids: [9007199254740995n, '9007199254740997', '5'],
    text: '1',
  });
  expect(request).toMatchObject({
    url: '/it?id=9007199254740993',
    text: '{"ids":[9007199254740995,9007199254740997,5],"text":"1"}',
  });
  expect(await refusal({ id: '1.5' })).toContain('must be an integer');
});

test('an enum of long integers in YAML tells neighbours apart', async () => {
  const { sent, refusal } = await open(`
openapi: 3.0.3
paths:
  /it:
    get:
      operationId: it
      parameters:
        - name: block
          in: query
          schema:
            type: integer
            enum:
              - 9007199254740993
`);
  expect((await sent({ block: 9007199254740993n })).url).toBe('/it?block=9007199254740993');
  expect(await refusal({ block: 9007199254740992n })).toContain('one of 9007199254740993');
});

test('a subtype is flattened, and its base is the argument body', async () => {
  const schemas = {
    Pet: object(
      { kind: STRING },
      { required: ['kind'], discriminator: { propertyName: 'kind' }, oneOf: [ref('Cat'), ref('Dog')] },
    ),
    Cat: { allOf: [ref('Pet'), object({ lives: { type: 'integer' } })] },
    Dog: { allOf: [ref('Pet'), object({ bark: STRING })] },
  };
  const cat = await open(documentOf(bodyOf(ref('Cat')), { components: { schemas } }));
  expect(Object.keys(cat.schema.properties)).toEqual(['kind', 'lives']);
  const pet = await open(documentOf(bodyOf(ref('Pet')), { components: { schemas } }));
  expect((await pet.sent({ body: { kind: 'Cat', lives: 9 } })).text).toBe('{"kind":"Cat","lives":9}');
  expect(await pet.refusal({ body: {} })).toContain('"body.kind" is required');
});

test.each([
  [FILE, { body: 'aGk=' }, ['file', 'file', 'application/octet-stream', 'hi']],
  [object({ f: { oneOf: [FILE, STRING] } }), { f: 'data:text/csv,hi' }, ['f', 'f.csv', 'text/csv', 'hi']],
  [object({ f: { oneOf: [FILE, STRING] } }), { f: 'AgAD' }, ['f', 'AgAD']],
  [{ additionalProperties: FILE }, { body: { f: 'aGk=' } }, ['f', 'f', 'application/octet-stream', 'hi']],
  [object({ a: STRING }, { additionalProperties: FILE }), { a: 'aGk=' }, ['a', 'aGk=']],
  [
    object({ f: { ...STRING, contentMediaType: 'text/csv' } }),
    { f: 'a,b' },
    ['f', 'f.csv', 'text/csv', 'a,b'],
  ],
  [
    object({ f: { ...STRING, contentMediaType: 'image/png' } }),
    { f: 'aGk=' },
    ['f', 'f.png', 'image/png', 'hi'],
  ],
  [
    object({ f: { ...STRING, contentMediaType: 'image/png', contentEncoding: 'base64' } }),
    { f: 'aGk=' },
    ['f', 'f.png', 'image/png', 'aGk='],
  ],
])('multipart %j with %j', async (schema, args, expected) => {
  const { sent } = await open(documentOf(bodyOf(schema, 'multipart/form-data')));
  const [[name, part]] = await formOf(await sent(args));
  expect(typeof part === 'string' ? [name, part] : [name, part.name, part.type, await part.text()]).toEqual(
    expected,
  );
});

test('text is labelled as the UTF-8 that it is', async () => {
  const { sent } = await open(documentOf(bodyOf(STRING, 'text/plain; charset=iso-8859-1')));
  expect(await sent({ body: 'é' })).toMatchObject({
    headers: { 'content-type': 'text/plain; charset=utf-8' },
    text: 'é',
  });
});
