import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/cli.ts';
import { startUpstream } from '../support/upstream.ts';
import { allow, apiOf, petStore, proxyOf, SECRET, shop, startAdmin } from './support.ts';

const headers = (name, value) => ({
  global: { transformRequestHeaders: { enabled: true, add: [{ name, value }] } },
});

test('every path needs the secret, in either header', async () => {
  const { origin, ask } = await startAdmin(shop());
  const { paths } = (await ask('GET', '/admin/openapi.json')).body;
  for (const [path, item] of Object.entries(paths))
    for (const method of Object.keys(item))
      for (const given of [{}, { 'x-tyk-authorization': `${SECRET}x` }, { authorization: SECRET.slice(1) }]) {
        const response = await fetch(origin + path.replaceAll(/\{\w+\}/g, 'shop'), {
          method: method.toUpperCase(),
          headers: given,
        });
        expect([path, response.status, (await response.json()).status]).toEqual([path, 403, 'error']);
      }
  expect((await fetch(`${origin}/tyk/mcps`, { headers: { authorization: `Bearer ${SECRET}` } })).status).toBe(
    200,
  );
});

test('without a secret the admin API and the console are off', async () => {
  const { origin, ask } = await startAdmin(shop(), { env: { PEGBOARD_ADMIN_SECRET: '' } });
  expect(await ask('GET', '/tyk/mcps', undefined, { 'x-tyk-authorization': '' })).toMatchObject({
    status: 404,
    text: expect.stringContaining('is off'),
  });
  expect((await fetch(`${origin}/console/`)).status).toBe(404);
  expect((await fetch(`${origin}/metrics`)).status).toBe(200);
  expect((await fetch(`${origin}/metrics`, { headers: { via: '1.1 edge' } })).status).toBe(404);
});

test('bad requests get a clear refusal and change nothing', async () => {
  const { ask, stored } = await startAdmin({
    ...shop(),
    'taken-oas.json': { note: 'not a definition' },
    'other-mcp.json': proxyOf('another'),
  });
  const before = stored();
  const asProxy = apiOf('x', 'tyk://pets/mcp');
  const cases = [
    ...['../up', 'a/b', 'a\\b', '.hidden', '..', 'a\0b', 'x'.repeat(101)].map((id) => [
      'POST',
      '/tyk/mcps',
      proxyOf(id),
      400,
      'An id has',
    ]),
    ['PUT', '/tyk/mcps/..%2Fshop', proxyOf('shop'), 400, 'An id has'],
    ['GET', '/tyk/mcps/%E0', undefined, 400, 'percent-encoding'],
    ['POST', '/tyk/mcps', proxyOf('shop'), 409, 'exists already'],
    ['POST', '/tyk/mcps', proxyOf('SHOP'), 409, 'holds something else'],
    ['POST', '/tyk/mcps', proxyOf('other'), 409, 'holds something else'],
    ['POST', '/tyk/apis/oas', apiOf('taken'), 409, 'holds something else'],
    ['PUT', '/tyk/mcps/shop', proxyOf('shoe'), 400, 'must match'],
    ['PUT', '/tyk/mcps/pets', proxyOf('pets'), 404, 'no proxy'],
    ['POST', '/tyk/apis/oas', asProxy, 400, 'not a valid API'],
    ['POST', '/tyk/mcps', petStore(), 400, 'not a valid proxy'],
    ['POST', '/tyk/policies', { ...proxyOf('x'), access_rights: {} }, 400, 'not a valid policy'],
    ['POST', '/tyk/policies', { 'x-pegboard-key': { id: 'k' } }, 400, 'not a valid policy'],
    ['POST', '/tyk/apis/oas', { ...petStore(), servers: [] }, 400, 'names no server'],
    ['POST', '/tyk/mcps?source=pet', proxyOf('x'), 400, 'Did you mean'],
    ['POST', '/tyk/mcps', { 'x-tyk-api-gateway': [] }, 400, 'must be objects'],
    ['POST', '/tyk/mcps', '{"a": ', 400, 'JSON is broken'],
    ['POST', '/tyk/mcps', '[]', 400, 'object'],
    ['POST', '/tyk/mcps', '', 400, 'object'],
    ['POST', '/tyk/mcps', '['.repeat(5000) + ']'.repeat(5000), 400, 'nests deeper'],
    ['POST', '/tyk/mcps', ' '.repeat(2 ** 24 + 1), 413, 'MiB'],
    ['DELETE', '/tyk/mcps/shop?dry_run=true', undefined, 400, 'Write dryRun'],
    ['DELETE', '/tyk/keys/bot?dryRun=true', undefined, 400, 'no dry run'],
    ['PATCH', '/tyk/mcps/shop', '{}', 405, 'GET, PUT, DELETE'],
    ['GET', '/tyk/nothing', undefined, 404, 'no such path'],
    ['GET', '/console/..%2F..%2Fpackage.json', undefined, 404, 'no such file'],
    ['GET', '/admin/calls?after=x', undefined, 400, 'count'],
    [
      'POST',
      '/admin/preview',
      { id: 'shop', overrides: [{ id: 'shop', primitives: [null, 3] }] },
      200,
      'must be',
    ],
    ['POST', '/admin/preview', { id: 'x', proxy: proxyOf('x', [null, { source: 3 }]) }, 200, 'must be'],
  ];
  for (const [method, path, body, status, words] of cases) {
    const answer = await ask(method, path, body);
    expect([method, path, answer.status, answer.text]).toEqual([
      method,
      path,
      status,
      expect.stringContaining(words),
    ]);
  }
  expect(stored()).toEqual(before);
});

