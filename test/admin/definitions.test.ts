import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { connectHttp, namesOf } from '../support/clients.ts';
import { allow, apiOf, petStore, proxyOf, shop, startAdmin } from './support.ts';

const toolsAt = async (url) => (await connectHttp('modern', url)).listTools().then(({ tools }) => tools);

describe('APIs and proxies', () => {
  test('are created, read, replaced and deleted as in Tyk, and served at once', async () => {
    const { ask, origin, stored } = await startAdmin();
    const added = await ask('POST', '/tyk/apis/oas', stringify(petStore()));
    expect(added.body).toEqual({
      key: expect.stringMatching(/^[\da-f]{32}$/),
      status: 'ok',
      action: 'added',
    });
    const { key } = added.body;
    expect((await ask('GET', `/tyk/apis/${key}`)).body).toMatchObject({
      api_id: key,
      name: 'Pet store',
      version: '2.1',
    });

    const made = await ask('POST', `/tyk/mcps?source=${key}`, proxyOf('shop'));
    expect(made.body).toEqual({ key: 'shop', status: 'ok', action: 'added' });
    expect(Object.keys(stored()).sort()).toEqual([`${key}-oas.json`, 'shop-mcp.json'].sort());
    const { body: proxy } = await ask('GET', '/tyk/mcps/shop');
    expect(proxy['x-tyk-api-gateway'].upstream.url).toBe(`tyk://${key}/mcp`);
    expect((await ask('GET', '/tyk/mcps/')).body).toEqual([proxy]);
    expect((await ask('GET', '/tyk/apis/oas')).body).toHaveLength(1);

    proxy['x-tyk-mcp-server'].primitives = allow('listPets');
    expect((await ask('PUT', '/tyk/mcps/shop', proxy)).body.action).toBe('modified');
    expect(await namesOf(await connectHttp('legacy', `${origin}/shop/mcp`))).toEqual(['listPets']);

    expect(await ask('DELETE', `/tyk/apis/oas/${key}`)).toMatchObject({
      status: 400,
      text: expect.stringContaining('in use'),
    });
    expect((await ask('DELETE', '/tyk/mcps/shop')).body.action).toBe('deleted');
    expect((await ask('DELETE', `/tyk/apis/oas/${key}`)).body.action).toBe('deleted');
    expect((await ask('GET', '/tyk/mcps/shop')).status).toBe(404);
    expect(stored()).toEqual({});
  });

  test('the adapter target takes its other form for an API with a real /mcp path', async () => {
    const api = apiOf('pets');
    api.paths['/mcp'] = api.paths['/stock'];
    const { ask } = await startAdmin({ 'pets-oas.json': api });
    const { body } = await ask('POST', '/tyk/mcps?source=pets&dryRun=true', proxyOf('shop'));
    expect(body['x-tyk-api-gateway'].upstream.url).toBe('tyk://pets__mcp-server');
  });

  test('a hard error is a 400 with its fix, which then saves', async () => {
    const { ask, stored } = await startAdmin(shop());
    const before = stored();
    for (const query of ['', '?dryRun=true']) {
      const { status, body } = await ask(
        'PUT',
        `/tyk/mcps/shop${query}`,
        proxyOf('shop', allow('updateUser')),
      );
      expect([status, body.status, body.diagnostics[0].code]).toEqual([400, 'error', 'duplicate-parameter']);
      expect(stored()).toEqual(before);
    }
    const { body } = await ask('POST', '/tyk/mcps', proxyOf('users', allow('updateUser')));
    const fixed = proxyOf('users', [{ ...body.diagnostics[0].fix.primitive, allow: true }]);
    expect((await ask('POST', '/tyk/mcps', fixed)).status).toBe(200);
  });

  test('an API cannot be changed so as to break a proxy', async () => {
    const { ask, stored } = await startAdmin(shop());
    const before = stored();
    const api = apiOf('pets');
    delete api.paths['/pets/{petId}'];
    const { status, body } = await ask('PUT', '/tyk/apis/oas/pets', api);
    expect([status, body.diagnostics[0].code]).toEqual([400, 'stale-override']);
    expect(stored()).toEqual(before);
  });

  test('a dry run previews the expanded shape and saves nothing', async () => {
    const { ask, stored } = await startAdmin(shop());
    const before = stored();
    const { body } = await ask('POST', '/tyk/mcps?dryRun=true&expand=true', proxyOf('other'));
    const { primitives } = body['x-tyk-mcp-server'];
    expect(primitives).toHaveLength(7);
    expect(primitives.filter((each) => each.allow)).toMatchObject([
      { name: 'getPet', parameterLocations: { petId: 'path' } },
    ]);
    expect((await ask('DELETE', '/tyk/mcps/shop?dryRun=true')).status).toBe(200);
    expect((await ask('DELETE', '/tyk/mcps/shop?dryRun=yes')).status).toBe(400);
    expect(stored()).toEqual(before);
  });

  test('saving the expanded shape back leaves the catalog as it was, and stores no computed field', async () => {
    const renamed = {
      source: { operationId: 'updateUser' },
      allow: true,
      parameters: [{ param: 'username', name: 'who' }],
    };
    const { ask, origin, read } = await startAdmin(shop(undefined, [...allow('getPet', 'addPet'), renamed]));
    const before = await toolsAt(`${origin}/shop/mcp`);
    const { body } = await ask('GET', '/tyk/mcps/shop?expand=true');
    expect((await ask('PUT', '/tyk/mcps/shop', body)).status).toBe(200);
    expect(await toolsAt(`${origin}/shop/mcp`)).toEqual(before);
    expect(read('shop-mcp.json')).not.toMatch(/inputSchema|parameterLocations/);
  });

  test('of many editors with one ETag, exactly one saves', async () => {
    const { ask } = await startAdmin(shop());
    const { etag } = await ask('GET', '/tyk/mcps/shop');
    const edit = (name) => proxyOf('shop', [{ ...allow('getPet')[0], name }]);
    const answers = await Promise.all(
      ['a', 'b', 'c', 'd'].map((name) => ask('PUT', '/tyk/mcps/shop', edit(name), { 'if-match': etag })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412]);
    expect((await ask('DELETE', '/tyk/mcps/shop', undefined, { 'if-match': etag })).status).toBe(412);
    const winner = answers.find(({ status }) => status === 200);
    expect((await ask('GET', '/tyk/mcps/shop')).etag).toBe(winner.etag);
  });

  test('a definition stays in its own file and format, and long integers keep their digits', async () => {
    const { ask, stored } = await startAdmin({ 'mine.yaml': stringify(apiOf('pets')) });
    const text = JSON.stringify(apiOf('pets')).replace(
      '"integer"',
      '"integer","maximum":9223372036854775807',
    );
    expect((await ask('PUT', '/tyk/apis/oas/pets', text)).status).toBe(200);
    expect(stored()).toEqual({ 'mine.yaml': expect.stringContaining('maximum: 9223372036854775807') });
  });

  test('what pegboard.yaml defines is shown but read-only', async () => {
    const { ask } = await startAdmin({
      'doc.json': petStore(),
      'pegboard.yaml': stringify({
        sources: { pets: { openapi: 'doc.json' } },
        policies: { all: { proxies: { default: {} } } },
        keys: [{ id: 'bot', hash: `sha256:${'a'.repeat(64)}`, policies: ['all'] }],
      }),
    });
    expect(
      (await ask('GET', '/tyk/mcps/default?expand=true')).body['x-tyk-mcp-server'].primitives,
    ).toHaveLength(7);
    expect((await ask('GET', '/tyk/policies')).body).toMatchObject([
      { id: 'all', 'x-pegboard-read-only': true },
    ]);
    expect((await ask('GET', '/tyk/keys')).body).toEqual({ keys: ['bot'] });
    for (const path of ['/tyk/mcps/default', '/tyk/policies/all', '/tyk/keys/bot'])
      expect(await ask('DELETE', path)).toMatchObject({
        status: 409,
        text: expect.stringContaining('read-only'),
      });
    expect((await ask('POST', '/tyk/mcps', proxyOf('default'))).status).toBe(409);
  });

  test('a save never takes away the proxy of the bare documents in the folder', async () => {
    const { ask, origin } = await startAdmin({ 'doc.json': petStore() });
    expect((await ask('POST', '/tyk/apis/oas', apiOf('pets'))).status).toBe(400);
    expect(await toolsAt(`${origin}/mcp`)).toHaveLength(7);
  });
});

