import { describe, expect, test } from 'vitest';
import { matchesTemplate } from '../../src/catalog/uri-template.ts';
import { catalogOf, operation, sourceOf, toolOf } from './sources.ts';

const one = (tools, selection = {}, settings = {}) =>
  catalogOf([sourceOf('api', tools, selection)], settings);
const argumentsOf = (inputs, selection = {}) =>
  one([operation('PUT /a', 'put', inputs)], selection).exposed[0].arguments.map(({ name }) => name);
const renaming = (...parameters) => ({ primitives: [{ source: { operationId: 'put' }, parameters }] });
const messages = (catalog) => catalog.errors.map(({ message }) => message).join('\n');

describe('tool names', () => {
  test('an id with nothing legal in it is derived from the path', () => {
    expect(one([operation('GET /v1/a-b/{id}', '一覧_取得')]).names).toEqual(['get_v1_a_b_id']);
  });

  test('a repaired id yields to the id that is spelt so', () => {
    expect(one([operation('GET /a', 'x.y'), operation('GET /b', 'x_y')]).names).toEqual([
      'x_y_8f34145d',
      'x_y',
    ]);
  });

  test('a hidden operation still counts for derived names, so that slices agree', () => {
    const tools = [operation('GET /orders/id'), operation('GET /orders/{id}')];
    const primitives = [{ source: { method: 'GET', path: '/orders/{id}' }, allow: true }];
    expect(one(tools, { primitives }).names).toEqual(['get_orders_id_705386b3']);
  });

  test('strict names keep their dots, with a warning', () => {
    const { names, diagnostics } = one([operation('GET /a', 'x.y')], { naming: 'strict' });
    expect([names, diagnostics.map(({ code }) => code)]).toEqual([['x.y'], ['unportable-name']]);
  });

  test('two overrides may swap names', () => {
    const primitives = [
      { source: { tool: 'a' }, name: 'b' },
      { source: { tool: 'b' }, name: 'a' },
    ];
    expect(one(['a', 'b'], { primitives })).toMatchObject({ names: ['b', 'a'], errors: [] });
  });

  test("the user's own collision is an error in a repairing source too, and --fix leaves it to the user", () => {
    const { errors } = one(['a', 'b'], { primitives: [{ source: { tool: 'a' }, name: 'b' }] });
    expect(errors).toMatchObject([
      { message: 'duplicate tool name "b": tool b and tool a share it.', fix: { list: undefined } },
    ]);
  });

  test.each([
    ['a reserved name', [], { reserved: ['x'] }],
    ['a built-in tool', [{ ...sourceOf('built-in', ['x']), isBuiltin: true }], {}],
    [
      "another source's override",
      [sourceOf('first', ['b'], { primitives: [{ source: { tool: 'b' }, name: 'x' }] })],
      {},
    ],
  ])('an override may not take the name of %s', (_, others, settings) => {
    const source = sourceOf('api', ['a'], { primitives: [{ source: { tool: 'a' }, name: 'x' }] });
    expect(messages(catalogOf([...others, source], settings))).toContain('duplicate tool name "x"');
  });

  test("an override comes before an earlier source's own name", () => {
    const later = sourceOf('two', ['a'], { primitives: [{ source: { tool: 'a' }, name: 'x' }] });
    expect(catalogOf([sourceOf('one', ['x']), later]).names).toEqual(['one__x', 'x']);
  });

  test('a prefixed name that is taken or too long gets the hash', () => {
    const long = 'n'.repeat(62);
    const { names } = catalogOf([sourceOf('one', ['x', long]), sourceOf('My two', ['x', 'My_two__x', long])]);
    expect(names).toEqual([
      'x',
      long,
      expect.stringMatching(/^My_two__x_[\da-f]{8}$/),
      'My_two__x',
      expect.stringMatching(/^My_two__n{47}_[\da-f]{8}$/),
    ]);
  });

  test('prefix: always spares only overrides', () => {
    expect(
      one(['a', 'b'], { primitives: [{ source: { tool: 'b' }, name: 'a' }] }, { prefix: 'always' }),
    ).toMatchObject({ names: ['api__a', 'a'], errors: [] });
  });

  test('behind a remote proxy names stay as they are', () => {
    expect(one(['a/b c'], { naming: 'verbatim' })).toMatchObject({ names: ['a/b c'], errors: [] });
  });
});

