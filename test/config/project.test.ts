import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { createLoader } from '../../src/config/loader.ts';
import { jsonSchema } from '../../src/config/schema/json-schema.ts';
import { folderWith, writeFiles } from '../support/cli.ts';
import { api, errorsOf, idsOf, load, loadClean, SHOP, wordsOf } from './load.ts';

afterEach(() => vi.unstubAllEnvs());

const HASH = `sha256:${'a'.repeat(64)}`;
const project = (text) => ({ 'shop.json': SHOP, 'pegboard.yaml': text });
const sourcesOf = (config) => config.proxies[0].sources;

const EVERYTHING = `
sources:
  shop:
    openapi: ./shop.json
    baseUrl: http://127.0.0.1:1/v2
    auth: { bearer: "\${TOKEN}" }
    headers: { X-Team: support, X-Count: 3 }
    include: { methods: [get] }
    exclude: { names: ["admin_*"] }
    fixed: { version: 2026-01-01 }
    timeout: \${WAIT:-5}
    strict: true
    primitives:
      - { source: { method: post, path: /x }, name: x, inputSchema: {} }
  notes: { command: npx, args: [--port, 80], env: { DEBUG: true }, cwd: sub }
  docs: { url: "http://127.0.0.1:2/sse", type: sse, sse_read_timeout: 9, forwardHeaders: [X-User] }
separator: "-"
auth: keys
proxies:
  support: { sources: [notes, shop], prefix: always }
  default:
    sources: [docs]
    auth: { jwt: { issuer: "https://idp.example", audience: mcp, scopes: [read] } }
    scopes: { delete_*: [write] }
keys:
  - { id: bot, hash: "${HASH}", policies: [gold], expires: 2030-01-01 }
policies:
  gold:
    proxies:
      support:
        tools: { allowed: ["get_.*"] }
        limits: { get_report: { rate: 5, per: 60 }, tools/call: { rate: 9, per: 1 } }
    quota: { max: 100, per: 86400 }
server: { port: 0, tls: { cert: c.pem, key: k.pem }, allowedOrigins: ["https://app.example/"] }
redis: redis://127.0.0.1:3
`;

