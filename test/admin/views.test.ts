import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { recordCalls } from '../../src/admin/recent-calls.ts';
import { createGateway } from '../../src/index.ts';
import { folderWith, pegboard, writeFiles } from '../support/cli.ts';
import { connectHttp, connectStdio, namesOf, textOf } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';
import { allow, petStore, proxyOf, SECRET, shop, startAdmin } from './support.ts';

test('status, catalogs and operations', async () => {
  const { ask, origin } = await startAdmin(shop(undefined, allow('getPet', 'listPets')));
  const { tools } = await (await connectHttp('modern', `${origin}/shop/mcp`)).listTools();
  const [proxy] = (await ask('GET', '/admin/status')).body.proxies;
  expect(proxy).toMatchObject({
    id: 'shop',
    path: '/shop/mcp',
    state: 'serving',
    editable: true,
    tools: 2,
    sources: [{ state: 'up' }],
  });
  expect(proxy.tokens).toBeCloseTo(JSON.stringify(tools).length / 4, -1);

  const { rows } = (await ask('GET', '/admin/catalogs/shop')).body;
  expect(rows.filter(({ exposed }) => exposed).map(({ name }) => name)).toEqual(['listPets', 'getPet']);
  expect(rows.find(({ path }) => path === '/stock')).toMatchObject({
    name: 'get_stock',
    reason: 'no operationId',
  });
  expect((await ask('GET', '/admin/catalogs/shop/tools/getPet')).body.tool).toEqual(tools[1]);

  const operations = (await ask('GET', '/admin/apis/pets/operations')).body;
  expect(operations.rows.map(({ name }) => name)).toEqual(rows.map(({ name }) => name));
  expect(operations.diagnostics[0].code).toBe('duplicate-parameter');
});

test('a reload that finds an error says so, and the proxy serves on', async () => {
  const { ask, cwd } = await startAdmin(shop());
  expect((await ask('GET', '/tyk/reload/group')).body).toEqual({ status: 'ok', message: '' });
  writeFiles(cwd, { 'shop-mcp.json': proxyOf('shop', allow('updateUser')) });
  expect((await ask('GET', '/tyk/reload')).status).toBe(400);
  expect((await ask('GET', '/admin/status')).body.proxies).toMatchObject([{ state: 'stale', tools: 1 }]);
  expect((await ask('GET', '/admin/diagnostics')).body.diagnostics).toMatchObject([
    {
      code: 'duplicate-parameter',
      at: { line: expect.any(Number) },
      fix: { primitive: { source: { operationId: 'updateUser' } } },
    },
  ]);
});

test('a proxy is previewed with an API that is not saved, and each fault is tied to its field', async () => {
  const { ask, stored } = await startAdmin();
  const primitives = [...allow('updateUser', 'getPet'), { ...allow('addPet')[0], name: 'getPet' }];
  const draft = { id: 'new', proxy: proxyOf('new', primitives), api: { document: stringify(petStore()) } };
  const { body } = await ask('POST', '/admin/preview', draft);
  expect(body).toMatchObject({ ok: false, api: { api_id: 'new-api' } });
  const errors = body.diagnostics.filter(({ severity }) => severity === 'error');
  expect(errors.map(({ about }) => about)).toEqual([
    { source: 'new', selector: { operationId: 'updateUser' }, isName: false, param: 'username' },
    { source: 'new', selector: { operationId: 'addPet' }, isName: true },
  ]);
  const [detail] = (
    await ask('POST', '/admin/preview/tools', { ...draft, tools: [body.diagnostics[0].about] })
  ).body;
  expect(detail.inputs.map(({ param }) => param)).toEqual(['username', 'body_username', 'email']);
  expect(stored()).toEqual({});
});

test('an edit of a source in pegboard.yaml gives YAML that has that effect', async () => {
  const source = { openapi: 'doc.json' };
  const { ask } = await startAdmin({
    'doc.json': petStore(),
    'pegboard.yaml': stringify({ sources: { pets: source } }),
  });
  const primitives = [{ source: { operationId: 'getPet' }, name: 'find_pet', allow: true }];
  const { body } = await ask('POST', '/admin/preview', {
    id: 'default',
    overrides: [{ id: 'pets', primitives }],
  });
  expect(body.rows.filter(({ exposed }) => exposed)).toMatchObject([{ name: 'find_pet' }]);
  const cwd = folderWith({
    'doc.json': petStore(),
    'pegboard.yaml': stringify({ sources: { pets: { ...source, ...parse(body.yaml).sources.pets } } }),
  });
  expect(JSON.parse((await pegboard(['tools', '--json'], { cwd })).stdout).tools).toMatchObject([
    { name: 'find_pet' },
  ]);
});

