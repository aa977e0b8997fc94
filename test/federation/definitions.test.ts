import { describe, expect, test } from 'vitest';
import { ERAS, namesOf } from '../support/clients.ts';
import { commandOn, gatewayOf, jsonFrom, logged, rawSession, run, scripted, textFrom } from './support.ts';

const OBJECT = { type: 'object' };
const listing = (tools, rest = {}) => scripted({ results: { 'tools/list': { tools } } }, rest);

describe('lists', () => {
  test('every page is read, an empty cursor is a cursor, and a repeat ends the list', async () => {
    const pages = {
      first: { tools: ['a'], nextCursor: '' },
      '': { tools: [], nextCursor: 'x' },
      x: { tools: ['b'], nextCursor: 'y' },
      y: { tools: ['c'], nextCursor: 'x' },
    };
    expect(await namesOf(await (await gatewayOf({ one: scripted({ pages }) })).connect())).toEqual([
      'a',
      'b',
      'c',
    ]);
  });

  test('a list that its server calls private stays out of shared caches', async () => {
    const one = scripted({ results: { 'tools/list': { tools: [], cacheScope: 'private' } } });
    const client = await (await gatewayOf({ one })).connect('modern');
    expect(await client.listTools()).toMatchObject({ cacheScope: 'private' });
  });

  test('a list that is broken, missing or never sent does not cost the tools', async () => {
    const capabilities = { tools: {}, prompts: {}, resources: {} };
    const gateway = await gatewayOf({
      one: scripted({ capabilities, results: { 'prompts/list': {} }, ignores: ['resources/list'] }),
    });
    const client = await gateway.connect();
    await expect.poll(() => textFrom(client, 'echo')).toBe('{}');
    await logged(gateway, 'source "one" did not list its prompts');
  });
});

test('a definition that clients would reject is withheld alone, with a warning', async () => {
  const faults: Record<string, [object, string]> = {
    no_schema: [{ inputSchema: undefined }, 'inputSchema must be an object'],
    no_type: [{ inputSchema: {} }, 'inputSchema.type must be "object"'],
    true_property: [
      { inputSchema: { ...OBJECT, properties: { a: true } } },
      'inputSchema.properties.a must be an object',
    ],
    bad_required: [{ inputSchema: { ...OBJECT, required: true } }, 'inputSchema.required must be a list'],
    null_text: [{ description: null }, 'description must be a string'],
    bad_hint: [{ annotations: { readOnlyHint: 'yes' } }, 'annotations.readOnlyHint must be true or false'],
    bad_icon: [{ icons: [{ src: 'a', sizes: '1x1' }] }, 'icons.0.sizes must be a list'],
    dangling: [
      { outputSchema: { ...OBJECT, properties: { a: { $ref: '#/$defs/gone' } } } },
      'its outputSchema cannot be compiled',
    ],
    bad_pattern: [
      { outputSchema: { ...OBJECT, properties: { a: { pattern: '(?P<a>' } } } },
      'its outputSchema cannot be compiled',
    ],
    bad_header: [
      { inputSchema: { ...OBJECT, properties: { a: { type: 'string', 'x-mcp-header': 'a b' } } } },
      'an x-mcp-header',
    ],
    task: [{ execution: { taskSupport: 'required' } }, 'it requires tasks'],
    good: [{}, 'an earlier tool has the same name'],
  };
  const tools = [
    { name: 'good', inputSchema: OBJECT, outputSchema: { ...OBJECT, properties: { at: { format: 'uri' } } } },
    {
      name: 'list',
      inputSchema: OBJECT,
      outputSchema: { type: 'array' },
      execution: { taskSupport: 'optional' },
    },
    ...Object.entries(faults).map(([name, [rest]]) => ({ name, inputSchema: OBJECT, ...rest })),
    null,
  ];
  const results = {
    'tools/list': { tools },
    'prompts/list': { prompts: [{ name: 'bad', arguments: {} }, { name: 'good' }] },
    'resources/list': {
      resources: [
        { name: 'bad', uri: 'a:b', annotations: { lastModified: '2026-02-30T00:00:00Z' } },
        { name: 'good', uri: 'a:c' },
      ],
    },
  };
  const one = scripted({ results, capabilities: { tools: {}, prompts: {}, resources: {} } });
  const gateway = await gatewayOf({ one });
  for (const era of ERAS) {
    const client = await gateway.connect(era);
    expect(await namesOf(client)).toEqual(['good', 'list']);
    expect((await client.listPrompts()).prompts).toEqual([{ name: 'good' }]);
    expect((await client.listResources()).resources).toEqual([{ name: 'good', uri: 'a:c' }]);
  }
  const { code, stdout, stderr } = await commandOn({ one }, ['check']);
  expect(code).toBe(0);
  for (const [name, [, fault]] of Object.entries(faults)) {
    expect(stdout + stderr).toContain(`tool "${name}" of source "one" is withheld: ${fault}`);
  }
});

