import { expect, test } from 'vitest';
import { hasBigint, isTooDeep } from '../../src/io/json.ts';

test('a bigint is found at any depth, and is no level of its own', () => {
  expect([1n, [{ a: [null, 1n] }], { a: [1, '1'] }].map((value) => hasBigint(value))).toEqual([
    true,
    true,
    false,
  ]);
  expect([isTooDeep([{ a: 1n }], 2), isTooDeep([{ a: [] }], 2)]).toEqual([false, true]);
});
