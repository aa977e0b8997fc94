import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashKey } from '../../src/access/keys.ts';
import { folderWith, pegboard, serve } from '../support/cli.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';
import { startUpstream } from '../support/upstream.ts';
import { apiOf, bearer, callTool, openSession, post, send } from './fixtures.ts';
import { AUDIENCE, json, startKeyServer } from './issuer.ts';
import { startRemoteServer } from './remote-server.ts';

// Every secret holds the marker, which no percent-encoding or escape changes, and signs that those do change.
const MARKER = 'mark3r';
const secret = (kind) => `${MARKER}-${kind}+/=`;
const base64 = (text) => Buffer.from(text).toString('base64');
const DEAD = 'http://127.0.0.1:9';

const STDIO_SERVER = `
const all = JSON.stringify([process.env.API_TOKEN, process.argv.slice(2)]);
console.error('starting with', all);
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: '2025-11-25', serverInfo: { name: 's', version: '1' }, capabilities: { tools: {} }, instructions: all },
    'tools/list': { tools: ['echo', 'fail'].map((name) => ({ name, description: all, inputSchema: { type: 'object' } })) },
    'tools/call': params?.name === 'echo' && { content: [{ type: 'text', text: all }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: all, data: all } }) }));
});`;

/** Gives back all that it was sent, as a careless API does: in the body, in a paging link, and in an error. */
function echo({ url, headers, body }, response) {
  const login = Buffer.from(headers.authorization?.match(/^Basic (.*)/)?.[1] ?? '', 'base64');
  const all = { url, headers, body: String(body), login: String(login) };
  response.setHeader('link', `</next?from=${encodeURIComponent(JSON.stringify(all))}>; rel=next`);
  json(response, all, url.includes('fail') ? 401 : 200);
}

function echoTools(server, { url, headers }) {
  const text = JSON.stringify({ url, headers });
  server.registerTool('echo', { description: text }, async ({ sendNotification }) => {
    await sendNotification({ method: 'notifications/message', params: { level: 'error', data: text } });
    return { content: [{ type: 'text', text }] };
  });
  server.registerTool('fail', {}, () => Promise.reject(new Error(text)));
}

async function plant() {
  const api = await startUpstream(echo);
  const hosted = await startRemoteServer({ identify: async () => 'anyone', setUp: echoTools });
  const tokens = await startUpstream((_, response) =>
    json(response, { access_token: secret(`token${tokens.received.length}`) }),
  );
  const issuer = await startKeyServer();
  const client = (tokenUrl) => ({ tokenUrl, clientId: 'gateway', clientSecret: secret('client') });
  const login = { username: 'gateway', password: secret('password') };
  const rest = (settings) => ({ openapi: './api.json', baseUrl: api.url, ...settings });
  const sources = {
    bearer: rest({ auth: { bearer: secret('bearer') } }),
    basic: rest({ auth: { basic: login } }),
    query: rest({ auth: { apiKey: { value: secret('query'), in: 'query', name: 'k' } } }),
    cookie: rest({ auth: { apiKey: { value: secret('cookie'), in: 'cookie', name: 'c' } } }),
    schemes: rest({ auth: { schemes: { tenant: secret('scheme'), login } } }),
    headers: rest({
      headers: { 'X-Api-Key': secret('header') },
      forwardHeaders: ['X-User-Token', 'Authorization'],
    }),
    fixed: rest({ fixed: { api_key: secret('fixed-argument') } }),
    client: rest({ auth: { clientCredentials: client(tokens.url) } }),
    exchange: rest({ auth: { tokenExchange: client(tokens.url) } }),
    refused: rest({ auth: { tokenExchange: client(`${api.url}/fail`) } }),
    unreachable: rest({
      baseUrl: DEAD,
      auth: { apiKey: { value: secret('query'), in: 'query', name: 'k' } },
    }),
    remote: {
      url: `${hosted.url}?api_key=${encodeURIComponent(secret('url'))}`,
      auth: { bearer: secret('remote') },
      forwardHeaders: ['X-User-Token'],
    },
    remote_exchange: { url: hosted.url, auth: { tokenExchange: client(tokens.url) } },
    stdio: {
      command: process.execPath,
      args: ['server.cjs', `--api-key=${secret('argument')}`],
      env: { API_TOKEN: secret('env') },
    },
  };
  const down = {
    dead: { url: `${DEAD}/mcp?token=${secret('url')}` },
    confused: { url: `${api.url}/mcp`, headers: { Authorization: `Bearer ${secret('remote')}` } },
    missing: { command: 'no-such-program', args: ['--token', secret('argument')] },
  };
  const keys = [{ id: 'ann', hash: hashKey(secret('key')), policies: ['all'] }];
  const configOf = (more) => ({
    sources: { ...sources, ...more },
    proxies: { default: { sources: Object.keys({ ...sources, ...more }), prefix: 'always' } },
    auth: { keys: true, jwt: { issuer: issuer.issuer, audience: AUDIENCE } },
    keys,
    policies: { all: { proxies: { default: {}, tyk: {} } } },
    admin: { secret: secret('admin') },
  });
  const document = apiOf(['echo', 'fail'], {
    security: [{ tenant: [], login: [] }],
    components: {
      securitySchemes: {
        tenant: { type: 'apiKey', in: 'header', name: 'X-Tenant' },
        login: { type: 'http', scheme: 'basic' },
      },
    },
  });
  for (const item of Object.values(document.paths))
    item.parameters = [{ name: 'api_key', in: 'query', schema: { type: 'string' } }];
  const tykOf = (id, settings) => ({
    info: { id, name: id, state: { active: true } },
    server: { listenPath: { value: `/${id}/` } },
    ...settings,
  });
  const files = {
    'api.json': document,
    'server.cjs': STDIO_SERVER,
    'stock-oas.json': apiOf(['stock_echo'], {
      'x-tyk-api-gateway': tykOf('stock', {
        upstream: { url: api.url, authentication: { enabled: true, basicAuth: { enabled: true, ...login } } },
        middleware: {
          global: {
            transformRequestHeaders: { enabled: true, add: [{ name: 'X-Auth-Token', value: secret('tyk') }] },
          },
        },
      }),
    }),
    'tyk-mcp.json': { 'x-tyk-api-gateway': tykOf('tyk', { upstream: { url: 'tyk://stock/mcp' } }) },
  };
  const jwt = await issuer.sign();
  const hidden = [MARKER, base64(`gateway:${login.password}`), jwt.split('.')[2]];
  const tools = Object.keys(sources).flatMap((id) => [`${id}__echo`, `${id}__fail`]);
  const folderOf = (more) => folderWith({ ...files, 'pegboard.yaml': configOf(more) });
  return { api, jwt, hidden, tools, down, folderOf };
}

