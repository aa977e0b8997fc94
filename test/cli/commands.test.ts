import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { connectHttp, ERAS, namesOf, textOf } from '../support/clients.ts';
import { bodyOf, documentOf, fakeServer, parameter, tykApi, tykProxy } from '../support/documents.ts';
import { startUpstream } from '../support/upstream.ts';

const OPERATIONS = {
  'GET /orders': { operationId: 'orders/list', tags: ['read'] },
  'PUT /orders/{id}': {
    operationId: 'putOrder',
    parameters: [parameter('id', 'path')],
    requestBody: bodyOf('id'),
  },
};
const bare = () => ({
  cwd: folderWith({ 'api.json': documentOf(OPERATIONS, { servers: [{ url: 'http://127.0.0.1:1' }] }) }),
});
const bomb = Array.from(
  { length: 12 },
  (_, level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`).join()}]`,
);

test.each([
  ['a missing file', undefined, 'no such file'],
  ['an HTML page', '<!DOCTYPE html><html></html>', 'HTML page'],
  [
    'a Postman collection',
    {
      info: {
        _postman_id: '1',
        schema: 'https://schema.getpostman.com/json/collection/v2.1.0/collection.json',
      },
      item: [],
    },
    'Postman',
  ],
  ['broken YAML', 'openapi: 3.0.0\npaths:\n  - a\n b: [', 'api.yaml:4'],
  ['an alias bomb', ['openapi: 3.0.0', 'a0: &a0 [x]', ...bomb].join('\n'), 'aliases'],
])('%s gets a short message that names the cause', async (_, content, cause) => {
  const { code, stdout, stderr } = await pegboard(['serve', 'api.yaml'], {
    cwd: folderWith(content ? { 'api.yaml': content } : {}),
  });
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toContain(cause);
  expect(stderr.trim().split('\n').length).toBeLessThan(5);
});

test('a port in use is named', async () => {
  const { port } = new URL((await startUpstream()).url);
  expect(await pegboard(['serve', 'api.json', '--port', port], bare())).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(new RegExp(`${port}.* in use`)),
  });
});

test.each([
  [['nonsense']],
  [['tools', '--nonsense']],
  [['serve', '--port', 'x']],
  [['call', 'a', 'api.json', '--args', '{a}']],
  [['tools', 'api.json', '--proxy', 'x']],
  [[]],
])('wrong usage exits 2: %j', async (args) =>
  expect(await pegboard(args, bare())).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.not.stringContaining('    at '),
  }),
);

test('beyond loopback an open proxy is refused before anything listens', async () => {
  expect(await pegboard(['serve', 'api.json', '--host', '0.0.0.0', '--port', '0'], bare())).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--allow-anonymous'),
  });
});

describe('tools', () => {
  test('shows origin, hints, tokens and why a name differs, and writes no lock', async () => {
    const where = bare();
    const { stdout } = await pegboard(['tools', 'api.json'], where);
    expect(stdout).toMatch(
      /^orders_list +GET \/orders +read-only +\d+ +was orders\/list: illegal characters$/m,
    );
    expect(stdout).toMatch(/^putOrder +PUT \/orders\/\{id\} +destructive, idempotent +\d+$/m);
    expect(readdirSync(where.cwd)).toEqual(['api.json']);
  });

  test.each([[['--tag', 'read']], [['--read-only']]])('%j narrows', async (flags) => {
    const { tools } = JSON.parse((await pegboard(['tools', 'api.json', '--json', ...flags], bare())).stdout);
    expect(tools.map(({ name }) => name)).toEqual(['orders_list']);
  });

  test("a document's text cannot steer the terminal", async () => {
    const cwd = folderWith({ 'api.json': documentOf({ 'GET /a\u001B[2J': 'a\u001B[31m' }) });
    for (const command of [['tools'], ['check'], ['check', '--strict']]) {
      const { stdout, stderr } = await pegboard([...command, 'api.json'], { cwd });
      expect(stdout).toContain('/a\\u001b[2J');
      expect(stdout + stderr).not.toContain('\u001B');
    }
  });

  test('an outage is an error, not an empty catalog', async () => {
    const cwd = folderWith({ 'mcp.json': { mcpServers: { one: fakeServer('one', { down: true }) } } });
    expect(await pegboard(['tools', 'mcp.json'], { cwd })).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('Every source is down'),
    });
  });

  test('the expanded shape, saved back, gives the same catalog', async () => {
    const primitives = [
      { source: { operationId: 'putOrder' }, parameters: [{ param: 'id', name: 'which' }], allow: true },
    ];
    const cwd = folderWith({
      'shop.json': tykApi('shop', 'http://127.0.0.1:1', OPERATIONS),
      'agent.json': tykProxy('agent', 'shop', primitives),
    });
    const before = await pegboard(['tools', '.', '--json'], { cwd });
    writeFiles(cwd, {
      'agent.json': {
        ...tykProxy('agent', 'shop'),
        ...JSON.parse((await pegboard(['tools', '.', '--expand'], { cwd })).stdout),
      },
    });
    expect(await pegboard(['tools', '.', '--json'], { cwd })).toEqual({ ...before, code: 0 });
  });
});

