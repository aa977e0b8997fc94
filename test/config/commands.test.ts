import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith, pegboard, serve } from '../support/cli.ts';
import { connectHttp, namesOf } from '../support/clients.ts';
import { codeBlocks, readPage } from '../support/docs.ts';
import { fakeServer } from '../support/documents.ts';
import { startUpstream } from '../support/upstream.ts';
import { api, loadClean, SHOP } from './load.ts';

const secured = (securitySchemes) => ({
  ...SHOP,
  components: { securitySchemes },
  security: [Object.fromEntries(Object.keys(securitySchemes).map((name) => [name, []]))],
});
const BEARER = { type: 'http', scheme: 'bearer' };
const written = (cwd) => readFileSync(join(cwd, 'pegboard.yaml'), 'utf8');

describe('init', () => {
  test.each([
    [{ a: BEARER }, { SHOP_TOKEN: 't' }, { authorization: 'Bearer t' }],
    [
      { a: { type: 'http', scheme: 'basic' } },
      { SHOP_USERNAME: 'u', SHOP_PASSWORD: 'p' },
      { authorization: 'Basic dTpw' },
    ],
    [
      { a: BEARER, key: { type: 'apiKey', in: 'header', name: 'X-K' } },
      { SHOP_A: 't', SHOP_KEY: 'k' },
      { authorization: 'Bearer t', 'x-k': 'k' },
    ],
  ])('leaves a blank for each credential, which a variable fills: %j', async (schemes, env, headers) => {
    const upstream = await startUpstream();
    const cwd = folderWith({ 'shop.json': secured(schemes) });
    const { stdout } = await pegboard(['init', 'shop.json', '--base-url', upstream.url], { cwd });
    expect(stdout).toContain(Object.keys(env).join(', '));
    expect((await pegboard(['check'], { cwd })).code).toBe(0);
    await pegboard(['call', 'listOrders'], { cwd, env });
    expect(upstream.received).toMatchObject([{ url: '/orders', headers }]);
  });

  test('fetches a document to learn its credentials, and keeps the flags', async () => {
    const { url } = await startUpstream((_, response) =>
      response.end(JSON.stringify(secured({ a: BEARER }))),
    );
    const cwd = folderWith();
    await pegboard(['init', `${url}/api.json?token=s3cr3t`, '--tag', 'orders', '--strict', '--search'], {
      cwd,
    });
    expect(written(cwd)).toMatch(/bearer: \$\{_127_0_0_1_TOKEN:-\}/);
    expect(written(cwd)).not.toContain('s3cr3t');
    expect((await loadClean({ 'pegboard.yaml': written(cwd) })).proxies).toMatchObject([
      {
        settings: { search: true },
        sources: [{ selection: { naming: 'strict', include: [{ tags: ['orders'] }] } }],
      },
    ]);
  });

  test("copies a client's servers without their secrets", async () => {
    const mcpServers = {
      'My: notes': {
        command: 'x',
        args: [
          '--api-key',
          's3cr3t',
          '--token=s3cr3t',
          'postgres://me:s3cr3t@db/x',
          '--header',
          'Authorization: Bearer s3cr3t',
          'kept',
        ],
        env: {
          API_KEY: 's3cr3t',
          DATABASE_URL: 'postgres://me:s3cr3t@db/x',
          ASKED: '${input:key}',
          OTHER: '${NOT_SET}',
        },
        alwaysAllow: [],
      },
      far: {
        serverUrl: 'http://127.0.0.1:1/mcp?api_key=s3cr3t',
        headers: { Authorization: 'Bearer s3cr3t' },
      },
      self: { command: 'pegboard', args: ['serve', 'mcp.json'] },
    };
    const cwd = folderWith({ 'sub/mcp.json': { mcpServers } });
    expect((await pegboard(['init', 'sub/mcp.json'], { cwd })).code).toBe(0);
    expect(written(cwd)).not.toContain('s3cr3t');
    const { folder, proxies } = await loadClean({ 'pegboard.yaml': written(cwd) });
    expect(proxies[0].sources).toMatchObject([
      { id: 'My: notes', upstream: { cwd: join(folder, 'sub'), args: expect.arrayContaining(['kept']) } },
      { id: 'far' },
    ]);
  });

  test('never overwrites', async () => {
    const cwd = folderWith();
    expect((await pegboard(['init'], { cwd })).code).toBe(0);
    const first = written(cwd);
    expect(await pegboard(['init', '--search'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('exists'),
    });
    expect(written(cwd)).toBe(first);
  });
});

describe('examples/sliced', () => {
  function withExample() {
    const cwd = folderWith();
    cpSync(fileURLToPath(new URL('../../examples/sliced', import.meta.url)), join(cwd, 'examples/sliced'), {
      recursive: true,
    });
    return cwd;
  }

  test('serves a read-only and a write proxy of one API', async () => {
    const upstream = await startUpstream();
    const { origin } = await serve(['examples/sliced', '--base-url', upstream.url], { cwd: withExample() });
    const reader = await connectHttp('modern', `${origin}/reader/mcp`);
    const writer = await connectHttp('legacy', `${origin}/writer/mcp`);
    expect((await namesOf(reader)).sort()).toEqual(['get_order', 'list_orders']);
    expect((await namesOf(writer)).sort()).toEqual(['cancel_order', 'get_order', 'update_order']);
    await expect(reader.callTool({ name: 'cancel_order', arguments: { id: '7' } })).rejects.toThrow();
    await writer.callTool({ name: 'update_order', arguments: { order_id: '7', id: '8' } });
    expect(upstream.received.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
      'PUT /orders/7 {"id":"8"}',
    ]);
  });

  const commands = ['examples/sliced/README.md', 'docs/tyk.md'].flatMap((page) =>
    codeBlocks(page, 'sh').join('').trim().split('\n'),
  );
  test.each([...new Set(commands)])('%s', async (command) => {
    const args = command.replaceAll("'", '').split(' ').slice(1);
    expect(await pegboard(args, { cwd: withExample() })).toMatchObject({ code: 0, stderr: '' });
  });
});

test.each([
  ...codeBlocks('docs/configuration.md', 'yaml').map((text) => ['pegboard.yaml', text]),
  ...codeBlocks('docs/configuration.md', 'json').map((text) => ['mcp.json', text]),
  ...codeBlocks('docs/tyk.md', 'yaml').map((text) => ['agent.yaml', text]),
])('the %s of the docs loads (%#)', async (name, text) => {
  vi.stubEnv('ORDERS_TOKEN', 't0ken');
  onTestFinished(() => void vi.unstubAllEnvs());
  const config = await loadClean({ [name]: text, 'orders.yaml': readPage('examples/sliced/orders.yaml') }, [
    name,
    ...(name === 'agent.yaml' ? ['orders.yaml'] : []),
  ]);
  expect(config.diagnostics).toEqual([]);
  expect(config.proxies).not.toEqual([]);
});

test('init keeps --read-only for a server too, and names an input that it cannot take', async () => {
  const tools = [
    { name: 'look', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } },
    'wipe',
  ];
  const cwd = folderWith({
    'mcp.json': { mcpServers: { notes: fakeServer('notes', { tools }) } },
    'tyk.json': api(),
  });
  expect((await pegboard(['init', 'mcp.json', 'tyk.json'], { cwd })).stderr).toContain('tyk.json is neither');
  await pegboard(['init', 'mcp.json', '--read-only'], { cwd });
  expect([...new Set((await pegboard(['tools'], { cwd })).stdout.match(/look|wipe/g))]).toEqual(['look']);
});
