import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { flatten } from '../../src/openapi/schema/flatten.ts';
import { publish } from '../../src/openapi/schema/publish.ts';
import { createValidator } from '../../src/sources/validate/check.ts';
import { object, ref, STRING } from '../rest/support.ts';

/** The schema of a tool whose one argument, `a`, has this schema. */
function published(schema, schemas = {}, maxBytes = 16_384) {
  const document = { components: { schemas } };
  const links = [{ keyword: 'properties', key: 'a', use: flatten(document, schema) }];
  return publish(document, { constraints: { type: 'object' }, links }, 'input', maxBytes);
}
const many = (count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`n${index}`, make(index)]));

test.each([
  [{ type: 'array' }, { type: 'array', items: {} }],
  [
    { type: 'array', items: [STRING] },
    { type: 'array', prefixItems: [STRING], items: {} },
  ],
  [object({ any: true, never: false }, { required: ['never'] }), object({ any: {} })],
  [{ type: 'integer', enum: ['1', '2'] }, { type: 'integer' }],
  [
    { type: 'string', enum: ['a', true, 'a'], nullable: true },
    { type: ['string', 'null'], enum: ['a', 'true', null] },
  ],
  [
    { type: 'Number', minimum: 5, maximum: 1, multipleOf: 0, required: true, 'x-a': 1, xml: {} },
    { type: 'number' },
  ],
  [{ pattern: '^\\_[a\\-z]$' }, { pattern: '^_[a\\x2dz]$' }],
  [{ pattern: '(?i)a' }, {}],
  [
    { maximum: '12.5', minLength: '2', minimum: 'n/a' },
    { maximum: 12.5, minLength: 2 },
  ],
  [
    { allOf: [{ ...STRING, maxLength: 9 }, { maxLength: 5 }], nullable: true },
    { type: ['string', 'null'], maxLength: 5 },
  ],
  [{ oneOf: [{ ...STRING, format: 'date' }, STRING] }, { anyOf: [{ ...STRING, format: 'date' }, STRING] }],
  [
    { oneOf: [{ required: ['a'] }, { required: ['b'] }] },
    { oneOf: [{ required: ['a'] }, { required: ['b'] }] },
  ],
  [
    { allOf: [object({ a: STRING }, { additionalProperties: false }), object({ b: STRING })] },
    object({ a: STRING, b: STRING }, { additionalProperties: false }),
  ],
])('%j becomes %j', (schema, expected) => {
  expect(published(schema).properties.a).toEqual(expected);
});

test('only what is recursive, or large and shared, goes under $defs', () => {
  const schemas = {
    Small: object({ s: STRING }),
    Large: object(many(40, () => STRING)),
    Once: object(many(40, () => STRING)),
    Tree: object({ next: ref('Tree') }),
  };
  const uses = {
    s1: ref('Small'),
    s2: ref('Small'),
    l1: ref('Large'),
    l2: { allOf: [ref('Large')], description: 'Mine' },
    once: ref('Once'),
    tree: ref('Tree'),
  };
  const { properties, $defs } = published(object(uses), schemas);
  expect(Object.keys($defs).sort()).toEqual(['Large', 'Tree']);
  expect(properties.a.properties.l2).toEqual({ $ref: '#/$defs/Large', description: 'Mine' });
});

test('over budget, nested descriptions go first and then the deepest levels', () => {
  const inner = object(many(20, () => ({ ...STRING, description: 'x'.repeat(100) })));
  const schema = object({ inner }, { description: 'Kept' });
  expect(published(schema, {}, 5000).properties.a.properties.inner).toEqual(inner);
  expect(published(schema, {}, 1000).properties.a).toEqual(
    object({ inner: object(many(20, () => STRING)) }, { description: 'Kept' }),
  );
  expect(published(schema, {}, 300).properties.a.properties.inner).toEqual({
    type: 'object',
    description: 'Fields not shown.',
  });
  expect(published(schema, {}, 10).properties.a).toEqual({
    type: 'object',
    description: 'Kept (Fields not shown.)',
  });
});

test.each([
  ['doubles at each step', (next) => object({ a: next, b: next })],
  ['is a chain of lists', (next) => ({ type: 'array', items: next })],
  ['is a chain of bases', (next) => ({ allOf: [next, object({ a: STRING })] })],
])('a schema that %s, 5,000 times, is published', (_, step) => {
  const schemas = many(5000, (index) => (index === 4999 ? STRING : step(ref(`n${index + 1}`))));
  expect(JSON.stringify(published(ref('n0'), schemas)).length).toBeLessThanOrEqual(16_384);
});

test('whatever the document holds, the schema compiles in both dialects and its check ends', async () => {
  const junk = fc.constantFrom(true, false, null, -1, 2, 0.5, 'x', '(', [], ['a', 'a'], {});
  const type = fc.constantFrom('object', 'array', 'string', 'file', ['array', 'null'], 'nonsense');
  const leaves = [
    'required',
    'enum',
    'const',
    'nullable',
    'minimum',
    'exclusiveMinimum',
    'maxLength',
    'pattern',
    'readOnly',
    'examples',
    'description',
  ];
  const { schema } = fc.letrec((tie) => {
    const child = fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(ref('A'), ref('B'), ref('Gone'), true),
      tie('schema'),
    );
    const list = fc.array(child, { maxLength: 2 });
    const keywords = {
      type,
      properties: fc.dictionary(fc.constantFrom('a', 'b'), child),
      items: fc.oneof(child, list),
      additionalProperties: child,
      allOf: list,
      oneOf: list,
      anyOf: list,
      not: child,
    };
    const all = Object.entries({ ...keywords, ...Object.fromEntries(leaves.map((key) => [key, junk])) });
    return {
      schema: fc.subarray(all, { maxLength: 5 }).chain((some) => fc.record(Object.fromEntries(some))),
    };
  });
  const dialects = [Ajv, Ajv2020].map((Dialect) => new Dialect({ strict: false, logger: false }));
  const property = fc.property(
    schema,
    schema,
    fc.constantFrom(200, 16_384),
    junk,
    (A, B, maxBytes, value) => {
      const root = published(object({ a: ref('A') }), { A, B }, maxBytes);
      for (const ajv of dialects) ajv.compile(root);
      expect(createValidator(root)({ a: { a: value } }) ?? '').not.toContain('too deeply');
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 200 });
});

test.each([
  ['a type beside a reference yields to its target', { ...ref('Count'), type: 'string' }, 1, 'a'],
  [
    'a boolean bound stays with its own number',
    { allOf: [{ minimum: 0, exclusiveMinimum: true }, { minimum: 5 }] },
    5,
    4,
  ],
  ['nullable holds beside const', { ...STRING, const: 'a', nullable: true }, null, 'b'],
  ['a format under not refuses nothing', { ...STRING, not: { format: 'email' } }, 'a', {}],
  [
    'a look-ahead under if demands nothing',
    JSON.parse('{ "type": "string", "if": { "pattern": "^(?=x)" }, "then": { "minLength": 9 } }'),
    'a',
    {},
  ],
])('%s', (_, schema, good, bad) => {
  const check = createValidator(published(schema, { Count: { type: 'integer' } }));
  expect([check({ a: good }), check({ a: bad })]).toEqual([undefined, expect.any(String)]);
});

test('the branches of a condition that cannot be checked are still shown', () => {
  const branches = [
    ['then', object({ card: STRING })],
    ['else', object({ iban: STRING })],
  ];
  const schema = { ...object({}), if: object({ to: { format: 'email' } }), ...Object.fromEntries(branches) };
  expect(JSON.stringify(published(schema))).toMatch(/card.*iban/);
});