test('a trial shows its request, sends it only when told to, and obeys the proxy', async () => {
  const upstream = await startUpstream();
  const middleware = { mcpTools: { addPet: { block: { enabled: true } } } };
  const { ask } = await startAdmin({
    ...shop(upstream.url),
    'shop-mcp.json': proxyOf('shop', allow('getPet', 'addPet'), { middleware }),
  });
  const path = '/admin/catalogs/shop/tools/getPet/call';
  const body = '{"arguments": {"petId": 9007199254740993}}';
  const dry = (await ask('POST', `${path}?dryRun=true`, body)).body;
  expect([textOf(dry.request), dry.result, upstream.received]).toEqual([
    expect.stringContaining('/pets/9007199254740993'),
    undefined,
    [],
  ]);
  expect(textOf((await ask('POST', path, body)).body.result)).toBe('{}');
  expect(upstream.received).toMatchObject([{ url: '/pets/9007199254740993' }]);
  expect((await ask('POST', path, {})).body.result.isError).toBe(true);
  for (const name of ['addPet', 'deletePet'])
    expect((await ask('POST', path.replace('getPet', name), {})).status).toBe(404);
});

test('calls and metrics count from start-up, and forwarded metrics need the secret', async () => {
  const { ask, origin } = await startAdmin(shop((await startUpstream()).url));
  await (
    await connectHttp('modern', `${origin}/shop/mcp`)
  ).callTool({ name: 'getPet', arguments: { petId: 7 } });
  expect((await ask('GET', '/admin/calls')).body).toMatchObject({
    count: 1,
    calls: [{ tool: 'getPet', outcome: 'ok' }],
  });
  expect((await ask('GET', '/admin/calls?after=1')).body.calls).toEqual([]);
  expect(await (await fetch(`${origin}/metrics`)).text()).toMatch(/tool="getPet".*\} 1$/m);
  for (const name of ['x-forwarded-for', 'forwarded', 'x-real-ip']) {
    const headers = { [name]: '127.0.0.1' };
    expect((await fetch(`${origin}/metrics`, { headers })).status).toBe(403);
    expect(
      (await fetch(`${origin}/metrics`, { headers: { ...headers, authorization: `Bearer ${SECRET}` } }))
        .status,
    ).toBe(200);
  }
});

test('metrics need the secret on a listener that is not on loopback', async () => {
  const gateway = await createGateway({
    sources: { pets: { openapi: join(folderWith({ 'doc.json': petStore() }), 'doc.json') } },
    admin: { secret: SECRET },
  });
  const socketPath = join(folderWith(), 'socket');
  const server = createServer(gateway.handler).listen(socketPath);
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await gateway.close();
  });
  const statusWith = async (headers) =>
    (await once(get({ socketPath, path: '/metrics', headers }), 'response'))[0].statusCode;
  expect([await statusWith({}), await statusWith({ 'x-tyk-authorization': SECRET })]).toEqual([403, 200]);
});

test('the ring of calls keeps the latest, in order', () => {
  let record;
  const recent = recordCalls({ onCall: (listener) => (record = listener) });
  for (let time = 0; time < 4500; time++) record({ time });
  const times = (after) => recent(after).calls.map(({ time }) => time);
  expect(times(0)).toEqual(Array.from({ length: 2000 }, (_, index) => 2500 + index));
  expect([times(4498), times(9000)]).toEqual([[4498, 4499], []]);
});

test('Pegboard serves its own administration as tools', async () => {
  const { origin } = await startAdmin(shop());
  const document = await (
    await fetch(`${origin}/admin/openapi.json`, { headers: { authorization: `Bearer ${SECRET}` } })
  ).json();
  const cwd = folderWith({
    'admin.json': document,
    'pegboard.yaml': stringify({
      sources: { admin: { openapi: 'admin.json', strict: true, auth: { bearer: SECRET } } },
    }),
  });
  const checked = await pegboard(['check', '--json'], { cwd });
  expect([checked.code, JSON.parse(checked.stdout).diagnostics]).toEqual([0, []]);
  const client = await connectStdio('modern', [], { cwd });
  const made = await client.callTool({
    name: 'addProxy',
    arguments: { source: 'pets', body: proxyOf('made', allow('listPets')) },
  });
  expect(JSON.parse(textOf(made))).toEqual({ key: 'made', status: 'ok', action: 'added' });
  expect(await namesOf(await connectHttp('modern', `${origin}/made/mcp`))).toEqual(['listPets']);
});
