import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { RpcError } from '../../src/model/rpc-error.ts';
import { LEGACY } from '../../src/protocol/legacy.ts';
import { readError } from '../../src/protocol/message.ts';
import { foreignMeta, SERVER_INFO } from '../../src/protocol/meta.ts';
import { MODERN, readClaims } from '../../src/protocol/modern.ts';

const sent = (value) => JSON.parse(JSON.stringify(value));

test('a modern result names its type and the gateway, and comes back to the neutral form', () => {
  const result = Object.freeze({ content: [], extra: 1, _meta: Object.freeze({ 'com.example/a': 1 }) });
  const written = sent(MODERN.writeToolResult(result, () => undefined));
  expect(written).toMatchObject({ resultType: 'complete', _meta: { [SERVER_INFO]: { name: 'pegboard' } } });
  expect(sent(MODERN.readResult(written))).toEqual(result);
});

test.each([
  [{}, false, { ttlMs: 0, cacheScope: 'public' }],
  [{ ttlMs: 500, cacheScope: 'public' }, true, { ttlMs: 500, cacheScope: 'private' }],
  [{ ttlMs: -1, cacheScope: 'private' }, false, { ttlMs: 0, cacheScope: 'private' }],
])('a read with the hints %j, where private is %s, has %j', (hints, isPrivate, expected) => {
  expect(MODERN.writeResult('resources/read', hints, isPrivate)).toMatchObject(expected);
  expect(sent(LEGACY.writeResult('resources/read', hints, isPrivate))).toEqual({});
});

test('a request for input keeps its type and has no cache hints', () => {
  const written = MODERN.writeResult('resources/read', { resultType: 'input_required' }, true);
  expect(sent(written)).toEqual({ resultType: 'input_required', _meta: expect.any(Object) });
});

test("a missing resource has each era's own code", () => {
  const error = readError('resources/read', { code: -32602, message: 'gone' });
  expect([MODERN, LEGACY].map((codec) => codec.writeError(error).code)).toEqual([-32602, -32002]);
  expect(readError('tools/call', new RpcError(-32602, 'bad')).code).toBe(-32602);
});

test('claims are read as they were written, and only foreign keys go on to the next hop', () => {
  const claims = { capabilities: { roots: {} }, logLevel: 'info' };
  const params = MODERN.writeParams({ _meta: { progressToken: 1, baggage: 'a=b' } }, claims);
  expect(readClaims(params)).toEqual(claims);
  expect(foreignMeta(params._meta)).toEqual({ baggage: 'a=b' });
});

test('a legacy client gets output that is no object under `result`, with a schema that still holds', () => {
  const leaf = { anyOf: [{ type: 'integer' }, { $ref: '#' }, { const: { $ref: '#' } }] };
  const tool = {
    name: 'tree',
    outputSchema: { type: 'array', items: { $ref: '#/$defs/default' }, $defs: { default: leaf } },
  };
  const [{ outputSchema }] = LEGACY.writeTools([tool]);
  const isValid = new Ajv2020().compile(sent(outputSchema));
  const wrap = (structuredContent) =>
    LEGACY.writeToolResult({ structuredContent }, () => tool).structuredContent;
  expect(isValid(wrap([1, [2], { $ref: '#' }]))).toBe(true);
  expect(isValid(wrap([1, ['two']]))).toBe(false);
  expect([null, 0, { a: 1 }].map(wrap)).toEqual([{ result: null }, { result: 0 }, { result: { a: 1 } }]);
});

test('a list and a result that need no wrapping stay the same objects', () => {
  const tools = [{ name: 'a', outputSchema: { type: 'object' } }];
  const result = { structuredContent: { a: 1 } };
  expect(LEGACY.writeTools(tools)).toBe(tools);
  expect(LEGACY.writeToolResult(result, () => tools[0])).toBe(result);
});