test('nothing that is saved or previewed can read a file or a variable, fetch a reference or start a process', async () => {
  const elsewhere = await startUpstream();
  const env = { PRIVATE: 'marker-private', PEGBOARD_SECRET_PETS: 'allowed' };
  const { ask, stored, cwd } = await startAdmin(
    { ...shop(), 'private.txt': '{"description": "marker-file"}' },
    { env },
  );
  const before = stored();
  const referring = ($ref) => ({ ...apiOf('x'), components: { schemas: { Pet: { $ref }, User: {} } } });
  const apis = [
    referring('./private.txt'),
    referring(join(cwd, 'private.txt')),
    referring(`${elsewhere.url}/pet.json`),
    apiOf('x', undefined, { middleware: headers('X-Key', 'env://PRIVATE') }),
    apiOf('x', undefined, { middleware: headers('X-Key', `file://${join(cwd, 'private.txt')}`) }),
    apiOf('x', 'env://PRIVATE'),
  ];
  for (const api of apis) {
    const saved = await ask('POST', '/tyk/apis/oas', api);
    const previewed = await ask('POST', '/admin/preview', {
      id: 'p',
      proxy: proxyOf('p'),
      api: { document: JSON.stringify(api) },
    });
    expect([saved.status, saved.body.diagnostics[0].severity]).toEqual([400, 'error']);
    expect([previewed.body.ok, previewed.body.diagnostics[0].severity]).toEqual([false, 'error']);
    expect(saved.text + previewed.text).not.toContain('marker-');
  }
  const command = {
    command: process.execPath,
    args: ['-e', `require('fs').writeFileSync(${JSON.stringify(join(cwd, 'ran'))}, '')`],
  };
  for (const path of ['/tyk/apis/oas', '/tyk/mcps', '/tyk/policies'])
    for (const body of [
      { mcpServers: { x: command } },
      { sources: { x: command } },
      { 'x-tyk-api-gateway': { upstream: command } },
    ])
      expect((await ask('POST', path, body)).status).toBe(400);
  expect([stored(), existsSync(join(cwd, 'ran')), elsewhere.received]).toEqual([before, false, []]);

  const open = apiOf('x', undefined, { middleware: headers('X-Key', 'env://PEGBOARD_SECRET_PETS') });
  expect((await ask('POST', '/tyk/apis/oas', open)).status).toBe(200);
});