describe('argument names', () => {
  test.each([
    [
      ['query:$top', 'query:top'],
      ['top_2', 'top'],
    ],
    [
      ['path:id', 'query:id', 'query:path_id'],
      ['path_id_2', 'query_id', 'path_id'],
    ],
    [
      ['query:body', 'body:body'],
      ['query_body', 'body'],
    ],
    [
      ['query:$x', 'header:$x'],
      ['query_x', 'header_x'],
    ],
    [
      ['query:名', 'query:姓'],
      ['argument', 'argument_2'],
    ],
    [
      ['field:@a', 'field:$a'],
      ['a_2', 'a'],
    ],
    [
      [`query:${'n'.repeat(70)}a`, `query:${'n'.repeat(70)}b`],
      ['n'.repeat(64), `${'n'.repeat(62)}_2`],
    ],
  ])('%j become %j', (inputs, names) => expect(argumentsOf(inputs)).toEqual(names));

  test('an exact original name wins over a location in front', () => {
    const inputs = ['path:id', 'query:id', 'header:query_id'];
    expect(argumentsOf(inputs, renaming({ param: 'query_id', name: 'x' }))).toEqual([
      'path_id',
      'query_id',
      'x',
    ]);
    expect(argumentsOf(inputs, renaming({ param: 'query:id', name: 'x' }))).toEqual(['id', 'x', 'query_id']);
  });

  test.each([
    [[{ param: 'a', name: 'other' }], 'duplicate exposed parameter name "other"'],
    [[{ param: 'othr', name: 'x' }], 'unknown param "othr". Did you mean "other"?'],
    [
      [
        { param: 'a', name: 'x' },
        { param: 'query_a', name: 'y' },
      ],
      'two entries of parameters select the query parameter "a"',
    ],
  ])('the override %j is refused', (parameters, message) => {
    expect(
      messages(one([operation('PUT /a', 'put', ['query:a', 'query:other'])], renaming(...parameters))),
    ).toContain(message);
  });

  test("an MCP tool's arguments are never repaired", () => {
    expect(one([toolOf('a', { inputs: ['field:$top'] })]).exposed[0].arguments[0].name).toBe('$top');
  });
});

describe('selection', () => {
  const tools = [
    toolOf('list', { route: 'GET /orders', tags: ['a'] }),
    operation('PUT /orders/{id}', 'put'),
    operation('GET /orders/{id}/lines', 'lines'),
    operation('GET /ordersx', 'other'),
  ];

  test.each([
    [{ include: [{ paths: ['/orders/**'] }] }, ['list', 'put', 'lines']],
    [{ include: [{ paths: ['/orders/*'] }] }, ['put']],
    [{ include: [{ paths: ['/orders/{id}/**'], methods: ['GET'] }] }, ['lines']],
    [{ include: [{ names: ['li*'] }, { tags: ['a'] }] }, ['list']],
    [{ exclude: { methods: ['PUT'], tags: ['a'] } }, ['lines', 'other']],
    [
      {
        readOnly: true,
        primitives: [{ source: { operationId: 'list' }, annotations: { readOnlyHint: false } }],
      },
      ['lines', 'other'],
    ],
    [{ marks: { hidden: ['put'] }, primitives: [{ source: { operationId: 'put' }, allow: true }] }, []],
    [{ marks: { allowed: ['put'], hidden: [] } }, ['put']],
  ])('%j exposes %j', (selection, names) => expect(one(tools, selection).names).toEqual(names));

  test('a filter that matches nothing is pointed out', () => {
    expect(one(tools, { exclude: { names: ['lnes'] } }).diagnostics).toMatchObject([
      { severity: 'warning', message: 'the name "lnes" matches no tool. Did you mean "lines"?' },
    ]);
  });

  test.each([
    [{ exclude: { methods: ['POTS', 'PATCH'] } }, 'the method "POTS" matches no tool.'],
    [
      { marks: { hidden: ['lnes'] } },
      'the API blocks the operation "lnes", which it does not have. Did you mean "lines"?',
    ],
  ])('so is the guard %j', (selection, message) => {
    expect(one(tools, selection).diagnostics).toMatchObject([
      { severity: 'warning', message: expect.stringContaining(message) },
    ]);
  });

  test('a shared operationId cannot carry allow, and two entries cannot select one operation', () => {
    const shared = [operation('GET /a', 'x'), operation('GET /b', 'x')];
    expect(messages(one(shared, { primitives: [{ source: { operationId: 'x' }, allow: false }] }))).toContain(
      'cannot carry allow',
    );
    expect(
      messages(
        one(shared, {
          primitives: [{ source: { operationId: 'x' } }, { source: { method: 'GET', path: '/a' } }],
        }),
      ),
    ).toContain('two entries select GET /a');
  });
});

test.each([
  ['a://{id}/data', 'a://7/data', true],
  ['a://{id}/data', 'a://7/8/data', false],
  ['a://{id}', 'a://', false],
  ['a://{+path}.md', 'a://x/y.md.md', true],
  ['a://x{/parts*}{?q,r}', 'a://x/1/2?q=1&r=2', true],
  ['a://x{?q}', 'a://x', true],
  ['a://x{?q}', 'a://xy', false],
  [`a://${'{+a}'.repeat(40)}!`, `a://${'x'.repeat(4000)}`, false],
])('the template %s and a URI (%#)', (template, uri, matches) =>
  expect(matchesTemplate(template, uri)).toBe(matches),
);

test('the fixes for two strict sources take no name from each other, nor from a third', () => {
  const strictly = (id) => sourceOf(id, [operation(`GET /${id}`, 'a b')], { naming: 'strict' });
  const { errors } = catalogOf([strictly('one'), strictly('two'), sourceOf('three', ['a_b'])]);
  expect(new Set(['a_b', ...errors.map(({ fix }) => fix.primitive.name)]).size).toBe(3);
});
