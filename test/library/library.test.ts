import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { createGateway, defineTool, LoadError, RpcError } from '../../src/index.ts';
import { folderWith } from '../support/cli.ts';
import { connectHttp, namesOf, textOf } from '../support/clients.ts';
import { codeBlocks, readPage } from '../support/docs.ts';
import { documentOf, fakeServer } from '../support/documents.ts';
import { startUpstream } from '../support/upstream.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const search = defineTool({ name: 'search', run: () => 'built in' });

async function open(options) {
  const gateway = await createGateway(options);
  onTestFinished(() => gateway.close());
  return gateway;
}

/** Runs a program that imports the built package by its name, to its own end. */
async function runProgram(program, files = {}) {
  const cwd = folderWith({ 'main.mjs': program, ...files });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(root, join(cwd, 'node_modules/pegboard-mcp'));
  symlinkSync(join(root, 'node_modules/zod'), join(cwd, 'node_modules/zod'));
  return promisify(execFile)(process.execPath, ['main.mjs'], { cwd, timeout: 45_000 });
}

test.each([
  ['README.md', 0, /'search', 'orders__search'.*answered \/orders\?query=late/s],
  ['docs/library.md', 0, /answered \/orders\/7.*http:\/\/127\.0\.0\.1:\d+\/mcp/s],
  ['docs/library.md', 1, /duplicate-parameter PUT \/orders\/\{id\}/],
])('the example of %s (%i) runs', async (page, index, output) => {
  const upstream = await startUpstream(({ url }, response) =>
    response.setHeader('content-type', 'text/plain').end(`answered ${url}`),
  );
  const document = readPage('examples/openapi.yaml').replace('http://127.0.0.1:3000', upstream.url);
  expect((await runProgram(codeBlocks(page, 'ts')[index], { 'openapi.yaml': document })).stdout).toMatch(
    output,
  );
});

test('close() lets the process exit, with a child process, a listener and a client still there', async () => {
  const { stdout, stderr } = await runProgram(`
    import { connect } from 'node:net';
    import { createGateway } from 'pegboard-mcp';
    const gateway = await createGateway({ mcpServers: { one: ${JSON.stringify(fakeServer('one', { tools: ['x'] }))} } });
    connect(new URL((await gateway.listen({ port: 0 })).url).port, '127.0.0.1').on('error', () => {}).resume();
    console.log((await gateway.callTool('x')).content[0].text);
    await gateway.close();`);
  expect([stdout, stderr]).toEqual(['<one ran x> {}\n', '']);
});

test('importing loads no library and starts nothing', async () => {
  const { stdout } = await runProgram(`
    import { createRequire } from 'node:module';
    import 'pegboard-mcp';
    const loaded = Object.keys(createRequire(import.meta.url).cache).filter((path) => path.includes('node_modules'));
    process.on('beforeExit', () => console.log(JSON.stringify([loaded, process.listenerCount('SIGTERM'), process.listenerCount('exit')])));`);
  expect(JSON.parse(stdout)).toEqual([[], 0, 0]);
});

test('errors are typed', async () => {
  const failure = await createGateway({ sources: { a: { openapi: 'nowhere.yaml' } } }).catch(
    (error) => error,
  );
  expect([failure instanceof LoadError, failure.diagnostics[0].code]).toEqual([true, 'unreadable-file']);
  await expect((await open({ tools: [search] })).callTool('nothing')).rejects.toThrow(RpcError);
  await expect(createGateway({ tools: [search, search] })).rejects.toThrow('duplicate tool name "search"');
  const shadow = { ...search, name: 'search_tools' };
  await expect(createGateway({ tools: [shadow], search: true })).rejects.toThrow('a tool of search mode');
});

test('the handler serves inside a server of your own', async () => {
  const gateway = await open({
    tools: [search],
    mcpServers: { docs: fakeServer('docs', { tools: ['search'] }) },
  });
  const server = createServer(gateway.handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const client = await connectHttp('legacy', `http://127.0.0.1:${server.address().port}/mcp`);
  expect([await namesOf(client), textOf(await client.callTool({ name: 'search' }))]).toEqual([
    ['search', 'docs__search'],
    'built in',
  ]);
});

test('a signal aborts the request upstream', async () => {
  const controller = new AbortController();
  let isAborted = false;
  const upstream = await startUpstream(
    (_, response) => response.on('close', () => (isAborted = true)) && controller.abort(),
  );
  const gateway = await open({
    sources: { api: { openapi: documentOf({ 'GET /a': 'a' }), baseUrl: upstream.url } },
  });
  await expect(gateway.callTool('a', {}, { signal: controller.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
  await expect.poll(() => isAborted).toBe(true);
});

test('with several proxies one must be named, and a listed tool is a copy', async () => {
  const sources = {
    a: { openapi: documentOf({ 'GET /a': 'a' }) },
    b: { openapi: documentOf({ 'GET /b': 'b' }) },
  };
  const gateway = await open({ sources, proxies: { one: { sources: ['a'] }, two: { sources: ['b'] } } });
  await expect(gateway.listTools()).rejects.toThrow('one, two');
  (await gateway.listTools({ proxy: 'two' }))[0].name = 'changed';
  expect(await gateway.listTools({ proxy: 'two' })).toMatchObject([{ name: 'b' }]);
});

test('a closed gateway does not listen', async () => {
  const gateway = await open({ tools: [search] });
  await gateway.close();
  await expect(gateway.listen({ port: 0 })).rejects.toThrow('closed');
});
