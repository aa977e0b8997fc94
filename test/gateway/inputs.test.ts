import { expect, test } from 'vitest';
import { createGateway } from '../../src/index.ts';
import { folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { connectHttp, namesOf, textOf } from '../support/clients.ts';
import { documentOf, fakeServer, tykApi, tykProxy } from '../support/documents.ts';

/** Serves these sources in the folder once, under the lock that is there, and gives what `look` sees. */
async function served(cwd, sources, look = namesOf) {
  writeFiles(cwd, { 'pegboard.yaml': { sources } });
  const gateway = await serve([], { cwd });
  const seen = await look(await connectHttp('legacy', `${gateway.origin}/mcp`));
  await gateway.stop();
  return seen;
}

test("a disabled server's names do not pass to its twin", async () => {
  const cwd = folderWith();
  const [prod, staging] = [
    fakeServer('prod', { tools: ['query'] }),
    fakeServer('staging', { tools: ['query'] }),
  ];
  await served(cwd, { prod });
  expect(await served(cwd, { prod: { ...prod, disabled: true }, staging })).toEqual(['staging__query']);
  await pegboard(['lock', '--prune'], { cwd });
  expect(await served(cwd, { staging, prod })).toEqual(['staging__query', 'query']);
});

test('a URI stays with its server when a newcomer contests it and when the server is renamed', async () => {
  const cwd = folderWith();
  const [old, newcomer] = ['old', 'new'].map((tool) =>
    fakeServer('x', { tools: [tool], resources: ['doc'] }),
  );
  const uris = async (client) => (await client.listResources()).resources.map(({ uri }) => uri);
  await served(cwd, { old });
  expect(await served(cwd, { newcomer, old }, uris)).toEqual([
    'pegboard://newcomer/fake://x/doc',
    'fake://x/doc',
  ]);
  expect(await served(cwd, { newcomer, renamed: old }, uris)).toEqual([
    'pegboard://newcomer/fake://x/doc',
    'fake://x/doc',
  ]);
  const read = (client) => client.readResource({ uri: 'fake://x/doc' }).catch(({ code }) => code);
  expect(await served(cwd, { newcomer }, read)).toBe(-32_002);
});

test('inputs with one file name keep their tools when they are swapped', async () => {
  const api = (port) =>
    documentOf({ [`GET /${port}`]: 'search' }, { servers: [{ url: `http://127.0.0.1:${port}` }] });
  const cwd = folderWith({ 'a/openapi.json': api(1), 'b/openapi.json': api(2) });
  await pegboard(['lock', 'a/openapi.json', 'b/openapi.json'], { cwd });
  const { stdout } = await pegboard(['call', 'search', 'b/openapi.json', 'a/openapi.json', '--dry-run'], {
    cwd,
  });
  expect(stdout).toContain('GET http://127.0.0.1:1/1');
});

test('--proxy does not hide a name that another slice gives to another operation', async () => {
  const slice = (id, operationId) => tykProxy(id, 'shop', [{ source: { operationId }, name: 'x' }]);
  const cwd = folderWith({
    'shop.json': tykApi('shop', 'http://127.0.0.1:1', { 'GET /a': 'a', 'GET /b': 'b' }),
    'p.json': slice('p', 'a'),
    'q.json': slice('q', 'b'),
  });
  expect(await pegboard(['check', '.', '--proxy', 'p'], { cwd })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('cross-proxy-name'),
  });
});

test('a tool made from a prompt or a resource yields to its own source by a prefix', async () => {
  const docs = fakeServer('docs', {
    tools: ['prompt__review'],
    prompts: ['review'],
    resources: ['Read Me', 'read me'],
  });
  const gateway = await createGateway({ sources: { docs }, promptsAsTools: true, resourcesAsTools: true });
  const names = (await gateway.listTools()).map(({ name }) => name);
  await gateway.close();
  expect(names).toEqual([
    'prompt__review',
    'resource__read_me',
    'docs__resource__read_me',
    'docs__prompt__review',
  ]);
});

test("tools that are turned off in a client's file stay hidden", async () => {
  const tools = ['a', 'b', 'c'];
  const mcpServers = {
    one: { ...fakeServer('one', { tools }), disabledTools: ['a'], excludeTools: ['b'] },
    two: { ...fakeServer('two', { tools }), includeTools: ['a'], disabledTools: [] },
  };
  const { stdout } = await pegboard(['tools', 'mcp.json', '--json'], {
    cwd: folderWith({ 'mcp.json': { mcpServers } }),
  });
  expect(JSON.parse(stdout).tools.map(({ name }) => name)).toEqual(['c', 'a']);
});

test("an MCP tool's argument under the name that an override replaced is refused, not dropped", async () => {
  const tools = [
    { name: 'purge', inputSchema: { type: 'object', properties: { age: { type: 'integer' } } } },
  ];
  const primitives = [{ source: { tool: 'purge' }, parameters: [{ param: 'age', name: 'days' }] }];
  const gateway = await createGateway({ sources: { one: { ...fakeServer('one', { tools }), primitives } } });
  const results = [await gateway.callTool('purge', { age: 3 }), await gateway.callTool('purge', { days: 3 })];
  await gateway.close();
  expect(results.map(textOf)).toEqual([
    'Invalid arguments: "age" is called "days" here.',
    '<one ran purge> {"age":3}',
  ]);
});

test('--proxy holds beside an error that is served around', async () => {
  const sources = { a: { openapi: 'a.json' }, b: { openapi: 'b.json' }, unused: { openapi: 'gone.json' } };
  const proxies = { one: { sources: ['a'] }, two: { sources: ['b'] } };
  const cwd = folderWith({
    'a.json': documentOf({ 'GET /a': 'a' }),
    'b.json': documentOf({ 'GET /b': 'b' }),
    'pegboard.yaml': { sources, proxies },
  });
  const { stdout } = await pegboard(['tools', '--json', '--proxy', 'two'], { cwd });
  expect(JSON.parse(stdout).tools.map(({ name }) => name)).toEqual(['b']);
  expect((await pegboard(['tools', '--json'], { cwd })).code).toBe(2);
});