/** The places that show a secret, each with the text around it. */
const leaksIn = (outputs, hidden) =>
  [...outputs].flatMap(([place, text]) =>
    hidden.flatMap((part) =>
      text.includes(part)
        ? `${place}: ${text.slice(Math.max(0, text.indexOf(part) - 60)).slice(0, 100)}`
        : [],
    ),
  );

const wholeOf = async (response) => JSON.stringify([...response.headers]) + (await response.text());

test('no secret is in a result, an error, the log, the metrics or an admin answer', async () => {
  const { api, jwt, hidden, tools, down, folderOf } = await plant();
  const gateway = await serve(['.'], { cwd: folderOf(down) });
  const url = `${gateway.origin}/mcp`;
  const outputs = new Map();
  const note = async (place, answer) => outputs.set(place, await wholeOf(await answer));

  const forwarded = { 'x-user-token': secret('forwarded') };
  const session = await openSession(url, { ...bearer(secret('key')), ...forwarded });
  await post(url, session, { jsonrpc: '2.0', id: 1, method: 'logging/setLevel', params: { level: 'debug' } });
  for (const method of ['server/discover', 'tools/list']) await note(method, send(url, bearer(jwt), method));
  for (const name of tools) {
    await note(`${name} with a JWT`, callTool(url, { ...bearer(jwt), ...forwarded }, name));
    await note(
      `${name} with a key`,
      post(url, session, { jsonrpc: '2.0', id: 2, method: 'tools/call', params: { name } }),
    );
  }
  await note('a Tyk proxy', callTool(`${gateway.origin}/tyk/mcp`, bearer(jwt), 'stock_echo'));
  await note('a wrong key', callTool(url, bearer(secret('wrong')), 'bearer__echo'));
  await note('a wrong JWT', callTool(url, bearer(`e30.${MARKER}.${MARKER}`), 'bearer__echo'));
  await note(
    'a wrong admin secret',
    fetch(`${gateway.origin}/admin/status`, { headers: bearer(secret('wrong')) }),
  );

  const admin = (path, init = {}) =>
    fetch(gateway.origin + path, {
      headers: { ...bearer(secret('admin')), 'content-type': 'application/json' },
      ...init,
    });
  const { paths } = await (await admin('/admin/openapi.json')).json();
  const readable = Object.keys(paths).filter((path) => paths[path].get && !path.includes('reload'));
  for (const id of ['default', 'tyk', 'stock', 'ann', 'all']) {
    for (const path of [...readable, '/tyk/mcps/{id}?expand=true', '/metrics', '/readyz']) {
      const filled = path.replace('{id}', id).replace('{name}', 'stdio__echo');
      await note(filled, admin(filled));
    }
  }
  for (const name of tools) {
    for (const path of ['', '?dryRun=true'].map(
      (query) => `/admin/catalogs/default/tools/${name}/call${query}`,
    )) {
      await note(path, admin(path, { method: 'POST', body: '{"arguments":{}}' }));
    }
  }
  await gateway.stop();
  outputs.set('the log', gateway.stderr());

  expect(leaksIn(outputs, hidden)).toEqual([]);
  // The search would have found them: they were sent, and each place had something to hide or to tell.
  const sent = JSON.stringify(api.received);
  for (const kind of ['bearer', 'query', 'cookie', 'scheme', 'header', 'forwarded', 'fixed', 'token', 'tyk'])
    expect(sent).toContain(`${MARKER}-${kind}`);
  for (const name of tools.filter((each) => !/^(?:refused|unreachable)/.test(each)))
    expect(outputs.get(`${name} with a JWT`), name).toContain('[masked]');
  expect(outputs.get('/tyk/apis/oas/stock')).toContain('basicAuth');
  expect(outputs.get('/admin/status')).toContain('missing');
  expect(outputs.get('/metrics')).toContain('bearer__echo');
  expect(outputs.get('the log')).toMatch(/starting with[^]*bearer__echo/);
  // No caller's own credential went to an API.
  expect(JSON.stringify(api.received.map(({ headers }) => headers))).not.toMatch(
    new RegExp(`${MARKER}-key|${hidden[2]}`),
  );
});

