import { expect, test } from 'vitest';
import { writeFiles } from '../support/cli.ts';
import { codeBlocks } from '../support/docs.ts';
import {
  apiProject,
  CLAIMS,
  documentOf,
  head,
  initialize,
  modern,
  open,
  openSession,
  openSocket,
  rpc,
  send,
  serveApi,
  serveProject,
} from './support.ts';

const VERSION = 'io.modelcontextprotocol/protocolVersion';
const MiB = 2 ** 20;

test('each faulty request gets its status, its code and its cause, and the server carries on', async () => {
  const { url, upstream } = await serveApi();
  const session = await openSession(url);
  const legacy = (body, headers = {}) => ({ body, headers: { ...session, ...headers } });
  const quick = { name: 'quick' };
  const cases = [
    [{ body: '' }, 400, -32700, /not valid JSON/],
    [{ body: '{"jsonrpc":"2.0",' }, 400, -32700, /not valid JSON/],
    [{ body: Buffer.from('{"a":"\xff"}', 'latin1') }, 400, -32700, /UTF-8/],
    [{ body: 'null' }, 400, -32600, /must be an object/],
    [{ body: '['.repeat(8 * MiB) }, 400, -32600, /200 levels/],
    [{ body: initialize(), headers: { 'content-type': 'text/plain' } }, 415, -32600, /application\/json/],
    [{ body: initialize(), headers: { 'content-encoding': 'gzip' } }, 415, -32600, /compressed/],
    [{ body: initialize(), headers: { accept: 'text/html' } }, 406, -32600, /Accept/],
    [{ method: 'GET' }, 405, -32600, /POST/],
    [{ method: 'PUT', headers: session }, 405, -32600, /POST/],
    [{ body: rpc('initialize') }, 400, -32602, /protocolVersion/],
    [{ body: rpc('tools/list') }, 400, -32600, /Mcp-Session-Id/],
    [legacy(rpc('tools/list'), { 'mcp-protocol-version': '1999-01-01' }), 400, -32022, /1999/],
    [legacy(rpc('server/discover')), 200, -32601, /server\/discover/],
    [legacy(rpc('constructor')), 200, -32601, /constructor/],
    [legacy(rpc('tools/call', { name: 7 })), 200, -32602, /"name"/],
    [legacy(rpc('tools/call', { ...quick, arguments: [] })), 200, -32602, /"arguments"/],
    [legacy(rpc('tools/list', { cursor: 'made up' })), 200, -32602, /cursor/],
    [legacy(rpc('logging/setLevel', { level: 'loud' })), 200, -32602, /debug, info/],
    [legacy(rpc('resources/read', { uri: 'a://b' })), 200, -32002, /not found/],
    [legacy([rpc('ping')]), 400, -32600, /2025-03-26/],
    [
      legacy(rpc('tools/call', { ...quick, _meta: { ...CLAIMS, [VERSION]: null } })),
      400,
      -32602,
      /protocolVersion/,
    ],
    [legacy(rpc('tools/call', { ...quick, _meta: CLAIMS })), 400, -32020, /mcp-protocol-version/],
    [modern('ping'), 404, -32601, /ping/],
    [modern('resources/read', { uri: 'a://b' }), 200, -32602, /not found/],
    [modern('tools/call', quick, { 'mcp-name': 'slow' }), 400, -32020, /mcp-name/],
    [modern('tools/call', quick, { 'mcp-method': undefined }), 400, -32020, /mcp-method header is missing/],
    [
      modern('tools/list', { _meta: { [VERSION]: '2099' } }, { 'mcp-protocol-version': '2099' }),
      400,
      -32022,
      /2099/,
    ],
    [
      modern('tools/list', { _meta: { 'io.modelcontextprotocol/clientCapabilities': 1 } }),
      400,
      -32602,
      /Capab/,
    ],
    [
      modern('tools/list', { _meta: { 'io.modelcontextprotocol/logLevel': 'loud' } }),
      400,
      -32602,
      /logLevel/,
    ],
    [modern('subscriptions/listen'), 200, -32602, /"notifications"/],
  ];
  for (const [options, status, code, cause] of cases) {
    const reply = await send(url, options);
    expect
      .soft([reply.status, reply.body.error])
      .toMatchObject([status, { code, message: expect.stringMatching(cause) }]);
  }
  expect(upstream.received).toEqual([]);
  expect((await send(url, modern('tools/call', quick))).body.result.content[0].text).toBe('quick reply');
});

test('an oversized body is refused before it is read, and the connection stays usable', async () => {
  const { url } = await serveApi();
  const declared = await openSocket(url);
  declared.socket.write(head({ 'content-length': 16 * MiB + 1 }));
  await expect.poll(declared.received).toMatch(/^HTTP\/1.1 413 .*larger than 16 MiB/s);

  const { socket, received } = await openSocket(url);
  socket.write(head({ 'transfer-encoding': 'chunked' }));
  for (let sent = 0; sent < 17; sent++) socket.write(`100000\r\n${' '.repeat(MiB)}\r\n`);
  await expect.poll(received).toMatch(/^HTTP\/1.1 413 /);
  const body = JSON.stringify(initialize()).padEnd(16 * MiB);
  socket.write(`0\r\n\r\n${head({ 'content-length': body.length })}${body}`);
  await expect.poll(received).toContain('"serverInfo"');
});