describe('call', () => {
  test('prints the reply, and exits 1 for a failed call', async () => {
    const upstream = await startUpstream(({ method }, response) =>
      response.writeHead(method === 'GET' ? 200 : 409, { 'content-type': 'text/plain' }).end('words'),
    );
    const call = (...args) => pegboard(['call', ...args, 'api.json', '--base-url', upstream.url], bare());
    expect(await call('orders_list')).toMatchObject({ code: 0, stdout: 'words\n' });
    expect(await call('putOrder', '--args', '{"path_id":"7"}')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/409.*words/s),
    });
    expect(await call('put_order')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Did you mean "putOrder"?'),
    });
  });

  test('--dry-run shows the request without its secrets, and sends nothing', async () => {
    const upstream = await startUpstream();
    const flags = [
      '--base-url',
      upstream.url,
      '--header',
      'Authorization: Bearer very-secret-token',
      '--dry-run',
    ];
    const { stdout } = await pegboard(
      ['call', 'putOrder', 'api.json', '--args', '{"path_id":"7","id":"8"}', ...flags],
      bare(),
    );
    expect(stdout).toMatch(/PUT .*\/orders\/7.*authorization.*"id": ?"8"/is);
    expect([stdout.includes('very-secret-token'), upstream.received]).toEqual([false, []]);
  });
});

describe('check', () => {
  const strict = (operations) => ({
    cwd: folderWith({
      'shop.json': tykApi('shop', 'http://127.0.0.1:1', operations),
      'agent.json': tykProxy('agent', 'shop'),
    }),
  });

  test('lists the repairs', async () => {
    const { code, stdout } = await pegboard(['check', 'api.json'], bare());
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/is the argument path_id.*is the tool orders_list/s),
    ]);
  });

  test('--json gives each diagnostic its code, place and fix', async () => {
    const { ok, diagnostics } = JSON.parse(
      (await pegboard(['check', '.', '--json'], strict(OPERATIONS))).stdout,
    );
    expect(ok).toBe(false);
    expect(diagnostics).toMatchObject([
      {
        code: 'duplicate-parameter',
        proxy: 'agent',
        at: { line: expect.any(Number) },
        fix: { primitive: { parameters: [{ param: 'id', name: 'path_id' }] } },
      },
      {
        code: 'invalid-tool-name',
        fix: { primitive: { source: { operationId: 'orders/list' }, name: 'orders_list' } },
      },
    ]);
  });

  test('groups a thousand like errors, and --fix resolves them', async () => {
    const where = strict(
      Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`GET /${index}`, `a/${index}`])),
    );
    const { code, stdout } = await pegboard(['check', '.'], where);
    expect([code, stdout.split('\n').length < 30, stdout]).toEqual([
      1,
      true,
      expect.stringContaining('1,000 errors'),
    ]);
    expect(await pegboard(['check', '.', '--fix'], where)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1,000 tools'),
    });
  });

  test('--fix on a bare document suggests init', async () => {
    expect(await pegboard(['check', 'api.json', '--strict', '--fix'], bare())).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('pegboard init'),
    });
  });

  test('reports what differs from the lock, which fails --frozen', async () => {
    const where = bare();
    await pegboard(['lock', 'api.json'], where);
    expect((await pegboard(['check', 'api.json', '--frozen'], where)).code).toBe(0);
    writeFiles(where.cwd, { 'api.json': documentOf({ 'GET /orders': OPERATIONS['GET /orders'] }) });
    expect(await pegboard(['check', 'api.json'], where)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/removed +putOrder.*breaks callers/),
    });
    expect((await pegboard(['check', 'api.json', '--frozen'], where)).code).toBe(1);
  });
});

