import { expect, test } from 'vitest';
import { fingerprintOf } from '../../src/openapi/fingerprint.ts';
import { readOperations } from '../../src/openapi/operations.ts';
import { bodyOf, object, ref, STRING } from '../rest/support.ts';

const documentWith = (changed = {}, responses = {}) => ({
  openapi: '3.0.3',
  paths: Object.fromEntries(
    ['A', 'B', 'Apart'].map((name) => [`/${name}`, { post: { ...bodyOf(ref(name)), responses } }]),
  ),
  components: {
    schemas: {
      A: object({ b: ref('B') }),
      B: object({ a: ref('A'), example: ref('Leaf') }),
      Leaf: STRING,
      Apart: STRING,
      ...changed,
    },
  },
});
const printsOf = (document) =>
  readOperations(document).operations.map((operation) => fingerprintOf(document, operation));
const reversed = (value) =>
  typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(
        Object.entries(value)
          .map(([key, child]) => [key, reversed(child)])
          .reverse(),
      )
    : value;

test('a fingerprint depends on neither the order of keys, nor the order of asking, nor responses', () => {
  const expected = printsOf(documentWith());
  expect(printsOf(reversed(documentWith()))).toEqual(expected);
  expect(printsOf(documentWith({}, { 200: { description: 'New' } }))).toEqual(expected);
  const document = documentWith();
  expect(
    readOperations(document)
      .operations.toReversed()
      .map((one) => fingerprintOf(document, one)),
  ).toEqual(expected.toReversed());
});

test('a change reaches the operations that reach it, through cycles too', () => {
  const before = printsOf(documentWith());
  const after = printsOf(documentWith({ Leaf: { type: 'integer' } }));
  expect(after.map((print, index) => print === before[index])).toEqual([false, true, false]);
});

test('a change at the end of a long chain is seen', () => {
  const chain = Array.from({ length: 20_000 }, (_, index) => [
    index === 0 ? 'Leaf' : `n${index}`,
    object({ next: ref(`n${index + 1}`) }),
  ]);
  const printWith = (n20000) => printsOf(documentWith({ ...Object.fromEntries(chain), n20000 }))[0];
  expect(printWith(STRING)).not.toBe(printWith({ type: 'integer' }));
});

test.each([
  ['examples', (text) => [text]],
  ['default', (text) => ({ 'x-note': text })],
  ['enum', (text) => [{ example: text }]],
])('all of a published %s counts', (keyword, valueOf) => {
  const [before, after] = ['a', 'b'].map((text) =>
    printsOf(documentWith({ Apart: { [keyword]: valueOf(text) } })),
  );
  expect(after.map((print, index) => print === before[index])).toEqual([true, false, true]);
});