test('initialize agrees on the revision that the client names, or else on the newest legacy one', async () => {
  const { url } = await serveApi();
  const agreed = async (version) =>
    (await send(url, { body: initialize(version) })).body.result.protocolVersion;
  for (const version of ['2024-11-05', '2025-03-26', '2025-06-18'])
    expect(await agreed(version)).toBe(version);
  for (const version of ['2026-07-28', 'soon']) expect(await agreed(version)).toBe('2025-11-25');
});

test("results have their own era's fields alone, and an id keeps its digits", async () => {
  const { url } = await serveApi();
  const headers = await openSession(url);
  const legacy = await send(url, {
    body: '{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/list"}',
    headers,
  });
  expect(legacy.text).toContain('"id":9007199254740993,');
  expect(Object.keys(legacy.body.result)).toEqual(['tools']);
  const reply = await send(url, modern('tools/list'));
  expect(reply.body.result).toMatchObject({
    ...legacy.body.result,
    resultType: 'complete',
    ttlMs: 0,
    cacheScope: 'public',
  });
  expect(reply.headers).not.toHaveProperty('mcp-session-id');
});

test('a session of 2025-03-26 takes batches, in which each message stands alone', async () => {
  const { url } = await serveApi();
  const headers = await openSession(url, { version: '2025-03-26' });
  const notice = { jsonrpc: '2.0', method: 'notifications/initialized' };
  const batch = [
    rpc('tools/call', { name: 'quick' }, 2),
    notice,
    rpc('tools/list', {}, 3),
    { id: 4 },
    initialize(),
  ];
  const { body } = await send(url, { body: batch, headers });
  expect(body.toSorted((a, b) => a.id - b.id)).toMatchObject([
    { id: 1, error: { code: -32600 } },
    { id: 2, result: { content: [{ text: 'quick reply' }] } },
    { id: 3, result: { tools: [{ name: 'quick' }, { name: 'slow' }] } },
    { id: 4, error: { code: -32600 } },
  ]);
  expect((await send(url, { body: [notice], headers })).status).toBe(202);
  for (const size of [0, 101]) {
    expect((await send(url, { body: Array(size).fill(rpc('ping')), headers })).text).toContain('1 to 100');
  }
});

test('a legacy call outlives its connection, and ends when its own session cancels it', async () => {
  const { url, held } = await serveApi();
  const [own, other] = [await openSession(url), await openSession(url)];
  const { socket } = await openSocket(url);
  const body = JSON.stringify(rpc('tools/call', { name: 'slow' }));
  socket.write(head({ ...own, 'content-length': body.length }) + body);
  await expect.poll(() => held.length).toBe(1);
  socket.destroy();
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
  await send(url, { body: cancel, headers: other });
  await send(url, modern('tools/call', { name: 'quick' }));
  expect(held[0].destroyed).toBe(false);
  await send(url, { body: cancel, headers: own });
  await expect.poll(() => held[0].destroyed).toBe(true);
});

test('a long list comes in pages whose cursors hold on another node, until the list changes', async () => {
  const project = await apiProject();
  const names = Array.from({ length: 5000 }, (_, index) => `tool${String(index).padStart(4, '0')}`);
  const write = (some) =>
    writeFiles(project.cwd, { 'api.json': documentOf(project.upstream.url, some, 'é'.repeat(900)) });
  write(names);
  const nodes = [await serveProject(project), await serveProject(project)];
  const pages = [];
  do {
    const cursor = pages.at(-1)?.nextCursor;
    const { text, body } = await send(nodes[pages.length % 2].url, modern('tools/list', { cursor }));
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4 * MiB);
    pages.push(body.result);
  } while (pages.at(-1).nextCursor);
  expect(pages).toHaveLength(3);
  expect(pages.flatMap(({ tools }) => tools.map(({ name }) => name))).toEqual(names);

  const stream = await open(
    nodes[0].url,
    modern('subscriptions/listen', { notifications: { toolsListChanged: true } }),
  );
  write(names.slice(0, -1));
  await expect.poll(() => stream.messages().length).toBe(2);
  const stale = await send(nodes[0].url, modern('tools/list', { cursor: pages[0].nextCursor }));
  expect(stale.body.error.code).toBe(-32602);
});

test('the request in the manual works as it is written', async () => {
  const { url } = await serveApi();
  const [lines, body] = codeBlocks('docs/protocol.md', 'http')[0].split('\n\n');
  const headers = Object.fromEntries(
    lines
      .split('\n')
      .slice(1)
      .map((line) => line.toLowerCase().split(': ')),
  );
  expect((await send(url, { body, headers })).body.result.tools).toHaveLength(2);
});
