import { once } from 'node:events';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.ts';
import { connectHttp, ERAS, textOf } from '../support/clients.ts';
import { documentOf, gatewayOf, object, open, STRING } from './support.ts';

const GET = documentOf({}, { method: 'get' });
const replying = (status, headers, body) => (_, response) => response.writeHead(status, headers).end(body);
const typed = (type, body, status = 200) => replying(status, type ? { 'content-type': type } : {}, body);
const resultOf = async (answer, settings = {}) => (await open(GET, { answer, ...settings })).call();

test.each([
  ['application/json', '{ "a":  1.10 }', { type: 'text', text: '{ "a":  1.10 }' }],
  ['text/plain; charset=iso-8859-1', Buffer.from('é', 'latin1'), { type: 'text', text: 'é' }],
  ['text/csv; charset=utf-16', Buffer.from('\ufeffa,é', 'utf16le'), { type: 'text', text: 'a,é' }],
  ['application/json', Buffer.from('"é"', 'latin1'), { type: 'text', text: '"\ufffd"' }],
  ['text/plain; charset=binary', Buffer.from([0xe9, 0]), { type: 'resource', resource: { blob: '6QA=' } }],
  ['application/x-protobuf', '\x08\x01\x12\x02hi', { type: 'resource', resource: { blob: 'CAESAmhp' } }],
  [undefined, 'no type', { type: 'text', text: 'no type' }],
  ['application/vnd.github.diff', '+a', { type: 'text', text: '+a' }],
  ['audio/wav', 'RIFF', { type: 'audio', data: 'UklGRg==', mimeType: 'audio/wav' }],
  [
    'application/pdf',
    '%PDF',
    { type: 'resource', resource: { blob: 'JVBERg==', mimeType: 'application/pdf' } },
  ],
  ['application/json', '', { type: 'text', text: 'HTTP 200 OK' }],
])('a reply of %s', async (type, body, block) => {
  expect(await resultOf(typed(type, body))).toMatchObject({
    content: [block],
    _meta: { upstreamHttpStatus: 200 },
  });
});

test('an error has its status, its words and the headers needed to go on', async () => {
  const result = await resultOf(replying(429, { 'retry-after': '7', link: ['<a>', '<b>'] }, 'slow down'));
  expect(result.isError).toBe(true);
  expect(result.content.map(({ text }) => text)).toEqual([
    'HTTP 429 Too Many Requests\nslow down',
    'Link: <a>, <b>\nRetry-After: 7',
  ]);
});

test('JSON that comes byte by byte keeps its characters, and loses its byte order mark', async () => {
  for (const mark of ['', '\ufeff']) {
    const result = await resultOf((_, response) => {
      response.setHeader('content-type', 'application/json; charset=UTF-8');
      for (const byte of Buffer.from(`${mark}"é鋼😀"`)) response.write(Buffer.of(byte));
      response.end();
    });
    expect(textOf(result)).toBe('"é鋼😀"');
  }
});

test('a Location in UTF-8 is shown as it was meant', async () => {
  const location = Buffer.from('/é').toString('latin1');
  const result = await resultOf(replying(201, { location }, Buffer.alloc(0)));
  expect(result.content[1].text).toBe('Location: /é');
});

test.each([
  [{}, false],
  [{ content: { 'text/plain': { schema: STRING } } }, false],
  [{ content: { 'application/json': { schema: object({}) } } }, true],
])('with a 202 of %j beside a 200, having an output schema is %s', async (accepted, hasSchema) => {
  const responses = { 200: { content: { 'application/json': { schema: object({}) } } }, 202: accepted };
  const { tools } = await open(documentOf({ responses }), { outputSchemas: true });
  expect('outputSchema' in tools[0]).toBe(hasSchema);
});

