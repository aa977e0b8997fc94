import { expect, test } from 'vitest';
import { folderWith, pegboard } from '../support/cli.ts';
import { bodyOf, documentOf, object, open, query, ref, STRING } from './support.ts';

const fixed = { tenant: 'mine' };

test.each(['application/x-www-form-urlencoded', 'multipart/form-data'])(
  'an exploded object in %s cannot set a fixed name',
  async (type) => {
    const body = bodyOf(object({ tenant: STRING, m: { type: 'object' } }), type, {
      encoding: { m: { explode: true } },
    });
    const { sent, refusal } = await open(documentOf(body), { fixed });
    expect(await refusal({ m: { tenant: 'other' } })).toContain('"m" must not set "tenant"');
    expect(await refusal({ m: { 'tenant[]': 'other' } })).toContain('must not set');
    const request = await sent({ m: { a: 'b' } });
    expect([...(await new Response(request.body, request).formData())]).toEqual([
      ['tenant', 'mine'],
      ['a', 'b'],
    ]);
  },
);

test('the body cannot repeat a fixed or a renamed parameter', async () => {
  const body = bodyOf(object({ a: STRING }, { additionalProperties: true }));
  const primitives = [{ source: { operationId: 'it' }, parameters: [{ param: 'id', name: 'order_id' }] }];
  const { sent, refusal } = await open(documentOf({ parameters: [query('tenant'), query('id')], ...body }), {
    fixed,
    primitives,
  });
  expect(await refusal({ tenant: 'other' })).toContain('"tenant" is not a known argument');
  expect(await refusal({ id: '1' })).toContain('"id" is not a known argument');
  expect(await sent({ b: 1, order_id: '1' })).toMatchObject({ url: '/it?tenant=mine&id=1', text: '{"b":1}' });
});

test('the query cannot repeat a fixed field', async () => {
  const operation = { parameters: [query('m', { type: 'object' })], ...bodyOf(object({ tenant: STRING })) };
  const { refusal } = await open(documentOf(operation), { fixed });
  expect(await refusal({ m: { tenant: 'other' } })).toContain('must not set "tenant"');
});

test.each([
  { oneOf: [ref('A'), object({ tenant: STRING, b: STRING })] },
  { anyOf: [{ oneOf: [ref('A')] }, { type: 'null' }] },
  object({ tenant: STRING, a: STRING }, { required: ['tenant'], discriminator: { propertyName: 'a' } }),
  { required: ['tenant'], oneOf: [ref('A')] },
])('a fixed field in the body %j is sent, and not shown', async (union) => {
  const A = object({ tenant: STRING, a: STRING }, { required: ['tenant', 'a'] });
  const { schema, sent, refusal, messages } = await open(
    documentOf(bodyOf(union), { components: { schemas: { A } } }),
    { fixed },
  );
  expect(messages).toBe('');
  expect(JSON.stringify(schema)).not.toContain('tenant');
  expect((await sent({ body: { a: '1' } })).text).toBe('{"a":"1","tenant":"mine"}');
  expect(await refusal({ body: { a: '1', tenant: 'other' } })).toContain('must not set "tenant"');
});

test('configured values keep their spelling, and take the type of their field', async () => {
  const number = { type: 'number' };
  const fields = {
    n: { type: 'integer' },
    f: { type: 'boolean' },
    s: STRING,
    o: object({ r: { type: 'array', items: number } }),
  };
  const cwd = folderWith({
    'api.json': documentOf({ parameters: [query('v', number)], ...bodyOf(object(fields)) }),
    'pegboard.yaml': `sources:
  api:
    openapi: api.json
    baseUrl: http://127.0.0.1:1
    timeout: 2.50
    headers: { X-Version: 2.0, X-Account: 00123 }
    fixed: { v: 1.10, n: "\${N:-5}", f: "\${F:-true}", s: 007, o: { r: [0.50, .5] } }`,
  });
  const { stdout } = await pegboard(['call', 'it', '--dry-run'], { cwd });
  for (const part of [
    '/it?v=1.10\n',
    'x-version: 2.0\n',
    'x-account: 00123\n',
    '{"n":5,"f":true,"s":"007","o":{"r":[0.5,0.5]}}',
  ])
    expect(stdout).toContain(part);
});

test('a Cookie header cannot set a fixed cookie', async () => {
  const parameters = [query('tenant', STRING, { in: 'cookie' }), query('Cookie', STRING, { in: 'header' })];
  const { refusal, sent } = await open(documentOf({ parameters }), { fixed });
  expect(await refusal({ Cookie: 'a=1; tenant=theirs' })).toContain('tenant');
  expect((await sent({ Cookie: 'a=1' })).headers.cookie.split('; ').toSorted()).toEqual([
    'a=1',
    'tenant=mine',
  ]);
});