test('unknown fields and big integers pass through in both directions', async () => {
  const raw = { name: 'raw', inputSchema: OBJECT, 'x-colour': { shade: 3 } };
  const send = await rawSession((await gatewayOf({ one: listing([raw]) })).url);
  expect(JSON.parse((await send({ id: 1, method: 'tools/list' })).text).result.tools).toEqual([raw]);
  const parts = [
    '{"jsonrpc":"2.0","id":ID,"result":{"content":[],"x-big":18446744073709551615,"x-got":LINE}}\n',
  ];
  const args = `{"parts":${JSON.stringify(parts)},"big":9007199254740993}`;
  const { text } = await send(
    `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"raw","arguments":${args}}}`,
  );
  expect(text).toContain('"x-big":18446744073709551615');
  expect(JSON.parse(text).result['x-got']).toContain('"big":9007199254740993');
});

test('a password that is also a word is masked in prose, and changes no name', async () => {
  const inputSchema = {
    ...OBJECT,
    properties: { title: { enum: ['received'] }, received: {} },
    required: ['received'],
  };
  const env = { DB_PASSWORD: 'received', AUTH_TYPE: 'everything' };
  const one = listing([{ name: 'received', description: 'Lists everything received.', inputSchema }], {
    env,
  });
  const client = await (await gatewayOf({ one })).connect();
  expect((await client.listTools()).tools).toEqual([
    { name: 'received', description: 'Lists everything [masked].', inputSchema },
  ]);
  expect(await textFrom(client, 'received')).toContain('"name":"[masked]"');
});

test('an override renames a tool and its arguments, and the server gets its own names', async () => {
  const inputSchema = {
    ...OBJECT,
    properties: { q: { type: 'string' }, like: { $ref: '#/properties/q' }, $top: { type: 'integer' } },
    required: ['q'],
    anyOf: [{ required: ['q', 'like'] }, { required: ['$top'] }],
  };
  const primitives = [
    {
      source: { tool: 'echo' },
      name: 'find',
      parameters: [{ param: 'q', name: 'query', description: 'Words.' }],
    },
  ];
  const client = await (
    await gatewayOf({ one: listing([{ name: 'echo', inputSchema }], { primitives }) })
  ).connect();
  expect((await client.listTools()).tools).toEqual([
    {
      name: 'find',
      inputSchema: {
        ...OBJECT,
        properties: {
          query: { type: 'string', description: 'Words.' },
          like: { $ref: '#/properties/query' },
          $top: { type: 'integer' },
        },
        required: ['query'],
        anyOf: [{ required: ['query', 'like'] }, { required: ['$top'] }],
      },
    },
  ]);
  expect(await run(client, 'find', { query: 'tea', q: 'coffee' })).toMatchObject({ isError: true });
  expect(await jsonFrom(client, 'find', { query: 'tea', $top: 1, more: true })).toEqual({
    q: 'tea',
    $top: 1,
    more: true,
  });
});

describe('on stdio', () => {
  test('a message is put together from any pieces, among banners and in a batch', async () => {
    const client = await (await gatewayOf({ one: scripted() })).connect();
    const bytes = Buffer.from(
      'Ready!\n[{"jsonrpc":"2.0","result":{"content":[{"type":"text","text":"茶"}]},"id":ID}]\r\n',
    );
    const cut = bytes.indexOf('茶') + 1;
    const parts = [bytes.subarray(0, cut), bytes.subarray(cut)].map((part) => part.toString('hex'));
    expect(await textFrom(client, 'raw', { parts, encoding: 'hex' })).toBe('茶');
  });

  test('an answer that is broken or over 16 MiB fails its own call alone', async () => {
    const client = await (await gatewayOf({ one: scripted() })).connect();
    const held = textFrom(client, 'hold');
    expect(await textFrom(client, 'huge', { bytes: 15 * 2 ** 20 })).toHaveLength(15 * 2 ** 20);
    expect(await textFrom(client, 'huge', { bytes: 17 * 2 ** 20 })).toContain('larger than 16 MiB');
    for (const line of ['{"jsonrpc":"2.0","id":ID,"result":{"a":NaN}}\n', '{"result":null,"id":ID}\n']) {
      expect(await textFrom(client, 'raw', { parts: [line] })).toContain('not valid MCP');
    }
    await run(client, 'release');
    expect(await held).toBe('released');
  });
});