test('a key opens what its policy allows, is stored as a hash, and stops working when revoked', async () => {
  const server = { listenPath: { value: '/shop/' }, authentication: { enabled: true } };
  const { ask, origin, read } = await startAdmin({
    ...shop(),
    'shop-mcp.json': proxyOf('shop', allow('getPet', 'addPet'), { server }),
  });
  const rights = { shop: { api_id: 'shop', mcp_access_rights: { tools: { blocked: ['addPet'] } } } };
  expect((await ask('POST', '/tyk/policies', { id: 'readers', access_rights: rights })).status).toBe(200);

  const session = { alias: 'bot', apply_policies: ['readers'], expires: 4_102_444_800 };
  for (const wrong of [
    { apply_policies: ['reader'] },
    { apply_policies: [] },
    { rate: 5 },
    { is_inactive: true },
    { expires: 'soon' },
    { alias: '../bot' },
  ])
    expect((await ask('POST', '/tyk/keys', { ...session, ...wrong })).status).toBe(400);
  const { key, key_hash: hash } = (await ask('POST', '/tyk/keys/create', session)).body;
  expect(JSON.parse(read('bot-key.json'))).toEqual({
    'x-pegboard-key': { id: 'bot', hash, policies: ['readers'], expires: '2100-01-01T00:00:00.000Z' },
  });
  for (const name of ['bot', key, hash])
    expect((await ask('GET', `/tyk/keys/${name}`)).body).toEqual(session);

  const connect = () =>
    connectHttp('modern', `${origin}/shop/mcp`, { headers: { authorization: `Bearer ${key}` } });
  expect(await namesOf(await connect())).toEqual(['getPet']);
  expect((await ask('DELETE', '/tyk/policies/readers')).status).toBe(400);
  await ask('PUT', '/tyk/keys/bot', { ...session, expires: 1 });
  await expect(connect()).rejects.toThrow();
  await ask('PUT', '/tyk/keys/bot', { ...session, expires: -1 });
  await connect();
  expect((await ask('DELETE', `/tyk/keys/${key}`)).body).toEqual({
    key: 'bot',
    status: 'ok',
    action: 'deleted',
  });
  await expect(connect()).rejects.toThrow();
  expect(await ask('DELETE', `/tyk/keys/${key}`)).toMatchObject({
    status: 404,
    text: expect.not.stringContaining(key),
  });
});

test("a policy's key_expires_in bounds a new key", async () => {
  const { ask } = await startAdmin({
    ...shop(),
    'brief.json': { id: 'brief', key_expires_in: 3600, access_rights: { shop: {} } },
  });
  const earliest = Math.floor(Date.now() / 1000) + 3600;
  const { alias } = (await ask('POST', '/tyk/keys', { apply_policies: ['brief'] })).body;
  const { expires } = (await ask('GET', `/tyk/keys/${alias}`)).body;
  expect(expires).toBeGreaterThanOrEqual(earliest);
  expect(expires).toBeLessThanOrEqual(Date.now() / 1000 + 3600);
});
