import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RpcError } from '../../src/model/rpc-error.ts';
import {
  asMessage,
  leadingId,
  parseMessage,
  trailingId,
  writeResult,
  writeSplicedResult,
} from '../../src/protocol/message.ts';

const read = (text) => asMessage(parseMessage(text));
const nested = (levels) => `${'['.repeat(levels)}${']'.repeat(levels)}`;

test.each([
  ['{"jsonrpc":"2.0","id":0,"method":"ping"}'],
  ['{"jsonrpc":"2.0","id":"","method":"ping","params":{}}'],
  ['{"jsonrpc":"2.0","method":"notifications/initialized"}'],
  ['{"jsonrpc":"2.0","id":1,"result":{}}'],
  ['{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}'],
])('takes %s', (text) => expect(read(text)).toEqual(JSON.parse(text)));

test.each([
  ['{"jsonrpc":', /not valid JSON/],
  ['7', /must be an object/],
  ['{"id":1,"method":"ping"}', /"jsonrpc"/],
  ['{"jsonrpc":"2.0","id":null,"method":"ping"}', /"id"/],
  ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', /"id"/],
  ['{"jsonrpc":"2.0","id":1,"method":7}', /"method"/],
  ['{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}', /"params"/],
  ['{"jsonrpc":"2.0","id":1}', /"result"/],
  ['{"jsonrpc":"2.0","id":1,"error":"no"}', /"error"/],
])('refuses %s', (text, cause) => expect(() => read(text)).toThrow(cause));

test('takes 200 levels of nesting and no more, whichever parser reads them', () => {
  expect(parseMessage(nested(200))).toHaveLength(1);
  for (const text of [nested(201), nested(4_000_000), `[12345678901234567890,${nested(100_000)}]`]) {
    expect(() => parseMessage(text)).toThrow(/deeper than 200/);
  }
});

test('does not take brackets in a large string for nesting', () => {
  const value = { a: `\\"${'['.repeat(2_000_000)}\\`, b: ['{'.repeat(300)] };
  expect(parseMessage(JSON.stringify(value))).toEqual(value);
});

test('keeps the digits of a big integer, as an id too', () => {
  const text = '{"jsonrpc":"2.0","id":9007199254740993,"result":{"n":-12345678901234567890}}';
  const { id, result } = read(text);
  expect(writeResult(id, result)).toBe(text);
});

test('fails on any JSON only with an RpcError', async () => {
  const part = fc.option(fc.jsonValue(), { nil: undefined });
  const message = fc.record({
    jsonrpc: fc.constant('2.0'),
    id: part,
    method: part,
    params: part,
    error: part,
  });
  const check = (value) => {
    try {
      return typeof read(JSON.stringify(value)) === 'object';
    } catch (error) {
      return error instanceof RpcError;
    }
  };
  await fc.assert(fc.property(message, check), { seed: 1 });
});

test.each([[{}], [{ ttlMs: undefined }], [{ ttlMs: 0 }]])(
  'splices serialised members in before %j',
  (rest) => {
    const text = [writeSplicedResult('a"b', Buffer.from('"tools":[]'), rest)].flat().join('');
    expect(JSON.parse(text)).toEqual({ jsonrpc: '2.0', id: 'a"b', result: { tools: [], ...rest } });
  },
);

test.each([
  ['{"jsonrpc":"2.0","id":7,"method":"tools/call","par', 7],
  ['{ "id": "a", "jsonrpc', 'a'],
  ['{"method":"tools/call","params":{"id":7,"name":', null],
])('finds the id at the start of %s', (start, id) => expect(leadingId(Buffer.from(start))).toBe(id));

test.each([
  ['aaa"}},"jsonrpc":"2.0","id":7}', 7],
  ['aaa"},"id":"a","jsonrpc":"2.0"}\r', 'a'],
  ['aaa","id":7}}', null],
])('finds the id at the end of %s', (end, id) => expect(trailingId(Buffer.from(end))).toBe(id));