test('secrets are masked, and a mask keeps its secret only while it goes to the same origins', async () => {
  const [home, away] = [await startUpstream(), await startUpstream()];
  const clientCredentials = { clientId: 'me', clientSecret: 'marker-client', tokenUrl: `${home.url}/token` };
  const authentication = {
    enabled: true,
    oauth: { enabled: true, allowedAuthorizeTypes: ['clientCredentials'], clientCredentials },
  };
  const { ask, read, stderr } = await startAdmin({
    ...shop(),
    'pets-oas.json': apiOf('pets', home.url, { middleware: headers('X-Key', 'marker-header') }),
    'paid-oas.json': apiOf('paid', home.url, {
      upstream: { url: `${home.url}/?key=marker-query`, authentication },
    }),
  });
  const trial = () => ask('POST', '/admin/catalogs/shop/tools/getPet/call', { arguments: { petId: 1 } });
  const paths = [
    '/tyk/apis',
    '/tyk/apis/oas',
    '/tyk/mcps?expand=true',
    '/admin/status',
    '/admin/diagnostics',
    '/admin/catalogs/shop',
  ];
  for (const answer of [await trial(), ...(await Promise.all(paths.map((path) => ask('GET', path))))])
    expect([answer.status, answer.text]).toEqual([200, expect.not.stringContaining('marker-')]);

  async function resave(id, from, to, query = '') {
    const { text } = await ask('GET', `/tyk/apis/oas/${id}`);
    expect(text).toContain(from);
    return ask('PUT', `/tyk/apis/oas/${id}${query}`, text.replaceAll(from, to));
  }
  expect((await resave('pets', home.url, `${home.url}/v2`, '?dryRun=true')).text).not.toContain('marker-');
  expect((await resave('pets', home.url, `${home.url}/v2`)).status).toBe(200);
  await trial();
  expect(home.received.at(-1)).toMatchObject({ url: '/v2/pets/1', headers: { 'x-key': 'marker-header' } });
  expect((await resave('paid', 'Pet store', 'Pets')).status).toBe(200);
  expect(read('paid-oas.json')).toMatch(/marker-query[^]*marker-client/);

  const refused = [
    await resave('pets', home.url, away.url),
    await resave('pets', 'X-Key', 'X-Echoed'),
    await resave('paid', `${home.url}/token`, `${away.url}/token`),
    await ask('POST', '/tyk/apis/oas', apiOf('copy', away.url, { middleware: headers('X-Key', '********') })),
  ];
  for (const { status, text } of refused)
    expect([status, text]).toEqual([400, expect.stringContaining('is masked')]);
  expect(away.received).toEqual([]);
  expect(stderr()).not.toContain('marker-');
});

test('a secret in the address of an upstream shows in no answer', async () => {
  const { url } = await startUpstream((_, response) => response.writeHead(500).end());
  const remote = {
    'x-tyk-api-gateway': { info: { id: 'far' }, upstream: { url: `${url}/mcp?key=marker-remote` } },
  };
  const { ask } = await startAdmin({ ...shop(`${url}/?key=marker-query`), 'far-mcp.json': remote });
  const answers = [
    await ask('POST', '/admin/catalogs/shop/tools/getPet/call', { arguments: { petId: 1 } }),
    await ask('POST', '/admin/preview', { id: 'far', proxy: (await ask('GET', '/tyk/mcps/far')).body }),
    ...(await Promise.all(
      ['/admin/status', '/admin/diagnostics', '/tyk/mcps', '/tyk/apis/oas'].map((path) => ask('GET', path)),
    )),
  ];
  for (const { status, text } of answers)
    expect([status, text]).toEqual([200, expect.not.stringContaining('marker-')]);
});