describe('lock', () => {
  const config = (options) => ({ 'pegboard.yaml': { sources: { one: fakeServer('one', options) } } });

  test('fails while a source is down', async () => {
    const cwd = folderWith(config({ down: true }));
    expect([(await pegboard(['lock'], { cwd })).code, existsSync(join(cwd, 'pegboard.lock'))]).toEqual([
      1,
      false,
    ]);
  });

  test('keeps a retired name until --prune', async () => {
    const cwd = folderWith(config({ tools: ['b', 'a'] }));
    const namesAfter = async (...args) => {
      await pegboard(['lock', ...args], { cwd });
      return Object.keys(JSON.parse(readFileSync(join(cwd, 'pegboard.lock'), 'utf8')).proxies.default.tools);
    };
    expect(await namesAfter()).toEqual(['a', 'b']);
    writeFiles(cwd, config({ tools: ['a'] }));
    expect([await namesAfter(), await namesAfter('--prune')]).toEqual([['a', 'b'], ['a']]);
  });
});

test.each(ERAS)('the demo shows a collision, and each name reaches its own source (%s)', async (era) => {
  const demo = await serve([], { command: 'demo' });
  expect(demo.stderr()).toContain(`claude mcp add --transport http pegboard ${demo.origin}/mcp`);
  const client = await connectHttp(era, `${demo.origin}/mcp`);
  const search = async (name) => textOf(await client.callTool({ name, arguments: { query: 'saw' } }));
  expect(await namesOf(client)).toEqual([
    'search',
    'getItem',
    'putItem',
    'deleteItem',
    'notes__search',
    'addNote',
  ]);
  expect([await search('search'), await search('notes__search')]).toEqual([
    expect.stringContaining('SAW-3'),
    expect.stringContaining('before spring'),
  ]);
  expect(await demo.stop('SIGINT')).toBe(0);
});

test('an API with no proxy passes check, but is nothing to serve', async () => {
  const cwd = folderWith({ 'shop.json': tykApi('shop', 'http://127.0.0.1:1', OPERATIONS) });
  expect((await pegboard(['check', 'shop.json'], { cwd })).code).toBe(0);
  expect(await pegboard(['serve', 'shop.json', '--port', '0'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/unused-api[^]*nothing to serve/),
  });
});

test('a dry run goes through call_tool', async () => {
  const dryRun = (name, args) =>
    pegboard(['call', name, 'api.json', '--search', '--dry-run', '--args', JSON.stringify(args)], bare());
  expect((await dryRun('call_tool', { name: 'orders_list' })).stdout).toContain(
    'GET http://127.0.0.1:1/orders',
  );
  expect((await dryRun('describe_tool', { name: 'orders_list' })).stderr).toContain('not a REST tool');
});

test('pruning the lock says which names it releases', async () => {
  const { cwd } = bare();
  await pegboard(['lock', 'api.json'], { cwd });
  expect((await pegboard(['lock', 'api.json', '--prune', '--read-only'], { cwd })).code).toBe(2);
  writeFiles(cwd, { 'api.json': documentOf({ 'GET /orders': OPERATIONS['GET /orders'] }) });
  expect((await pegboard(['lock', 'api.json'], { cwd })).stdout).not.toContain('released');
  expect((await pegboard(['lock', 'api.json', '--prune'], { cwd })).stdout.match(/released.*/g)).toEqual([
    'released  putOrder',
  ]);
});

test('an older Node is named as the cause', async () => {
  const pretend = `Object.defineProperty(process.versions,'node',{value:'24.0.0'})`;
  const { code, stderr } = await pegboard(['--version'], {
    env: { NODE_OPTIONS: `--import=data:text/javascript,${pretend}` },
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining('needs Node 26 or later')]);
});
