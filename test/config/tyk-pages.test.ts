// The rules of Tyk's pages "How to resolve tool and parameter collisions" and "REST API to MCP x-tyk-mcp-server
// extension", one by one, from the files to the catalog.
import { hash } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openGateway } from '../../src/create-gateway.ts';
import { SILENT } from '../../src/io/log.ts';
import { folderWith, pegboard } from '../support/cli.ts';
import { startUpstream } from '../support/upstream.ts';
import { api, errorsOf, proxy, wordsOf } from './load.ts';

const op = (operationId?, more = {}) => ({ operationId, responses: { 200: { description: 'OK' } }, ...more });
const param = (name, place) => ({ name, in: place, required: place === 'path', schema: { type: 'string' } });
const body = (...fields) => ({
  content: {
    'application/json': {
      schema: {
        type: 'object',
        properties: Object.fromEntries(fields.map((field) => [field, { type: 'string' }])),
      },
    },
  },
});
const ID = [param('id', 'path')];
const ORDERS = {
  '/orders': { get: op('listOrders') },
  '/orders/{id}/status': { get: op('getStatus', { parameters: ID }) },
  '/orders/{id}/cancel': { post: op(undefined, { parameters: ID }) },
};
const ALL = ['getStatus', 'listOrders', 'post_orders_id_cancel'];
const STATUS = { operationId: 'getStatus' };
const CANCEL = { method: 'POST', path: '/orders/{id}/cancel' };

const slice = (primitives, settings = {}) => proxy(settings, { 'x-tyk-mcp-server': { primitives } });
const filesOf = (paths, primitives) => ({ 'shop.json': api({}, { paths }), 'agent.json': slice(primitives) });

async function open(files) {
  const assembly = await openGateway(
    { inputs: [folderWith(files)] },
    { log: SILENT, lock: 'read', watch: false },
  );
  onTestFinished(() => assembly.close());
  await assembly.gateway.started();
  return assembly.gateway.report;
}

async function snapshotOf(files) {
  const report = await open(files);
  expect(errorsOf(report)).toEqual([]);
  return report.snapshots.get('agent');
}

const exposedIn = ({ entries }) =>
  Object.fromEntries(entries.filter((each) => each.exposed).map((each) => [each.name, each.definition]));
const toolsOf = async (paths, primitives = []) => exposedIn(await snapshotOf(filesOf(paths, primitives)));
const namesOf = async (paths, primitives?) => Object.keys(await toolsOf(paths, primitives)).sort();
const argumentsOf = async (operation, primitives?) =>
  Object.keys(
    (await toolsOf({ '/x/{id}': { put: op('put', operation) } }, primitives)).put.inputSchema.properties,
  );
const faultsIn = async (files) => wordsOf({ diagnostics: errorsOf(await open(files)) });
const faultsOf = (paths, primitives = []) => faultsIn(filesOf(paths, primitives));

describe('collisions of tool names', () => {
  const twins = { '/a': { get: op('get') }, '/b': { get: op('get') } };
  const suffix = hash('sha1', 'GET a').slice(0, 8);

  test('a tool is named by its operationId, or else by its method and path', async () => {
    expect(await namesOf(ORDERS)).toEqual(ALL);
  });

  test('a derived name that is taken gets a hash, and then a number from 0', async () => {
    const paths = { '/a': { get: op() }, '/b': { get: op('get_a') } };
    expect(await namesOf(paths)).toContain(`get_a_${suffix}`);
    paths['/c'] = { get: op(`get_a_${suffix}`) };
    expect(await namesOf(paths)).toContain(`get_a_${suffix}_0`);
    paths['/d'] = { get: op(`get_a_${suffix}_0`) };
    expect(await namesOf(paths)).toContain(`get_a_${suffix}_1`);
  });

  test('two operations with one operationId are a hard error, which an override resolves', async () => {
    expect(await faultsOf(twins)).toContain('duplicate tool name "get"');
    expect(await namesOf(twins, [{ source: { operationId: 'get' }, name: 'get_first' }])).toEqual([
      'get',
      'get_first',
    ]);
  });

  test("an override that matches another tool's name is a hard error", async () => {
    expect(await faultsOf(ORDERS, [{ source: STATUS, name: 'listOrders' }])).toContain(
      'duplicate tool name "listOrders"',
    );
  });

  test('two proxies of one API may share a name only for the same operation', async () => {
    const files = filesOf(ORDERS, [{ source: STATUS, name: 'look', allow: true }]);
    const beside = (source) => ({ ...files, 'other.json': slice([{ source, name: 'look', allow: true }]) });
    expect(await faultsIn(beside(STATUS))).toBe('');
    expect(await faultsIn(beside(CANCEL))).toContain('"look"');
  });
});