describe('pegboard.yaml', () => {
  test.each([
    ['as typed', EVERYTHING],
    ['with CRLF and a byte-order mark', `\uFEFF${EVERYTHING.replaceAll('\n', '\r\n')}`],
  ])('maps every key into the model, %s', async (_, text) => {
    vi.stubEnv('TOKEN', 't0ken\n');
    const config = await loadClean(project(text));
    const [support, fallback] = config.proxies;
    expect(support).toMatchObject({
      path: '/support/mcp',
      settings: { separator: '-', prefix: 'always' },
      access: { keys: {} },
    });
    expect(support.sources).toMatchObject([
      {
        upstream: {
          args: ['--port', '80'],
          env: new Map([['DEBUG', 'true']]),
          cwd: join(config.folder, 'sub'),
        },
      },
      {
        upstream: {
          auth: { bearer: 't0ken' },
          headers: new Map(Object.entries({ 'x-team': 'support', 'x-count': '3' })),
          fixed: new Map([['version', '2026-01-01']]),
          timeout: 5,
        },
        selection: { naming: 'strict', include: [{ methods: ['GET'] }], exclude: { names: ['admin_*'] } },
      },
    ]);
    expect(support.sources[1].selection.primitives).toEqual([
      { source: { method: 'POST', path: '/x' }, name: 'x' },
    ]);
    expect(support.sources[0].selection.primitivesAt.path).toEqual(['sources', 'notes', 'primitives']);
    expect(fallback).toMatchObject({
      path: '/mcp',
      settings: { prefix: 'on-collision' },
      sources: [{ upstream: { transport: 'sse', sseReadTimeout: 9, forwardHeaders: ['x-user'] } }],
    });
    expect(fallback.access).toEqual({
      jwt: { issuers: ['https://idp.example'], audiences: ['mcp'], jwksUrls: [] },
      scopes: [['read']],
      guards: [{ kind: 'tools', name: 'delete_*', scopes: [['write']] }],
    });
    expect(config.keys).toEqual([{ id: 'bot', hash: HASH, policies: ['gold'], expires: Date.UTC(2030, 0) }]);
    expect(config.policies[0].quota).toEqual({ rate: 100, per: 86_400 });
    expect(config.policies[0].proxies.get('support')).toMatchObject({
      rules: { tools: { allowed: ['get_.*'], blocked: [] } },
      limits: [
        { kind: 'tools', name: 'get_report' },
        { kind: 'methods', rate: 9 },
      ],
    });
    expect(config.server).toMatchObject({
      host: '127.0.0.1',
      port: 0,
      allowedOrigins: ['https://app.example'],
    });
    expect(config.server.tls.cert).toBe(join(config.folder, 'c.pem'));
  });

  test('the JSON Schema takes what the loader takes, and refuses a misspelt key', () => {
    const check = new Ajv().compile(jsonSchema());
    expect(check(parse(EVERYTHING))).toBe(true);
    for (const key of ['baseUrl', 'separator', 'allowed', 'args'])
      expect(check(parse(EVERYTHING.replace(`${key}:`, `${key}x:`)))).toBe(false);
  });

  test.each([
    ['soruces: {}', 'Did you mean "sources"?'],
    ['sources: { a: { openapi: shop.json, base_url: x } }', 'Did you mean "baseUrl"?'],
    ['sources: { a: { opneapi: shop.json } }', 'Did you mean "openapi"?'],
    ['sources: { a: { openapi: shop.json, auth: { apiKey: { valeu: x } } } }', 'Did you mean "value"?'],
    ['auth: { jwt: { isuer: x, audience: y } }', 'Did you mean "issuer"?'],
    [
      'sources: { shop: { openapi: shop.json } }\nproxies: { p: { sources: [shpo] } }',
      'Did you mean "shop"?',
    ],
    ['sources: { a: { command: x, primitives: [{ name: b }] } }', 'exactly one'],
    ['sources: { a: { command: x, primitives: [{ source: { method: GET } }] } }', 'exactly one'],
    ['sources: { a: { openapi: gone.json } }', 'named by sources.a.openapi'],
    ['sources: { a: { openapi: pegboard.yaml } }', 'must name an OpenAPI'],
    ['sources: { a: { openapi: shop.json, baseUrl: "${NOT_SET}" } }', 'NOT_SET, which is not set'],
    ['sources: { a: { openapi: shop.json, timeout: 0 } }', 'sources.a.timeout must be more than 0'],
    ['sources: { a: { openapi: shop.json, auth: { bearer: a, apiKey: b } } }', 'only one kind'],
    ['sources: [a]', 'sources must be a map'],
    ['auth: key', 'must be none, keys'],
    ['auth:', 'must be none, keys'],
    ['auth: {}', 'must have `keys` or `jwt`'],
    ['auth: { jwt: { issuer: x } }', 'auth.jwt.audience'],
    ['separator: "::"', 'must be made of'],
    ['policies: { p: { proxies: { a: { tools: { blocked: ["*"] } } } } }', 'RE2'],
    ['proxies: { ../x: { sources: [] } }', 'proxy id'],
    ['proxies: { p: { sources: [], scopes: { a: [b] } } }', 'needs `auth` with `jwt`'],
    [`keys: [{ id: a, hash: "${HASH}", expires: 01/02/2030 }]`, 'must be a date'],
    [`keys: [{ id: a, hash: "${HASH}" }, { id: b, hash: "${HASH}" }]`, 'have one hash'],
    [`keys: [{ id: a, hash: "${HASH}", policies: [gold] }]`, 'does not exist'],
  ])('%s', async (text, words) => {
    const config = await load(project(text));
    expect(errorsOf(config)).toHaveLength(1);
    expect(wordsOf(config)).toContain(words);
  });

  test.each([
    'sources: { a: { url: "s3cr3t" } }',
    'sources: { a: { url: "http://me:s3cr3t@127.0.0.1" } }',
    'sources: { a: { openapi: shop.json, auth: s3cr3t } }',
    'sources: { a: { openapi: shop.json, auth: { bearer:s3cr3t } } }',
    'sources: { a: { openapi: shop.json, auth: { bearer: "s3cr3t\\nx" } } }',
    'sources: { a: { openapi: shop.json, headers: { "Authorization: s3cr3t" } } }',
    'sources: { a: { openapi: shop.json, headers: { Key:s3cr3t } } }',
    'keys: [{ id: a, hash: s3cr3t }]',
    'admin: s3cr3t',
    'admin: { secret:s3cr3t }',
    'redis: "http://:s3cr3t@127.0.0.1"',
  ])('no message holds the secret of %s', async (text) => {
    const config = await load(project(text));
    expect(errorsOf(config)).not.toEqual([]);
    expect(JSON.stringify(config.diagnostics)).not.toContain('s3cr3t');
  });

  test('a fault in a source names each proxy that needs it, and leaves the others', async () => {
    const config = await load(
      project(`
        sources: { good: { openapi: shop.json }, bad: { command: x, arg: [] }, idle: { url: 1 } }
        proxies: { a: { sources: [good, bad] }, b: { sources: [good] }, c: { sources: [bad] } }`),
    );
    expect(idsOf(config.proxies)).toEqual(['b']);
    expect(errorsOf(config).map(({ proxy, at, tolerated }) => [proxy, at.path.join('.'), tolerated])).toEqual(
      [
        ['a', 'sources.bad.arg', undefined],
        ['c', 'sources.bad.arg', undefined],
        [undefined, 'sources.idle.url', true],
      ],
    );
  });

  test('keys and policies that can have no effect are warnings', async () => {
    const config = await loadClean(
      project(`
        sources: { a: { openapi: shop.json } }
        keys: [{ id: bot, hash: "${HASH}" }]
        policies: { gold: { proxies: { defualt: {} } } }`),
    );
    expect(wordsOf(config)).toMatch(/Did you mean "default"\?\n.*has no policies.*\n.*no proxy asks for one/);
  });

  test('a fault in who may call leaves no proxy', async () => {
    expect((await load(project('sources: { a: { openapi: shop.json } }\nauht: keys'))).proxies).toEqual([]);
  });

  test('variables have defaults and an escape, are read once, and a blank credential is none', async () => {
    vi.stubEnv('EMPTY', '');
    vi.stubEnv('NESTED', '${HOME}$&');
    const text = `
      sources:
        a: { command: x, args: ["\${EMPTY:-a b}", "\${EMPTY}", "$\${HOME}", "\${NESTED}", "\${constructor:-c}", "\${1}"] }
        b: { openapi: shop.json, auth: { bearer: "\${NOT_SET:-}" } }
        c: { command: "\${NOT_SET}", disabled: true }`;
    const [a, b, c] = sourcesOf(await loadClean(project(text)));
    expect(a.upstream.args).toEqual(['a b', '', '${HOME}', '${HOME}$&', 'c', '${1}']);
    expect([b.upstream.auth, c]).toEqual([undefined, undefined]);
  });

  test.each([
    [
      'pegboard.yaml',
      'sources:\n  b: { command: x }\n  10: { command: x }\n  __proto__: { command: x }\n  "2": { command: x }',
    ],
    [
      'mcp.json',
      '{"mcpServers":{"b":{"command":"x"},"10":{"command":"x"},"__proto__":{"command":"x"},"2":{"command":"x"}}}',
    ],
  ])('sources keep the order in which they are written: %s', async (name, text) => {
    expect(idsOf(sourcesOf(await loadClean({ [name]: text })))).toEqual(['b', '10', '__proto__', '2']);
  });

  test('a Tyk API as a document keeps its marks, and its credentials stay with its own address', async () => {
    const authentication = { enabled: true, basicAuth: { enabled: true, username: 'u', password: 'p' } };
    const config = await loadClean({
      'shop.json': api({
        upstream: { authentication },
        middleware: { operations: { listOrders: { block: { enabled: true } } } },
      }),
      'pegboard.yaml':
        'sources: { a: { openapi: shop.json }, b: { openapi: shop.json, baseUrl: "http://127.0.0.1:2" } }',
    });
    expect(config.diagnostics).toEqual([]);
    expect(
      sourcesOf(config).map(({ upstream, selection }) => [upstream.auth, selection.marks.hidden]),
    ).toEqual([
      [{ basic: { username: 'u', password: 'p' } }, ['listOrders']],
      [undefined, ['listOrders']],
    ]);
  });
});

