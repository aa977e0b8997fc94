import { expect, test } from 'vitest';
import { hasBigint, isTooDeep, tryParseJson } from '../../src/io/json.ts';

test('a bigint is found at any depth, and is no level of its own', () => {
  expect([1n, [{ a: [null, 1n] }], { a: [1, '1'] }].map((value) => hasBigint(value))).toEqual([
    true,
    true,
    false,
  ]);
  expect([isTooDeep([{ a: 1n }], 2), isTooDeep([{ a: [] }], 2)]).toEqual([false, true]);
});

test('a large text is known to hold a bigint, or none, wherever that stands', () => {
  const withLast = (last) => tryParseJson(`{"list":[${'1,'.repeat(5000)}${last}]}`);
  expect(['2', '9007199254740993'].map((last) => hasBigint(withLast(last)))).toEqual([false, true]);
  expect(withLast(`9007199254740993,${'['.repeat(300)}${']'.repeat(300)}`)).toBeUndefined();
});
