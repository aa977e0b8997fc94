import { expect, test } from 'vitest';
import { createValidator } from '../../src/sources/validate/check.ts';
import { object, STRING } from './support.ts';

const check = (schema, value) => createValidator(object({ a: schema }))({ a: value });

test.each([
  [{ multipleOf: 0.01 }, 19.99, 19.995, 'a multiple of 0.01'],
  [
    { type: 'integer', maximum: 9007199254740992n },
    9007199254740992n,
    9007199254740993n,
    'at most 9007199254740992',
  ],
  [{ enum: ['x', { b: 1 }] }, { b: 1 }, 'y', 'one of "x", {"b":1}'],
  [{ uniqueItems: true }, [9007199254740992n, 9007199254740993n], [{ b: 1 }, { b: 1 }], 'twice'],
  [{ pattern: '^(a+)+$' }, 'aaa', `${'a'.repeat(5000)}!`, 'must match pattern'],
  [{ pattern: '^\\s[\\sx]$' }, '\u00a0\u2003', 'xx', 'must match pattern'],
  [
    { items: object({ size: STRING }, { additionalProperties: false }) },
    [{}],
    [{}, { sise: '' }],
    '"a[1].sise" is not a known field. Did you mean "size"?',
  ],
  [
    { anyOf: [STRING, { type: 'null' }] },
    null,
    [],
    'must be a string, not an array. Or else: "a" must be null',
  ],
])('case %# accepts one value and explains the other', (schema, good, bad, message) => {
  expect(check(schema, good)).toBeUndefined();
  expect(check(schema, bad)).toContain(message);
});

test('formats and patterns with look-around are not enforced', () => {
  expect(check({ format: 'email', pattern: '^(?!x)' }, 'x')).toBeUndefined();
});

test('every faulty argument is named at once', () => {
  const validate = createValidator(
    object({ olderThan: STRING, n: STRING }, { required: ['olderThan'], additionalProperties: false }),
  );
  expect(validate({ older_than: '', n: 1 })).toBe(
    'Invalid arguments:\n- "older_than" is not a known argument. Did you mean "olderThan"?\n- "n" must be a string, not 1.\n- "olderThan" is required.',
  );
});

test('keywords at the root hold, and $async lets nothing through', () => {
  const validate = createValidator({
    $async: true,
    type: 'object',
    anyOf: [{ required: ['a'] }, { required: ['b'] }],
  });
  expect(validate({ b: 1 })).toBeUndefined();
  expect(validate({})).toContain('"a" is required');
});

test('a recursive union that would take exponential time is refused', () => {
  const branch = (op) => object({ arg: { $ref: '#/$defs/E' }, op: { const: op } });
  const validate = createValidator({
    ...object({ a: { $ref: '#/$defs/E' } }),
    $defs: { E: { anyOf: [branch('x'), branch('y')] } },
  });
  const nest = (depth) => (depth === 0 ? {} : { arg: nest(depth - 1), op: 'y' });
  expect(validate({ a: nest(5) })).toBeUndefined();
  expect(validate({ a: nest(60) })).toContain('too deeply nested');
});

test('a tool with thousands of arguments is checked', () => {
  const properties = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`n${index}`, STRING]));
  const validate = createValidator(object(properties, { additionalProperties: STRING }));
  expect(validate({ n5: 'x', more: 'x' })).toBeUndefined();
  expect(validate({ n5: 'x', more: 1 })).toContain('"more" must be a string');
});

test.each([
  ['the root', object({ n: STRING, next: { $ref: '#' } })],
  [
    'definitions',
    object({ next: { $ref: '#/definitions/N' } }, { definitions: { N: object({ n: STRING }) } }),
  ],
])('a schema may refer to %s', (_, schema) => {
  expect(createValidator(schema)({ next: { n: 'x' } })).toBeUndefined();
  expect(createValidator(schema)({ next: { n: 1 } })).toContain('"next.n" must be a string');
});