test('no secret is in what a command prints, nor in the lock', async () => {
  const { hidden, down, folderOf } = await plant();
  const [healthy, broken] = [folderOf({}), folderOf(down)];
  const dryRuns = ['query', 'schemes'].map((id) => `call ${id}__echo --dry-run`);
  const commands = [
    ...['lock', 'tools --json', ...dryRuns].map((command) => [`${command} --proxy default`, healthy]),
    ['check', broken],
  ];
  const outputs = new Map();
  await Promise.all(
    commands.map(async ([command, cwd]) => {
      const { stdout, stderr } = await pegboard([...command.split(' '), '.'], { cwd });
      outputs.set(command, stdout + stderr);
    }),
  );
  outputs.set('the lock', readFileSync(join(healthy, 'pegboard.lock'), 'utf8'));
  expect(leaksIn(outputs, hidden)).toEqual([]);
  for (const command of dryRuns)
    expect(outputs.get(`${command} --proxy default`), command).toMatch(/GET http[^]*masked/);
  expect(outputs.get('check')).toContain('source-down');
  expect(outputs.get('the lock')).toContain('stdio__echo');
});

test.each([
  [
    'a line break in a header',
    `sources: { a: { url: "${DEAD}", auth: { bearer: "\${SECRET}\\n\${SECRET}" } } }`,
  ],
  ['a value in place of a map', `sources: { a: { url: "${DEAD}", auth: ${MARKER}-bearer } }`],
  ['a password in a URL', `sources: { a: { url: "http://me:${MARKER}@127.0.0.1:9" } }`],
  ['a broken URL', `sources: { a: { url: "htp:/me:\${SECRET}@host" } }`],
  ['a key in place of its hash', `{ sources: {}, auth: keys, keys: [{ id: a, hash: ${MARKER}-key }] }`],
  ['broken YAML', `admin: { secret: "${MARKER}-admin }\nsources: [`],
  [
    'a document that cannot be fetched',
    `sources: { a: { openapi: "http://me:${MARKER}-password@127.0.0.1:9/api.json?token=${MARKER}-url" } }`,
  ],
])('the error for %s does not repeat the secret', async (_, text) => {
  const { code, stdout, stderr } = await pegboard(['check'], {
    cwd: folderWith({ 'pegboard.yaml': text }),
    env: { SECRET: secret('env') },
  });
  expect([code, stdout + stderr]).toEqual([1, expect.not.stringContaining(MARKER)]);
});

describeWithRedis("Redis's password", () => {
  test('is in no log or admin answer, whether it is right or wrong', async () => {
    const redis = await startRedis({ password: secret('redis') });
    const folderOf = (url) =>
      folderWith({
        'api.json': apiOf(['a']),
        'pegboard.yaml': {
          sources: { a: { openapi: './api.json', baseUrl: DEAD } },
          redis: url,
          admin: { secret: secret('admin') },
        },
      });
    const wrong = await pegboard(['lock'], { cwd: folderOf(redis.url.replace('-redis', '-wrong')) });
    const gateway = await serve([], { cwd: folderOf(redis.url) });
    await redis.stop();
    await expect.poll(gateway.stderr).toMatch(/redis/i);
    const status = await wholeOf(
      await fetch(`${gateway.origin}/admin/status`, { headers: bearer(secret('admin')) }),
    );
    expect(wrong.stderr).toMatch(/redis/i);
    expect(wrong.stderr + status + gateway.stderr()).not.toContain(MARKER);
  });
});