describe('a client configuration', () => {
  test("loads with other programs' keys and their spellings", async () => {
    const url = 'http://127.0.0.1:1/mcp';
    const mcpServers = {
      claude: {
        command: 'x',
        args: [],
        env: { GONE: null },
        alwaysAllow: ['a'],
        autoApprove: [],
        disabled: false,
      },
      cursor: { url, auth: { CLIENT_ID: 'x' }, env: {} },
      cline: { type: 'streamableHttp', url, timeout: 120 },
      windsurf: { serverUrl: url },
      dify: { transport: 'sse', url, headers: {}, timeout: 50, sse_read_timeout: 50 },
      off: { command: 'x', disabled: true },
    };
    const config = await loadClean({ 'mcp.json': { globalShortcut: '', mcpServers } });
    expect(config.diagnostics).toEqual([]);
    expect(
      sourcesOf(config).map(
        ({ id, upstream }) => `${id} ${upstream.kind} ${upstream.transport} ${upstream.timeout}`,
      ),
    ).toEqual([
      'claude stdio undefined 60',
      'cursor remote undefined 60',
      'cline remote http 120',
      'windsurf remote undefined 60',
      'dify remote sse 50',
    ]);
  });

  test("fills in an editor's variables, and reads envFile at each load", async () => {
    vi.stubEnv('WHO', 'me');
    const server = {
      command: 'x',
      args: ['${workspaceFolder}', '${userHome}', '${env:WHO}'],
      envFile: '${workspaceFolder}/.env',
      env: { B: 'own' },
    };
    const folder = folderWith({
      '.vscode/mcp.json': { servers: { server } },
      '.env': 'A="1 2"\r\n# note\r\nB=file\r\n',
    });
    const reload = createLoader({ inputs: [join(folder, '.vscode/mcp.json')] });
    const config = await reload();
    expect(sourcesOf(config)[0].upstream).toMatchObject({ args: [folder, homedir(), 'me'], cwd: folder });
    expect(Object.fromEntries(sourcesOf(config)[0].upstream.env)).toEqual({ A: '1 2', B: 'own' });
    expect(config.files).toContain(join(folder, '.env'));
    writeFiles(folder, { '.env': 'A=3' });
    expect(sourcesOf(await reload())[0].upstream.env.get('A')).toBe('3');
  });

  test.each([
    { command: 'x', env: { KEY: '${input:key}' } },
    { url: '${NOT_SET}' },
    { command: 'x', envFile: 'gone.env' },
    { type: 'ws', url: 'ws://127.0.0.1:1' },
    { command: 'pegboard', args: ['serve', '--stdio', 'mcp.json'] },
    { command: 'node', args: ['/opt/gateway/dist/cli/main.js', 'serve', '--stdio', '${workspaceFolder}'] },
    { command: 'sh', args: ['-c', 'pegboard serve --stdio ./mcp.json'] },
  ])('leaves out one server alone: %j', async (odd) => {
    const config = await loadClean({ 'mcp.json': { mcpServers: { odd, fine: { command: 'x' } } } });
    expect(idsOf(sourcesOf(config))).toEqual(['fine']);
    expect(config.diagnostics).toMatchObject([{ code: 'skipped-server' }]);
  });

  test.each([
    [{ comand: 'x' }, 'needs one of: command, url Did you mean "command"?'],
    [{ command: '', openapi: 'x.json' }, 'needs one of: command, url'],
    [{ command: 'x', args: 'a b' }, 'args must be a list'],
  ])('serves around a malformed entry: %j', async (odd, words) => {
    const config = await load({ 'mcp.json': { mcpServers: { odd, fine: { command: 'x' } } } });
    expect(idsOf(sourcesOf(config))).toEqual(['fine']);
    expect(config.diagnostics).toMatchObject([{ severity: 'error', tolerated: true }]);
    expect(wordsOf(config)).toContain(words);
  });

  test('keeps an entry that starts Pegboard on another file', async () => {
    const other = { command: 'pegboard', args: ['serve', '--stdio', 'other.json'] };
    expect(idsOf(sourcesOf(await loadClean({ 'mcp.json': { mcpServers: { other } } })))).toEqual(['other']);
  });
});

describe("the library's options", () => {
  const loadOptions = (options) => createLoader({ inputs: [], options })();

  test('give the proxy default even without sources, and no lock', async () => {
    expect(await loadOptions({})).toMatchObject({
      proxies: [{ id: 'default', sources: [] }],
      lockPath: undefined,
      diagnostics: [],
    });
  });

  test('take a parsed document as it is, mcpServers and a lock', async () => {
    const openapi = { ...SHOP, note: '${NOT_SET}' };
    const config = await loadOptions({
      mcpServers: { b: { command: 'x', icon: 1 } },
      sources: { a: { openapi } },
      lock: 'my.lock',
    });
    expect(idsOf(sourcesOf(config))).toEqual(['a', 'b']);
    expect(sourcesOf(config)[0].upstream.document.data).toBe(openapi);
    expect(dirname(config.lockPath)).toBe(process.cwd());
  });

  test('refuse a document that holds itself', async () => {
    const openapi = { ...SHOP, self: {} };
    openapi.self = openapi;
    expect(errorsOf(await loadOptions({ sources: { a: { openapi } } }))).toMatchObject([
      { code: 'too-large' },
    ]);
  });
});
