import { validateHeaderValue } from 'node:http';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { headerParameters } from '../../src/protocol/header-parameters.ts';
import { mirrorHeaders, verifyParameterHeaders, verifyRoutingHeaders } from '../../src/protocol/headers.ts';

const marked = (type, name = 'V') => ({ type, 'x-mcp-header': name });
const schemaOf = (properties) => ({ type: 'object', properties });
const SCHEMA = schemaOf({ v: marked('string'), deep: schemaOf({ constructor: marked('integer', 'Count') }) });
const mirror = (args) => mirrorHeaders('tools/call', { name: 'a', arguments: args }, SCHEMA);

test.each([
  ['us-west1', 'us-west1'],
  ['', ''],
  ['Hello, 世界', '=?base64?SGVsbG8sIOS4lueVjA==?='],
  [' padded ', '=?base64?IHBhZGRlZCA=?='],
  ['line1\nline2', '=?base64?bGluZTEKbGluZTI=?='],
  ['=?base64?literal?=', '=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?='],
  [true, 'true'],
])('writes %j as the specification does', (v, header) => expect(mirror({ v })['mcp-param-v']).toBe(header));

test('follows nested properties, and leaves out what is null or absent', () => {
  const always = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'a' };
  expect(mirror({ v: null, deep: {} })).toEqual(always);
  expect(mirror({ deep: { constructor: -7 } })).toEqual({ ...always, 'mcp-param-count': '-7' });
});

test('what it writes is a legal header, and verifies against that text alone', async () => {
  const property = fc.property(fc.string({ unit: 'binary' }), (text) => {
    const params = { name: text, arguments: { v: text } };
    const headers = mirrorHeaders('tools/call', params, SCHEMA);
    for (const [name, value] of Object.entries(headers)) validateHeaderValue(name, value);
    verifyRoutingHeaders(headers, 'tools/call', params);
    verifyParameterHeaders(headers, params.arguments, SCHEMA);
    expect(() => verifyRoutingHeaders(headers, 'tools/call', { name: `${text}x` })).toThrow(/mcp-name/);
    expect(() => verifyParameterHeaders(headers, { v: `${text} ` }, SCHEMA)).toThrow(/mcp-param-v/);
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  ['a missing header', {}, { v: 'Hello' }],
  ['a header with no argument', { 'mcp-param-v': 'Hello' }, {}],
  ['base64 without padding', { 'mcp-param-v': '=?base64?SGVsbG8?=' }, { v: 'Hello' }],
  ['stray characters in base64', { 'mcp-param-v': '=?base64?SGVs!bG8=?=' }, { v: 'Hello' }],
  ['raw bytes beyond ASCII', { 'mcp-param-v': 'é' }, { v: 'é' }],
  ['a number in another base', { 'mcp-param-count': '0x2a' }, { deep: { constructor: 42 } }],
])('refuses %s', (_, headers, args) => {
  expect(() => verifyParameterHeaders(headers, args, SCHEMA)).toThrow(
    expect.objectContaining({ code: -32020 }),
  );
});

test('compares integers by value', () => {
  const verify = () =>
    verifyParameterHeaders({ 'mcp-param-count': '42.0' }, { deep: { constructor: 42 } }, SCHEMA);
  expect(verify).not.toThrow();
});

test.each([
  [{ a: marked('string', 'No Spaces') }, /header name/],
  [{ a: marked('string', '') }, /header name/],
  [{ a: marked('number') }, /string, integer or boolean/],
  [{ a: marked('string', 'x'), b: marked('string', 'X') }, /twice/],
  [{ a: { type: 'array', items: marked('string') } }, /"properties" alone/],
  [{ a: { anyOf: [schemaOf({ b: marked('string') })] } }, /"properties" alone/],
])('finds the fault in %j', (properties, fault) =>
  expect(headerParameters(schemaOf(properties)).fault).toMatch(fault),
);

test('takes no data or property name for a mark', () => {
  const schema = schemaOf({ 'x-mcp-header': { type: 'object', default: marked('number') } });
  expect(headerParameters(schema)).toEqual({ parameters: [] });
});