test('text is cut at a character after decompression, and cut bytes are an error', async () => {
  const headers = { 'content-type': 'text/plain', 'content-encoding': 'gzip' };
  const text = await resultOf(replying(200, headers, gzipSync('é'.repeat(1e6))), { maxResponseBytes: 2001 });
  expect(text.isError).toBeUndefined();
  expect(text._meta.truncated).toBe(true);
  expect(textOf(text)).toMatch(/^é{1000}\n\n\[Truncated/);
  expect(await resultOf(typed('image/png', Buffer.alloc(3000)), { maxResponseBytes: 2001 })).toMatchObject({
    isError: true,
  });
  expect(
    (await resultOf(typed('text/plain', 'x'.repeat(2001)), { maxResponseBytes: 2001 }))._meta.truncated,
  ).toBeUndefined();
});

test('no part of a secret survives a cut through it', async () => {
  const bearer = 'QWERTYUIOP-ZXCVBNM';
  const result = await resultOf(typed('text/plain', `${'.'.repeat(1990)}${bearer}${'.'.repeat(50_000)}`), {
    maxResponseBytes: 2000,
    auth: { bearer },
  });
  expect(textOf(result)).toMatch(/^\.{1900}/);
  expect(textOf(result)).not.toContain('QW');
});

test('a failure names the source and no address, and says whether the request went out', async () => {
  const slow = textOf(await resultOf(() => {}, { timeout: 2 }));
  expect(slow).toMatch(/"api".*timed out.*may have been carried out/);
  const { upstream, call } = await open(GET);
  await once(upstream.server.close(), 'close');
  const refused = await call();
  expect(refused.isError).toBe(true);
  expect(textOf(refused)).toMatch(/"api".*refused.*not sent/);
  expect(slow + textOf(refused)).not.toContain('127.0.0.1');
});

test('cancelling a call closes its request', async () => {
  const controller = new AbortController();
  let isClosed = false;
  const answer = (_, response) => {
    response.on('close', () => (isClosed = true));
    controller.abort();
  };
  const { gateway } = await open(GET, { answer });
  await Promise.allSettled([gateway.callTool('it', {}, { signal: controller.signal })]);
  await expect.poll(() => isClosed).toBe(true);
});

test('a redirect that is not followed gives its location', async () => {
  const { call, upstream } = await open(documentOf({}), { answer: replying(303, { location: '/made/1' }) });
  expect(textOf(await call())).toBe('HTTP 303 See Other\nLocation: /made/1');
  expect(upstream.received).toHaveLength(1);
});

test('with no server, tools list and calls ask for baseUrl', async () => {
  const gateway = await gatewayOf({ openapi: join(folderWith({ 'api.json': GET }), 'api.json') });
  expect(gateway.diagnostics.map(({ code }) => code)).toContain('missing-base-url');
  expect(textOf(await gateway.callTool('it'))).toContain('baseUrl');
});

test.each(ERAS)('with outputSchemas, a %s client accepts every result', async (era) => {
  const returning = (schema) => ({ responses: { 200: { content: { 'application/json': { schema } } } } });
  const thing = object(
    { at: { type: 'string', format: 'date-time' }, pin: { ...STRING, writeOnly: true } },
    { required: ['at', 'pin'] },
  );
  const paths = {
    '/one': { get: returning(thing) },
    '/all': { get: returning({ type: 'array', items: thing }) },
  };
  let body;
  const answer = (_, response) => response.writeHead(200, { 'content-type': 'application/json' }).end(body);
  const { gateway } = await open({ openapi: '3.0.3', paths }, { answer, outputSchemas: true });
  const client = await connectHttp(era, `${(await gateway.listen({ port: 0 })).url}/mcp`);
  expect((await client.listTools()).tools.map(({ outputSchema }) => outputSchema.type)).toEqual([
    'object',
    'object',
  ]);
  const call = (name, reply) => ((body = reply), client.callTool({ name, arguments: {} }));

  expect((await call('get_one', '{"at":"noon"}')).structuredContent).toEqual({ at: 'noon' });
  expect((await call('get_all', '[{"at":"noon"}]')).structuredContent).toEqual({ result: [{ at: 'noon' }] });
  for (const stray of ['{"at":12}', '[]', 'not json', '']) {
    const result = await call('get_one', stray);
    expect(result.isError).toBe(true);
    expect(textOf(result)).toContain(stray);
    expect(textOf(result)).toContain('request itself succeeded');
  }
});

test('windows-1252 is not read as Latin-1', async () => {
  expect(textOf(await resultOf(typed('text/plain; charset=windows-1252', Buffer.from([0x80, 0x93]))))).toBe(
    '€“',
  );
});

test('a reply in another charset is cut at the limit too', async () => {
  const body = Buffer.from('é'.repeat(500), 'utf16le');
  const text = textOf(await resultOf(typed('text/plain; charset=utf-16le', body), { maxResponseBytes: 100 }));
  expect(text).toMatch(/^é{50}\n\n\[Truncated/);
});

test('UBJSON is bytes, and a compression that was not asked for is an error', async () => {
  const bytes = Buffer.from([0x7b, 0, 0xff, 0x7d]);
  expect((await resultOf(typed('application/ubjson', bytes))).content[0].resource.blob).toBe(
    bytes.toString('base64'),
  );
  const result = await resultOf(
    replying(200, { 'content-encoding': 'compress', 'content-type': 'text/plain' }, bytes),
  );
  expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining('compressed')]);
});

test('a redirect written in UTF-8 is followed', async () => {
  const location = Buffer.from('/café').toString('latin1');
  const answer = ({ url }, response) =>
    url === '/it' ? response.writeHead(302, { location }).end() : response.end(url);
  expect(textOf(await resultOf(answer))).toBe('/caf%C3%A9');
});