describe('collisions of parameters', () => {
  test('parameters that share a name get their location, and a unique one is left alone', async () => {
    const parameters = [...ID, param('id', 'query'), param('id', 'header'), param('page', 'query')];
    expect((await argumentsOf({ parameters })).sort()).toEqual(['header_id', 'page', 'path_id', 'query_id']);
  });

  test.each(['path', 'query', 'header'])(
    'a body field with the name of a %s parameter is a hard error',
    async (place) => {
      const put = op('put', { parameters: [param('id', place)], requestBody: body('id') });
      expect(await faultsOf({ [place === 'path' ? '/x/{id}' : '/x']: { put } })).toContain(
        'duplicate exposed parameter name "id"',
      );
    },
  );

  test('a body field with the name of another body field is a hard error', async () => {
    const primitives = [{ source: { operationId: 'put' }, parameters: [{ param: 'a', name: 'b' }] }];
    const paths = { '/x': { put: op('put', { requestBody: body('a', 'b') }) } };
    expect(await faultsOf(paths, primitives)).toContain('duplicate exposed parameter name "b"');
  });

  test('an override resolves it, and `param` is the name before any prefix', async () => {
    const primitives = [{ source: { operationId: 'put' }, parameters: [{ param: 'id', name: 'order_id' }] }];
    expect(await argumentsOf({ parameters: ID, requestBody: body('id') }, primitives)).toEqual([
      'order_id',
      'id',
    ]);
    expect(await argumentsOf({ parameters: [...ID, param('id', 'query')] }, primitives)).toEqual([
      'order_id',
      'id',
    ]);
  });
});

describe('the adapter target', () => {
  test('the extension is refused on a remote proxy, and inside x-tyk-api-gateway', async () => {
    const remote = slice([], { upstream: { url: 'http://127.0.0.1:1/mcp' } });
    expect(await faultsIn({ 'agent.json': remote })).toContain('x-tyk-mcp-server belongs only');
    const nested = proxy({ 'x-tyk-mcp-server': { primitives: [] } });
    expect(await faultsIn({ 'shop.json': api(), 'agent.json': nested })).toContain(
      'x-tyk-mcp-server belongs only',
    );
  });

  test.each(['tyk://shop/mcp', 'tyk://shop__mcp-server'])(
    '%s is a marker, and never a path of the API',
    async (url) => {
      const upstream = await startUpstream();
      const shop = api(
        { upstream: { url: upstream.url } },
        { paths: { ...ORDERS, '/mcp': { get: op('real') } } },
      );
      const cwd = folderWith({ 'shop.json': shop, 'agent.json': proxy({ upstream: { url } }) });
      for (const name of ['listOrders', 'real'])
        expect((await pegboard(['call', name, '.'], { cwd })).code).toBe(0);
      expect(upstream.received.map((request) => request.url)).toEqual(['/orders', '/mcp']);
    },
  );

  test('it points at one version of an API', async () => {
    const versioning = { enabled: true, default: 'v2', versions: [{ name: 'v2', id: 'shop-v2' }] };
    const files = {
      'shop.json': api({ info: { id: 'shop', versioning } }),
      'v2.json': api({ info: { id: 'shop-v2' } }, { paths: ORDERS }),
      'agent.json': proxy(),
    };
    expect(Object.keys(exposedIn(await snapshotOf(files)))).toEqual(['listOrders']);
  });
});

