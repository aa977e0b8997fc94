import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_MESSAGE_BYTES } from '../../src/model/limits.ts';
import { createLineWriter, readLines } from '../../src/protocol/lines.ts';

async function linesOf(bytes, size) {
  const count = Math.ceil(bytes.length / size);
  const input = Readable.from(
    Array.from({ length: count }, (_, at) => bytes.subarray(at * size, (at + 1) * size)),
  );
  const lines = [];
  readLines(
    input,
    (line) => lines.push(line.toString()),
    (start) => lines.push({ tooLarge: start.toString('utf8', 0, 3) }),
    (end) => lines.push({ end: end.toString().slice(-3) }),
  );
  await once(input, 'end');
  return lines;
}

test('reads the same lines wherever the chunks are cut, with or without a last newline', async () => {
  const lines = fc.array(fc.string({ unit: 'grapheme', minLength: 1 }));
  const property = fc.asyncProperty(
    lines,
    fc.integer({ min: 1, max: 9 }),
    fc.boolean(),
    async (sent, size, ends) => {
      expect(await linesOf(Buffer.from(sent.join('\n') + (ends ? '\n' : '')), size)).toEqual(sent);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('skips empty lines', async () => {
  expect(await linesOf(Buffer.from('\n\r\na\n\n'), 4)).toEqual(['a']);
});

test('takes a line at the limit, reports a longer one once, and reads on', async () => {
  const text = `${'a'.repeat(MAX_MESSAGE_BYTES)}\nbcd${'e'.repeat(2 * MAX_MESSAGE_BYTES)}fg\nnext\n`;
  const [first, ...rest] = await linesOf(Buffer.from(text), 65_536);
  expect(first).toHaveLength(MAX_MESSAGE_BYTES);
  expect(rest).toEqual([{ tooLarge: 'bcd' }, { end: 'efg' }, 'next']);
});

test('writes the messages of one turn together', async () => {
  const writes = [];
  const output = new Writable({
    writev(chunks, done) {
      writes.push(chunks.map(({ chunk }) => chunk).join(''));
      done();
    },
  });
  const writer = createLineWriter(output);
  writer.write('1');
  await Promise.resolve();
  writer.write(['[', Buffer.from('2'), ']']);
  await expect.poll(() => writes).toEqual(['1\n[2]\n']);
});
