import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/io/json.ts';
import { parseData } from '../../src/io/parse.ts';

test('JSON keeps long integers, and strings that look like them', async () => {
  const long = fc
    .bigInt({ min: 2n ** 53n, max: 10n ** 30n })
    .chain((value) => fc.constantFrom(value, -value));
  const text = fc.string({ unit: fc.constantFrom('"', '\\', ':', ',', ' ', '9007199254740993') });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      long,
      text,
      fc.constantFrom(0.12345678901234568, 1e300, 2 ** 53 - 1),
      fc.array(tie('value')),
      fc.dictionary(text, tie('value')),
    ),
  }));
  const property = fc.property(value, fc.constantFrom(0, 2), (data, indent) => {
    expect(parseJson(stringifyJson(data, indent))).toEqual(data);
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test.each(['{9007199254740993 :1}', '[09007199254740993]', '[9007199254740993 1]'])(
  '%s is no JSON',
  (text) => {
    expect(() => parseJson(text)).toThrow(SyntaxError);
  },
);

test.each([
  ['a.json', '{"__proto__": {"a": 9007199254740993}}'],
  ['a.json', '// saved by an editor\n{"__proto__": {"a": 9007199254740993, /* last */ },}'],
  ['a.yaml', '__proto__:\n  <<: {a: 9007199254740993}'],
  ['a.yaml', '__proto__: {\n  a: 9007199254740993,\n}'],
])('%s: %j keeps its digits and its keys', (file, text) => {
  expect(stringifyJson(parseData(text, file))).toBe('{"__proto__":{"a":9007199254740993}}');
});

const bomb = Array.from(
  { length: 12 },
  (_, n) =>
    `a${n}: &a${n} [${Array(9)
      .fill(n ? `*a${n - 1}` : 'x')
      .join()}]`,
);

test.each([
  ['a.yaml', bomb.join('\n'), 'aliases expand'],
  ['a.yaml', `b: [\n]\n${bomb.join('\n')}`, 'alias'],
  ['a.yaml', 'a: &a [*a]', 'alias'],
  ['a.yaml', 'a: 1\n b: [', 'YAML is broken'],
  ['a.json', '{"a": }', 'JSON is broken'],
  ['a.json', '['.repeat(100_000) + ']'.repeat(100_000), 'nests deeper'],
  ['a.json', '['.repeat(16_000_000), 'nests deeper'],
  ['a.json', '<!DOCTYPE html>', 'HTML page'],
  ['a.json', '```json\n{}\n```', 'code fence'],
])('bad input %# in %s is refused with its cause', (file, text, cause) => {
  expect(() => parseData(text, file)).toThrow(cause);
});
