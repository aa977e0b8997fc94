import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { connectHttp, namesOf, textOf } from '../support/clients.ts';
import { documentOf, fakeServer, tykApi, tykProxy } from '../support/documents.ts';
import { startUpstream } from '../support/upstream.ts';

const OPERATIONS = { 'GET /a': 'a', 'GET /b': 'b' };
const naming = (name) => tykProxy('agent', 'shop', [{ source: { operationId: 'b' }, name }]);

test('under steady calls a good edit is served and announced, a bad one is not, and no call fails', async () => {
  const upstream = await startUpstream();
  const cwd = folderWith({
    'shop.json': tykApi('shop', upstream.url, OPERATIONS),
    'agent.json': naming('first'),
    'other.json': tykProxy('other', 'shop'),
  });
  const gateway = await serve(['.'], { cwd });
  const client = await connectHttp('legacy', `${gateway.origin}/agent/mcp`);
  const other = await connectHttp('modern', `${gateway.origin}/other/mcp`);
  let notices = 0;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => notices++);
  let isCalling = true;
  const results = [];
  const calling = (async () => {
    while (isCalling) results.push(textOf(await client.callTool({ name: 'a', arguments: {} })));
  })();

  writeFiles(cwd, { 'agent.tmp': naming('second') });
  renameSync(join(cwd, 'agent.tmp'), join(cwd, 'agent.json'));
  await expect.poll(() => notices).toBe(1);
  expect(await namesOf(client)).toEqual(['a', 'second']);

  writeFiles(cwd, {
    'agent.json': naming('a'),
    'other.json': tykProxy('other', 'shop', [{ source: { operationId: 'a' }, allow: true }]),
  });
  await expect.poll(gateway.stderr).toContain('duplicate tool name');
  await expect.poll(() => namesOf(other)).toEqual(['a']);
  writeFiles(cwd, { 'agent.json': JSON.stringify(naming('third')).slice(0, 200) });
  await expect.poll(gateway.stderr).toContain('invalid-syntax');
  expect(await namesOf(client)).toEqual(['a', 'second']);

  writeFiles(cwd, { 'agent.json': naming('third') });
  await expect.poll(() => notices).toBe(2);
  expect(await namesOf(client)).toEqual(['a', 'third']);
  isCalling = false;
  await calling;
  expect(new Set(results)).toEqual(new Set(['{}']));
});

test('proxies come and go with their files', async () => {
  const cwd = folderWith({
    'shop.json': tykApi('shop', 'http://127.0.0.1:1', OPERATIONS),
    'one.json': tykProxy('one', 'shop'),
  });
  const { origin } = await serve(['.'], { cwd });
  const isServed = async (id) =>
    (await fetch(`${origin}/${id}/mcp`, { method: 'POST', body: '{}' })).status !== 404;
  writeFiles(cwd, { 'two.json': tykProxy('two', 'shop') });
  rmSync(join(cwd, 'one.json'));
  await expect.poll(async () => [await isServed('one'), await isServed('two')]).toEqual([false, true]);
});

test("a ConfigMap's symlink swap is noticed, each time", async () => {
  const cwd = folderWith();
  function publish(version) {
    mkdirSync(join(cwd, `..${version}`));
    writeFiles(join(cwd, `..${version}`), { 'api.json': documentOf({ 'GET /a': version }) });
    symlinkSync(`..${version}`, join(cwd, '..data_tmp'));
    renameSync(join(cwd, '..data_tmp'), join(cwd, '..data'));
  }
  publish('v1');
  symlinkSync('..data/api.json', join(cwd, 'api.json'));
  const client = await connectHttp('modern', `${(await serve(['api.json'], { cwd })).origin}/mcp`);
  for (const version of ['v2', 'v3']) {
    publish(version);
    await expect.poll(() => namesOf(client)).toEqual([version]);
  }
});

test('an edit of a referenced file is noticed', async () => {
  const part = (name) => ({ name, in: 'query', schema: { type: 'string' } });
  const cwd = folderWith({
    'api.json': documentOf({ 'GET /a': { operationId: 'a', parameters: [{ $ref: 'parts/q.json' }] } }),
    'parts/q.json': part('old'),
  });
  const client = await connectHttp('legacy', `${(await serve(['api.json'], { cwd })).origin}/mcp`);
  writeFiles(cwd, { 'parts/q.json': part('new') });
  await expect
    .poll(async () => Object.keys((await client.listTools()).tools[0].inputSchema.properties))
    .toEqual(['new']);
});