describe('source', () => {
  test.each([{ ...STATUS, ...CANCEL }, { ...STATUS, path: '/x' }, { method: 'GET' }, {}, undefined])(
    'takes exactly one form: %j',
    async (source) => {
      expect(await faultsOf(ORDERS, [{ source }])).toContain('exactly one');
    },
  );

  test('method and path select an operation without an operationId, and no other', async () => {
    expect(await namesOf(ORDERS, [{ source: { ...CANCEL, method: 'post' }, name: 'cancel' }])).toContain(
      'cancel',
    );
    expect(await faultsOf(ORDERS, [{ source: { method: 'GET', path: '/orders' } }])).toContain(
      'use source.operationId',
    );
  });
});

describe('selection', () => {
  const cancel = { source: CANCEL, name: 'cancel', description: 'Stop it.' };

  test('without an allow-list, an entry overrides one tool and every operation is exposed', async () => {
    expect(await namesOf(ORDERS, [cancel])).toEqual(['cancel', 'getStatus', 'listOrders']);
  });

  test('one `allow: true` excludes everything else, also operations added later', async () => {
    const primitives = [{ source: STATUS, allow: true }, cancel];
    expect(await namesOf({ ...ORDERS, '/new': { get: op('added') } }, primitives)).toEqual(['getStatus']);
  });

  test('the overrides of an entry take effect once it is allowed', async () => {
    const tools = await toolsOf(ORDERS, [
      { source: STATUS, allow: true },
      { ...cancel, allow: true },
    ]);
    expect(tools.cancel.description).toBe('Stop it.');
  });
});

describe('overrides', () => {
  test('replace the name, the description, the parameters and each of the five hints', async () => {
    const annotations = {
      title: 'T',
      readOnlyHint: false,
      destructiveHint: true,
      idempotentHint: false,
      openWorldHint: true,
    };
    const parameters = [{ param: 'id', name: 'order_id', description: 'Which.' }];
    const { look } = await toolsOf(ORDERS, [
      { source: STATUS, name: 'look', description: 'Look.', annotations, parameters },
    ]);
    expect(look).toMatchObject({
      description: 'Look.',
      annotations,
      inputSchema: { required: ['order_id'] },
    });
    expect(look.inputSchema.properties).toEqual({ order_id: { type: 'string', description: 'Which.' } });
  });

  test.each(['a.B-9_', 'a'.repeat(128)])('%s is a legal name', async (name) => {
    expect(await namesOf(ORDERS, [{ source: STATUS, name }])).toContain(name);
  });

  test.each(['', 'a b', 'é', 'a/b', 'a'.repeat(129)])('%j is rejected, not sanitized', async (name) => {
    expect(await faultsOf(ORDERS, [{ source: STATUS, name }])).toContain('invalid tool name');
  });
});

describe('the expanded shape', () => {
  const reply = { 200: { description: 'OK', ...body('state') } };
  const paths = {
    '/x/{id}': { put: op('put', { parameters: ID, requestBody: body('note'), responses: reply }) },
  };

  test('adds the computed fields', async () => {
    const [entry] = (
      await snapshotOf(filesOf(paths, [{ source: { operationId: 'put' }, name: 'save', allow: true }]))
    ).expand();
    expect(entry).toMatchObject({
      source: { operationId: 'put' },
      name: 'save',
      allow: true,
      inputSchema: { type: 'object', required: ['id'] },
      outputSchema: { properties: { state: { type: 'string' } } },
      parameterLocations: { id: 'path', note: 'body.note' },
      parameterSourceNames: { id: 'id', note: 'note' },
      parameterSerializations: { id: { location: 'path' } },
      parameterOrder: ['id', 'note'],
      requestBodyContentType: 'application/json',
    });
  });

  test('has no effect when it is sent back', async () => {
    const snapshot = await snapshotOf(filesOf(paths, []));
    const changed = snapshot
      .expand()
      .map((entry) => ({ ...entry, inputSchema: {}, parameterLocations: { id: 'query' } }));
    expect(await toolsOf(paths, changed)).toEqual(exposedIn(snapshot));
  });
});
