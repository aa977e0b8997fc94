import { Writable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeText } from '../../src/protocol/escape.ts';
import { keepSpelling, writeToolResult } from '../../src/protocol/long-result.ts';
import { sizeOf, writeParts } from '../../src/protocol/wire.ts';

const bytesOf = (part) =>
  part.octets === undefined ? Buffer.from(part) : Buffer.from(part.octets, 'latin1');

function textOf(wire) {
  const parts = [wire].flat();
  const bytes = Buffer.concat(parts.map(bytesOf));
  expect(sizeOf(parts)).toBe(bytes.length);
  return bytes.toString();
}

test('every pair of characters up to U+00FF is escaped as JSON.stringify does it', () => {
  const wrong = Array.from({ length: 2 ** 16 }, (_, pair) =>
    String.fromCharCode(pair & 0xff, pair >> 8),
  ).filter((text) => `"${escapeText(text).map(bytesOf).join('')}"` !== JSON.stringify(text));
  expect(wrong).toEqual([]);
});

test('any text survives escaping, wherever it is sliced', async () => {
  const unit = fc.oneof(
    { weight: 30, arbitrary: fc.constantFrom('"', '\\', '\n', '\t', 'a', 'é', '鋼', '😀', '\u2028', '\x7f') },
    fc.constantFrom('\0', '\x1f', '\ud83d', '\ude00'),
  );
  const cases = [fc.string({ unit, minLength: 1 }), fc.integer({ min: 1, max: 120_000 })] as const;
  await fc.assert(
    fc.property(...cases, (piece, length) => {
      const text = ''.padEnd(length, piece);
      return JSON.parse(`"${textOf(escapeText(text))}"`) === text;
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each(['鋼', '"', '\0'])('a text of nothing but %j fits', (character) => {
  const text = character.repeat(100_001);
  expect(`"${textOf(escapeText(text))}"` === JSON.stringify(text)).toBe(true);
});

test('long and short values keep their places, and the result is left as it was', () => {
  const content = ['"a"'.repeat(9000), 'short', 'é\n'.repeat(9000)].map((text) => ({ type: 'text', text }));
  const result = { structuredContent: { a: 1 }, content: [...content, null, { text: 7 }], _meta: { b: 2 } };
  const before = structuredClone(result);
  expect(textOf(writeToolResult('x', result))).toBe(JSON.stringify({ jsonrpc: '2.0', id: 'x', result }));
  expect(result).toEqual(before);
});

test('a very long message waits for its reader as bytes, not on the heap', () => {
  const chunks = [];
  const output = new Writable({
    decodeStrings: false,
    write: (chunk, _, done) => done(void chunks.push(chunk)),
  });
  const result = { content: [{ type: 'text', text: 'é"'.repeat(2 ** 20) }] };
  writeParts(output, [writeToolResult(1, result)].flat());
  expect(Buffer.concat(chunks).toString() === JSON.stringify({ jsonrpc: '2.0', id: 1, result })).toBe(true);
});

test('structured content goes out as it was spelt, on one line', () => {
  const json = `{\r\n "price": 1.10,\n "note": "é\\n${'x'.repeat(9000)}"\n}`;
  const structuredContent = JSON.parse(json);
  const result = { structuredContent, content: [{ type: 'text', text: json }] };
  keepSpelling(structuredContent, json);
  const text = textOf(writeToolResult(1, result));
  expect(text).toContain('"structuredContent":{ "price": 1.10, "note"');
  expect(text).not.toMatch(/[\r\n]/);
  expect(JSON.parse(text).result).toEqual(result);
});