test('SIGHUP fetches a document at a URL again', async () => {
  let id = 'before';
  const upstream = await startUpstream((_, response) =>
    response.end(JSON.stringify(documentOf({ 'GET /a': id }))),
  );
  const { origin, child } = await serve([`${upstream.url}/openapi.json`]);
  const client = await connectHttp('legacy', `${origin}/mcp`);
  id = 'after';
  child.kill('SIGHUP');
  await expect.poll(() => namesOf(client)).toEqual(['after']);
});

test('a call in flight outlives its tool and SIGTERM', async () => {
  const waiting = [];
  const upstream = await startUpstream((_, response) => waiting.push(response));
  const cwd = folderWith({ 'api.json': documentOf(OPERATIONS) });
  const gateway = await serve(['api.json', '--base-url', upstream.url], { cwd });
  const client = await connectHttp('modern', `${gateway.origin}/mcp`);
  const call = client.callTool({ name: 'a', arguments: {} });
  await expect.poll(() => waiting.length).toBe(1);
  writeFiles(cwd, { 'api.json': documentOf({ 'GET /b': 'b' }) });
  await expect.poll(() => namesOf(client)).toEqual(['b']);
  const stopped = gateway.stop();
  await expect
    .poll(() =>
      fetch(`${gateway.origin}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    )
    .toBe(false);
  waiting[0].setHeader('content-type', 'text/plain').end('late');
  expect([textOf(await call), await stopped]).toEqual(['late', 0]);
});

test('an unchanged server keeps its process through a reload, and a removed one ends', async () => {
  const config = (sources) => ({ 'pegboard.yaml': { sources } });
  const [one, two] = [fakeServer('one', { tools: ['x'] }), fakeServer('two', { tools: ['y'] })];
  const cwd = folderWith(config({ one, two }));
  const { origin, child } = await serve([], { cwd });
  const client = await connectHttp('legacy', `${origin}/mcp`);
  const pidsOf = (id) =>
    promisify(execFile)('pgrep', ['-P', `${child.pid}`, '-f', `"id":"${id}"`]).then(
      ({ stdout }) => stdout,
      () => '',
    );
  expect(await namesOf(client)).toEqual(['x', 'y']);
  const kept = await pidsOf('one');
  expect(await pidsOf('two')).not.toBe('');
  writeFiles(cwd, config({ one }));
  await expect.poll(() => pidsOf('two')).toBe('');
  expect([await namesOf(client), await pidsOf('one')]).toEqual([['x'], kept]);
});

test('a frozen gateway serves a changed tool once `lock` has approved it', async () => {
  const cwd = folderWith({
    'api.json': documentOf(OPERATIONS),
    'pegboard.yaml': { sources: { api: { openapi: 'api.json' } } },
  });
  await pegboard(['lock'], { cwd });
  const approved = readFileSync(join(cwd, 'pegboard.lock'), 'utf8');
  const client = await connectHttp('legacy', `${(await serve(['--frozen'], { cwd })).origin}/mcp`);
  writeFiles(cwd, {
    'api.json': documentOf({ 'GET /a': 'a', 'GET /b': { operationId: 'b', summary: 'Something else' } }),
  });
  await expect.poll(() => namesOf(client)).toEqual(['a']);
  expect(readFileSync(join(cwd, 'pegboard.lock'), 'utf8')).toBe(approved);
  await pegboard(['lock'], { cwd });
  await expect.poll(() => namesOf(client)).toEqual(['a', 'b']);
});

test('processes that share a lock lose no record and give no name twice', async () => {
  const ids = ['p', 'q', 'r'];
  const cwd = folderWith(
    Object.fromEntries(ids.map((id) => [`${id}.json`, documentOf({ [`GET /${id}`]: 'x' })])),
  );
  const gateways = await Promise.all(
    ids.map((id) => serve([`${id}.json`, '--lock', 'shared.lock'], { cwd })),
  );
  const names = await Promise.all(
    gateways.map(async ({ origin }) => namesOf(await connectHttp('modern', `${origin}/mcp`))),
  );
  const { tools } = JSON.parse(readFileSync(join(cwd, 'shared.lock'), 'utf8')).proxies.default;
  expect(names.flat().map((name) => tools[name].source)).toEqual(ids);
});

test('a lock that cannot be parsed stops the start and is left alone', async () => {
  const cwd = folderWith({ 'api.json': documentOf(OPERATIONS), 'my.lock': '<<<<<<< ours' });
  for (const command of [['serve', '--port', '0'], ['lock']]) {
    expect(await pegboard([...command, 'api.json', '--lock', 'my.lock'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('invalid-lock'),
    });
  }
  expect(readFileSync(join(cwd, 'my.lock'), 'utf8')).toBe('<<<<<<< ours');
});

test('where no lock can be written, names hold in memory and a warning says so', async () => {
  const cwd = folderWith({ 'api.json': documentOf({ 'GET /b': 'x' }) });
  writeFileSync(join(cwd, 'file'), '');
  const gateway = await serve(['api.json', '--lock', 'file/pegboard.lock'], { cwd });
  await expect.poll(gateway.stderr).toContain('names hold only as long as this process runs');
  const client = await connectHttp('legacy', `${gateway.origin}/mcp`);
  writeFiles(cwd, { 'api.json': documentOf({ 'GET /a': 'x', 'GET /b': 'x' }) });
  await expect.poll(() => namesOf(client)).toEqual(['x_8f34145d', 'x']);
});

test('two hundred reloads leak no memory, socket or watcher', async () => {
  const upstream = await startUpstream();
  const script = fileURLToPath(new URL('reload-many.mjs', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--expose-gc',
    script,
    folderWith(),
    upstream.url,
  ]);
  const { early, late } = JSON.parse(stdout);
  expect(late.descriptors).toBeLessThanOrEqual(early.descriptors);
  // A snapshot that stayed would hold its document's 100 kB, 200 times over.
  expect(late.heap - early.heap).toBeLessThan(4_000_000);
});

const statusAt = async (url) => (await fetch(url, { method: 'POST', body: '{}' })).status;

test('a file that cannot be parsed keeps its last good version and holds up no other', async () => {
  const cwd = folderWith({
    'shop.json': tykApi('shop', 'http://127.0.0.1:1', OPERATIONS),
    'p.json': tykProxy('p', 'shop'),
    'q.json': tykProxy('q', 'shop'),
  });
  const { origin } = await serve(['.'], { cwd });
  const [p, q] = [
    await connectHttp('modern', `${origin}/p/mcp`),
    await connectHttp('modern', `${origin}/q/mcp`),
  ];
  writeFiles(cwd, {
    'q.json': '{ "x-tyk-api-gateway": ',
    'new.json': '{',
    'p.json': tykProxy('p', 'shop', [{ source: { operationId: 'b' }, allow: false }]),
  });
  await expect.poll(() => namesOf(p)).toEqual(['a']);
  expect(await namesOf(q)).toEqual(['a', 'b']);
});

test('an edit with a hard error can lock the door, but not open it', async () => {
  const config = (auth, name) => ({
    'pegboard.yaml': {
      auth,
      sources: { api: { openapi: 'api.json', primitives: [{ source: { operationId: 'b' }, name }] } },
    },
  });
  const cwd = folderWith({ 'api.json': documentOf(OPERATIONS), ...config('none', 'fine') });
  const gateway = await serve([], { cwd });
  writeFiles(cwd, config('keys', 'a'));
  await expect.poll(() => statusAt(`${gateway.origin}/mcp`)).toBe(401);
  writeFiles(cwd, config('none', 'not legal'));
  await expect.poll(gateway.stderr).toContain('invalid tool name');
  expect(await statusAt(`${gateway.origin}/mcp`)).toBe(401);
});

test('a slip saved while a server is starting does not end the gateway', async () => {
  const cwd = folderWith({
    'pegboard.yaml': { sources: { slow: fakeServer('slow', { tools: ['x'], delayMs: 1500 }) } },
  });
  const gateway = await serve([], { cwd });
  writeFiles(cwd, { 'pegboard.yaml': 'sources: [' });
  await expect.poll(gateway.stderr).toContain('invalid-syntax');
  expect(await namesOf(await connectHttp('legacy', `${gateway.origin}/mcp`))).toEqual(['x']);
});

test("one proxy's outage does not make the node unready", async () => {
  const sources = { api: { openapi: 'api.json' }, dead: fakeServer('dead', { down: true }) };
  const proxies = { one: { sources: ['api'] }, two: { sources: ['dead'] } };
  const { origin } = await serve([], {
    cwd: folderWith({ 'api.json': documentOf(OPERATIONS), 'pegboard.yaml': { sources, proxies } }),
  });
  await expect.poll(async () => (await fetch(`${origin}/readyz`)).status).toBe(200);
});