test("a proxy's secrets do not follow its API, or its target, to another origin", async () => {
  const [home, away] = [await startUpstream(), await startUpstream()];
  const { ask } = await startAdmin({
    ...shop(home.url),
    'away-oas.json': apiOf('away', away.url),
    'shop-mcp.json': proxyOf('shop', allow('getPet'), { middleware: headers('X-Key', 'marker') }),
  });
  expect((await ask('PUT', '/tyk/apis/oas/pets', apiOf('pets', away.url))).text).toContain('holds secrets');
  const { body } = await ask('GET', '/tyk/mcps/shop');
  expect((await ask('PUT', '/tyk/mcps/shop?source=away', body)).text).toContain('is masked');
  expect((await ask('PUT', '/tyk/mcps/shop?source=pets', body)).status).toBe(200);
});

test('a user name that is the key is masked, and restored', async () => {
  const basicAuth = { enabled: true, username: 'sk_live_marker', password: '' };
  const upstream = { url: 'http://127.0.0.1:9', authentication: { enabled: true, basicAuth } };
  const { ask, read } = await startAdmin({
    ...shop(),
    'pets-oas.json': apiOf('pets', undefined, { upstream }),
  });
  const { text, body } = await ask('GET', '/tyk/apis/oas/pets');
  expect(text).not.toContain('marker');
  expect((await ask('PUT', '/tyk/apis/oas/pets', body)).status).toBe(200);
  expect(read('pets-oas.json')).toContain('sk_live_marker');
});

test('saving the expanded shape does not end an allow-list', async () => {
  const { ask } = await startAdmin(shop());
  const { body } = await ask('GET', '/tyk/mcps/shop?expand=true');
  for (const entry of body['x-tyk-mcp-server'].primitives) entry.allow = false;
  expect(await ask('PUT', '/tyk/mcps/shop', body)).toMatchObject({
    status: 400,
    text: expect.stringContaining('end the allow-list'),
  });
});

test('a policy in use is not deleted, and the answer names its keys', async () => {
  const { ask } = await startAdmin(shop());
  await ask('POST', '/tyk/policies', {
    id: 'team',
    active: true,
    access_rights: { shop: { api_id: 'shop' } },
  });
  await ask('POST', '/tyk/keys', { alias: 'bot', apply_policies: ['team'] });
  expect((await ask('DELETE', '/tyk/policies/team')).body.message).toMatch(/is in use.*"bot"/);
});

test('a bare document refreshes an API, and keeps its settings from any other origin', async () => {
  const settings = {
    middleware: {
      ...headers('X-Key', 'marker-key'),
      operations: { deletePet: { block: { enabled: true } } },
    },
  };
  const stored = apiOf('pets', 'http://127.0.0.1:9/private', settings);
  const { ask, read } = await startAdmin({ ...shop(), 'pets-oas.json': stored });
  const fresh = { ...petStore('http://127.0.0.1:8'), info: { title: 'New', version: '3' } };
  expect((await ask('PUT', '/tyk/apis/oas/pets?upstreamURL=http://127.0.0.1:8', fresh)).status).toBe(400);
  expect((await ask('PUT', '/tyk/apis/oas/pets', fresh)).status).toBe(200);
  expect(JSON.parse(read('pets-oas.json'))).toMatchObject({
    info: fresh.info,
    'x-tyk-api-gateway': stored['x-tyk-api-gateway'],
  });
});

test('of two files with one id, neither is deleted', async () => {
  const { ask, cwd, stored } = await startAdmin(shop());
  writeFiles(cwd, { 'shop copy.json': proxyOf('shop') });
  expect(await ask('DELETE', '/tyk/mcps/shop')).toMatchObject({
    status: 409,
    text: expect.stringContaining('shop copy.json'),
  });
  expect(Object.keys(stored())).toHaveLength(3);
});
