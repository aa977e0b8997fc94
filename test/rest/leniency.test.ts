import { expect, test } from 'vitest';
import { folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { connectHttp, namesOf } from '../support/clients.ts';
import { bodyOf, documentOf, gatewayOf, object, open, query, STRING } from './support.ts';

const yamlWith = (lines) =>
  `openapi: 3.0.3\npaths:\n  /it:\n    get:\n      operationId: it\n      ${lines}\n`;

test.each([
  ['description: itâ\u0080\u0099s', 'itâ\u0080\u0099s'],
  ['description: !Sub a\n      x-a: !If [b, !!binary aGk=, !Map { c: !!timestamp 2020-01-01 }]', 'a'],
  ['description: a\n      description: b', 'b'],
  ['description: a\n---', 'a'],
  ['description: a\n      description: !Sub b\n      tags: [\n      ]', 'b'],
])('a YAML document with %j loads', async (lines, description) => {
  const { tools } = await open(yamlWith(lines));
  expect(tools[0].description).toBe(description);
});

test.each([
  ['pegboard.yaml', 'sources: {}\nsources: {}', 'duplicated mapping key'],
  ['pegboard.yaml', 'sources: { a: { command: !env A } }', 'unknown scalar tag'],
  ['api.yaml', `${yamlWith('')}x-tyk-api-gateway: {}\nx-tyk-api-gateway: {}`, 'duplicated mapping key'],
  ['api.yaml', `${yamlWith('')}---\na: 1`, 'several YAML documents'],
  ['api.yaml', Buffer.from(`\ufeff${yamlWith('')}`, 'utf16le'), 'UTF-16'],
])('file %# (%s) is refused with its cause', async (name, content, cause) => {
  const { code, stdout, stderr } = await pegboard(['check', name], { cwd: folderWith({ [name]: content }) });
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(cause)]);
});

test('a half-written file leaves the last catalog in place, until it is mended', async () => {
  const main = 'openapi: 3.0.3\npaths:\n  /a: { $ref: ./a.yaml }\n  /b: { get: { operationId: b } }';
  const cwd = folderWith({ 'api.yaml': main, 'a.yaml': 'get: { operationId: a }' });
  const gateway = await serve(['api.yaml', '--base-url', 'http://127.0.0.1:1'], { cwd });
  const client = await connectHttp('modern', `${gateway.origin}/mcp`);
  for (const [name, text, message] of [
    ['a.yaml', 'get: { operationId: ', 'YAML is broken'],
    ['a.yaml', '', 'it is empty'],
    ['api.yaml', 'openapi: 3.0.3\n', 'the document has no'],
  ]) {
    writeFiles(cwd, { [name]: text });
    await expect.poll(gateway.stderr).toContain(message);
    expect(await namesOf(client)).toEqual(['a', 'b']);
  }
  writeFiles(cwd, { 'api.yaml': main, 'a.yaml': 'get: { operationId: c }' });
  await expect.poll(() => namesOf(client)).toEqual(['c', 'b']);
});

test.each([{ paths: {} }, { webhooks: {} }, { components: {} }])(
  'a document with only %j loads, with a warning',
  async (rest) => {
    const gateway = await gatewayOf({ openapi: { openapi: '3.1.0', ...rest } });
    expect(gateway.diagnostics.map(({ code }) => code)).toEqual(['no-operations']);
  },
);

test('methods and places may have capitals, and a placeholder may be :name', async () => {
  const parameters = [
    { name: 'id', in: 'Path' },
    { name: 'q', in: 'Query' },
  ];
  const { sent, messages } = await open(
    documentOf({ parameters }, { path: '/users/:id/:raw', method: 'Get' }),
  );
  expect(await sent({ id: '7', q: 'a' })).toMatchObject({ method: 'GET', url: '/users/7/:raw?q=a' });
  expect(messages).toBe('');
});

test('each parameter that cannot be sent gets a warning', async () => {
  const places = { a: 'nowhere', 'Api Key': 'header', b: 'path', c: 'formData', d: 'body', e: 'body' };
  const parameters = Object.entries(places).map(([name, place]) => ({
    name,
    in: place,
    schema: object({ [name]: STRING }),
  }));
  const { messages, schema } = await open(documentOf({ parameters }, { swagger: '2.0' }));
  expect(messages.match(/(?<=goes without its parameter ")[^"]+/g)).toEqual(['a', 'Api Key', 'b', 'c', 'd']);
  expect(Object.keys(schema.properties)).toEqual(['e']);
});

test('an enum of strings whose spelling is lost admits the true values', async () => {
  const { sent } = await open(
    yamlWith('parameters: [{ name: v, in: query, schema: { type: string, enum: [1.10, 007, latest] } }]'),
  );
  expect((await sent({ v: '1.10' })).url).toBe('/it?v=1.10');
});

test('a required field that is no property can be sent, unless it is a slip', async () => {
  const body = bodyOf(object({ user_name: STRING }, { required: ['b', 'userName', 'id'] }));
  const { schema, sent } = await open(documentOf({ parameters: [query('id')], ...body }));
  expect([Object.keys(schema.properties), schema.required]).toEqual([['id', 'user_name', 'b'], ['b']]);
  expect((await sent({ b: 1 })).text).toBe('{"b":1}');
});

const ID = { ...STRING, readOnly: true };

test.each([
  [object({ id: ID }, { oneOf: [{ required: ['id', 'a'] }, { required: ['id', 'b'] }] }), { a: '1' }],
  [{ required: ['id', 'a'], oneOf: [object({ id: ID, a: STRING })] }, { a: '1' }],
  [
    {
      allOf: [
        object({ k: STRING }, { required: ['k'] }),
        { oneOf: [object({ a: STRING }, { additionalProperties: false })] },
      ],
    },
    { k: '1', a: '2' },
  ],
])('a union agrees with its holder: %j', async (schema, body) => {
  const { sent, refusal } = await open(documentOf(bodyOf(schema)));
  expect(JSON.parse((await sent({ body })).text)).toEqual(body);
  expect(await refusal({ body: {} })).toContain('required');
});

test('properties may be a reference', async () => {
  const { schema } = await open(documentOf(bodyOf(object({ $ref: 'all.json' }))), {
    files: { 'all.json': { a: STRING } },
  });
  expect(schema.properties).toEqual({ a: STRING });
});

test('an argument whose name lost its meaning says what it is sent as', async () => {
  const { schema } = await open(
    documentOf({ parameters: ['名称', '@type', 'type', 'a[b]'].map((name) => query(name)) }),
  );
  expect(Object.values(schema.properties).map(({ description }) => description)).toEqual([
    'Sent as "名称".',
    'Sent as "@type".',
    undefined,
    undefined,
  ]);
});

test('a blank in an override changes nothing', async () => {
  const primitives = [
    {
      source: { operationId: 'it' },
      description: null,
      annotations: null,
      parameters: [{ param: 'id', name: '' }],
    },
  ];
  const { tools } = await open(documentOf({ summary: 'Go', parameters: [query('id')] }), { primitives });
  expect(tools).toMatchObject([{ description: 'Go', inputSchema: { properties: { id: STRING } } }]);
});
