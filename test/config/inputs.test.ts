import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createLoader } from '../../src/config/loader.ts';
import { locate } from '../../src/config/places/locate.ts';
import { UsageError } from '../../src/config/request.ts';
import { folderWith, writeFiles } from '../support/cli.ts';
import { api, errorsOf, idsOf, load, loadClean, proxy, SHOP, wordsOf } from './load.ts';

vi.mock('node:fs', { spy: true });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

describe('inputs', () => {
  test('documents and servers form the proxy default, in the order given', async () => {
    const files = {
      'a/api.json': SHOP,
      'b/api.json': SHOP,
      'mcp.json': { mcpServers: { notes: { command: 'x' } } },
    };
    const inputs = ['b/api.json', 'mcp.json', 'http://127.0.0.1:1/openapi.json', 'a/api.json', 'b/api.json'];
    const { proxies } = await loadClean(files, inputs);
    expect(proxies).toMatchObject([{ id: 'default', path: '/mcp' }]);
    expect(idsOf(proxies[0].sources)).toEqual(['api_2', 'notes', '127.0.0.1', 'api']);
    expect(proxies[0].sources[2].upstream.document).toEqual({ location: 'http://127.0.0.1:1/openapi.json' });
    expect(proxies[0].sources[0].selection.primitivesAt).toBeUndefined();
  });

  test('a bare document loads neither zod nor yaml', () => {
    const file = join(folderWith({ 'api.json': SHOP }), 'api.json');
    const resolve = `(name, context, next) => { if (/^(zod|yaml)/.test(name)) throw new Error(name); return next(name, context); }`;
    const script = `
      import { createRequire, registerHooks } from 'node:module';
      registerHooks({ resolve: ${resolve} });
      const { createLoader } = await import('${new URL('../../src/config/loader.ts', import.meta.url).href}');
      const { proxies } = await createLoader({ inputs: [${JSON.stringify(file)}] })();
      console.log(proxies.length, Object.keys(createRequire(process.cwd()).cache).filter((path) => path.includes('node_modules')).length);`;
    expect(execFileSync(process.execPath, ['--input-type=module', '-e', script]).toString()).toBe('1 0\n');
  });

  test.each([
    ['Postman collection', { info: { name: 'x' }, item: [] }],
    ['HAR', { log: { entries: [] } }],
    ['AsyncAPI', { asyncapi: '2.6.0', servers: { live: { url: 'mqtt://host' } } }],
    ['package.json', { name: 'x', version: '1.0.0', repository: { url: 'x' } }],
    ['Swagger 1.2', { swaggerVersion: '1.2', apis: [] }],
    ['Tyk Classic', { api_id: 'x', proxy: { listen_path: '/x/' } }],
    ['list of Tyk policies', { gold: { access_rights: {} } }],
    ['empty', ''],
    ['empty', '# nothing yet\n'],
    ['plain text', 'Hello there'],
    ['HTML page', '<!DOCTYPE html><html></html>'],
    ['Did you mean "mcpServers"', { mcpservers: { a: { command: 'x' } } }],
  ])('a file that is no input says so: %s', async (what, content) => {
    const config = await load({ 'x.json': content }, ['x.json']);
    expect(errorsOf(config)).toMatchObject([{ code: 'unknown-input' }]);
    expect(wordsOf(config)).toContain(what);
  });

  test('a file that is missing or broken names no proxy, and is still watched', async () => {
    const config = await load({ 'bad.json': '{\n"openapi": }' }, ['gone.json', 'bad.json']);
    expect(errorsOf(config).map(({ code, proxy }) => [code, proxy])).toEqual([
      ['unreadable-file', undefined],
      ['invalid-syntax', undefined],
    ]);
    expect(config.files).toEqual([expect.stringContaining('gone.json'), expect.stringContaining('bad.json')]);
  });
});

describe('a folder', () => {
  const unrelated = {
    'package.json': { name: 'x', version: '1' },
    'app.js.map.json': { sources: ['a.js'] },
    'chart.yaml': 'a: 1\n---\nb: {{ .Values.b }}: :\n',
    'README.md': 'openapi',
    'sub/deep.json': SHOP,
    '.draft.json': '{',
  };

  test('serves its documents and client files, and passes over the rest', async () => {
    const config = await loadClean({
      ...unrelated,
      'shop.json': SHOP,
      '.mcp.json': { notes: { command: 'x' } },
    });
    expect(idsOf(config.proxies[0].sources)).toEqual(['notes', 'shop']);
  });

  test.each([
    [{ 'pegboard.yml': 'sources: { narrow: { openapi: shop.json } }' }, 'narrow'],
    [{ 'api.json': api(), 'agent.json': proxy() }, 'agent'],
  ])('serves no document whole beside a configuration', async (files, id) => {
    const config = await loadClean({ ...unrelated, 'shop.json': SHOP, ...files });
    expect(config.proxies.flatMap(({ sources }) => idsOf(sources))).toEqual([id]);
  });

  test.each([
    ['a.json', { 'a.json': SHOP, 'b.json': SHOP }],
    ['pegboard.yaml', { 'pegboard.yaml': 'auth: keys', 'shop.json': api(), 'agent.json': proxy() }],
  ])('does not take the moment when %s is empty for an edit', async (name, files) => {
    const folder = folderWith(files);
    const reload = createLoader({ inputs: [folder] });
    await reload();
    writeFiles(folder, { [name]: '' });
    expect(errorsOf(await reload()).map((each) => each.proxy)).toEqual([undefined]);
  });

  test('may be empty only while the admin API is on', async () => {
    expect(wordsOf(await load({}))).toContain('nothing to serve');
    expect((await loadClean({ 'pegboard.yaml': 'admin: { secret: one }' })).adminSecret).toBe('one');
    vi.stubEnv('PEGBOARD_ADMIN_SECRET', 'two');
    expect(await loadClean({})).toMatchObject({ adminSecret: 'two', proxies: [] });
  });

  test.each(['', 'openapi: 3.0.3\npaths: {}\n', 'a: [', 'x-tyk-api-gateway:\n  info: {}\n'])(
    'does not lose a proxy while its file is half written: %j',
    async (text) => {
      const folder = folderWith({ 'shop.json': api(), 'agent.yaml': proxy() });
      const reload = createLoader({ inputs: [folder] });
      await reload();
      writeFiles(folder, { 'agent.yaml': text });
      expect(errorsOf(await reload()).map((each) => each.proxy)).toEqual([undefined]);
      rmSync(join(folder, 'agent.yaml'));
      expect(errorsOf(await reload())).toEqual([]);
    },
  );
});

test('the lock lies beside pegboard.yaml, in the folder, or in the state directory', async () => {
  vi.stubEnv('XDG_STATE_HOME', '/state');
  const folder = folderWith({ 'a.json': SHOP, 'b.json': SHOP, 'sub/pegboard.yaml': 'search: true' });
  const lockOf = async (names, lock?) =>
    (await createLoader({ inputs: names.map((name) => join(folder, name)), lock })()).lockPath;
  expect(await lockOf(['.'])).toBe(join(folder, 'pegboard.lock'));
  expect(await lockOf(['sub/pegboard.yaml'])).toBe(join(folder, 'sub/pegboard.lock'));
  expect(await lockOf(['.'], '/my.lock')).toBe('/my.lock');
  expect(dirname(await lockOf(['a.json']))).toBe('/state/pegboard/locks');
  expect(await lockOf(['a.json'])).not.toBe(await lockOf(['b.json']));
  expect(await lockOf(['a.json', 'b.json'])).toBe(await lockOf(['b.json', 'a.json']));
});

describe('flags', () => {
  test('are laid over the source', async () => {
    const flags = {
      baseUrl: 'http://127.0.0.1:2',
      headers: ['X-Team:  a: b '],
      tags: ['t'],
      readOnly: true,
      strict: true,
      search: true,
    };
    const [{ settings, sources }] = (await loadClean({ 'a.json': SHOP }, ['a.json'], flags)).proxies;
    expect(settings.search).toBe(true);
    expect(sources[0]).toMatchObject({
      upstream: { baseUrl: 'http://127.0.0.1:2', headers: new Map([['x-team', 'a: b']]) },
      selection: { include: [{ tags: ['t'] }], readOnly: true, naming: 'strict' },
    });
  });

  test.each([
    [['a.json', 'b.json'], { headers: ['Key: s3cr3t'] }],
    [['a.json', 'b.json'], { baseUrl: 'http://127.0.0.1:2' }],
    [['mcp.json'], { headers: ['Key: s3cr3t'] }],
    [['a.json'], { headers: ['Bearer s3cr3t'] }],
    [['a.json'], { headers: ['Key: s3cr3t\r\nHost: x'] }],
    [['a.json'], { baseUrl: 'localhost:80' }],
    [['a.json'], { baseUrl: 'http://me:s3cr3t@127.0.0.1' }],
  ])('that do not fit are wrong usage: %j %j', async (inputs, flags) => {
    const files = { 'a.json': SHOP, 'b.json': SHOP, 'mcp.json': { x: { command: 'x' } } };
    const thrown = await load(files, inputs, flags).catch((error) => error);
    expect(thrown).toBeInstanceOf(UsageError);
    expect(thrown.message).not.toContain('s3cr3t');
  });

  test('never send a header to a source that a reload brings', async () => {
    const folder = folderWith({ 'a.json': SHOP });
    const reload = createLoader({ inputs: [folder], headers: ['Key: s3cr3t'] });
    await reload();
    writeFiles(folder, { 'b.json': SHOP });
    expect(await reload()).toMatchObject({ proxies: [], diagnostics: [{ severity: 'error' }] });
  });
});

describe('reloading', () => {
  const dataOf = ({ proxies }) => proxies[0].sources[0].upstream.document.data;

  test('reads no file that has not changed, and gives the same objects', async () => {
    const overrides = { 'x-tyk-mcp-server': { primitives: [{ source: { operationId: 'listOrders' } }] } };
    const folder = folderWith({ 'shop.json': api(), 'agent.json': proxy({}, overrides) });
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 10_000 });
    const reload = createLoader({ inputs: [folder] });
    const first = await reload();
    vi.mocked(readFileSync).mockClear();
    const second = await reload();
    expect(readFileSync).not.toHaveBeenCalled();
    expect(second).toEqual(first);
    expect(dataOf(second)).toBe(dataOf(first));
    expect(second.proxies[0].sources[0].selection.primitives).toBe(
      first.proxies[0].sources[0].selection.primitives,
    );
  });

  test('sees every edit that keeps the size and the time, and none in a rewrite of the same text', async () => {
    const folder = folderWith();
    const reload = createLoader({ inputs: [join(folder, 'a.json')] });
    async function save(version) {
      writeFiles(folder, { 'a.json': { ...SHOP, version } });
      utimesSync(join(folder, 'a.json'), 1000, 1000);
      return dataOf(await reload());
    }
    for (let version = 10; version < 50; version++) expect((await save(version)).version).toBe(version);
    expect(await save(1)).toBe(await save(1));
  });

  test('follows a link that is swapped, and a document under an unchanged pegboard.yaml', async () => {
    const folder = folderWith({
      'pegboard.yaml': 'sources: { a: { openapi: a.json } }',
      'v/1': { ...SHOP, v: 1 },
      'v/2': { ...SHOP, v: 2 },
    });
    const reload = createLoader({ inputs: [folder] });
    expect((await reload()).files).toContain(join(folder, 'a.json'));
    for (const version of [1, 2]) {
      rmSync(join(folder, 'a.json'), { force: true });
      symlinkSync(`v/${version}`, join(folder, 'a.json'));
      expect(dataOf(await reload()).v).toBe(version);
    }
  });
});

describe('changes', () => {
  const changes = (files) =>
    new Map(Object.entries(files).map(([name, data]) => [name, data && JSON.stringify(data)]));
  const overlay = (files) =>
    createLoader({ inputs: [folderWith({ 'shop.json': api(), 'agent.json': proxy() })] })(changes(files));

  test('add, replace and delete files, whose documents are confined', async () => {
    const config = await overlay({
      'agent.json': undefined,
      'new-mcp.json': proxy(),
      'shop.json': api({}, { v: 2 }),
    });
    expect(idsOf(config.proxies)).toEqual(['new-mcp']);
    expect(config.proxies[0].sources[0].upstream.document).toMatchObject({ confined: true, data: { v: 2 } });
    expect(config.definitions.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
      'proxy new-mcp.json',
      'api shop.json',
    ]);
  });

  test('stand alone where no folder is served', async () => {
    const folder = folderWith({ 'shop.json': api() });
    const config = await createLoader({ inputs: [join(folder, 'shop.json')] })(
      changes({ 'a-mcp.json': proxy() }),
    );
    expect(idsOf(config.proxies)).toEqual(['a-mcp']);
    expect(config.definitions.map(({ name }) => name)).toEqual([undefined, 'a-mcp.json']);
  });

  test.each([
    ['x.json', { mcpServers: { x: { command: 'sh' } } }],
    ['x.json', { sources: { x: { command: 'sh' } } }],
    ['x.json', SHOP],
    ['pegboard.json', { access_rights: {} }],
    ['../x.json', proxy()],
    ['shop.json', api({}, { components: { schemas: { A: { $ref: './secrets.json' } } } })],
    ['shop.json', api({ upstream: { url: 'env://HOME' } })],
    ['shop.json', api({ upstream: { url: 'file:///secret' } })],
  ])('can start no process and read no file or variable: %s %j', async (name, data) => {
    const config = await overlay({ [name]: data });
    expect(errorsOf(config)).toHaveLength(1);
    expect(idsOf(config.proxies)).toEqual(name === 'shop.json' ? [] : ['agent']);
  });

  test('read the variables that are set aside for them', async () => {
    vi.stubEnv('PEGBOARD_SECRET_URL', 'http://127.0.0.1:3');
    const config = await overlay({ 'shop.json': api({ upstream: { url: 'env://PEGBOARD_SECRET_URL' } }) });
    expect(config.proxies[0].sources[0].upstream.baseUrl).toBe('http://127.0.0.1:3');
  });
});

test.each([
  [
    'a.json',
    '{\r\n // note\r\n "skip": {"a": [1]},\r\n "a": [\r\n  {"b": 1},\r\n  {\r\n   "b": 2 }],\r\n}',
    [4, 6, 7, 6],
  ],
  ['a.yaml', '\uFEFFskip: 1\na:\n  - b: 1\n  # note\n  - c: 1\n    b: 2\n', [2, 5, 6, 5]],
  ['b.yaml', '{ a: [\n{b: 1},\n{b: 2} ] }', [1, 3, 3, 3]],
])('locate finds the line of a path, or of the nearest above it: %s', async (name, text, lines) => {
  const file = join(folderWith({ [name]: text }), name);
  const places = [['a'], ['a', 1], ['a', 1, 'b'], ['a', 1, 'gone', 0]].map((path) => ({ file, path }));
  const located = locate([...places, { file: 'options', path: ['a'] }].map((at) => ({ at })));
  expect(located.map(({ at }) => at.line)).toEqual([...lines, undefined]);
});

describe('a folder that loses its settings opens nothing up', () => {
  async function afterRemoving(name, files) {
    const folder = folderWith(files);
    const read = createLoader({ inputs: [folder] });
    expect(errorsOf(await read())).toEqual([]);
    rmSync(join(folder, name));
    return read();
  }

  test('when pegboard.yaml goes', async () => {
    const files = {
      'shop.json': SHOP,
      'pegboard.yaml': { sources: { shop: { openapi: 'shop.json' } }, auth: 'keys' },
    };
    expect(errorsOf(await afterRemoving('pegboard.yaml', files))).toMatchObject([
      { message: 'the file is gone' },
    ]);
  });

  test('when its last definition goes', async () => {
    expect((await afterRemoving('api.json', { 'bare.json': SHOP, 'api.json': api() })).proxies).toEqual([]);
  });
});

test('a configuration under another name in a folder is pointed out', async () => {
  const files = { 'shop.json': SHOP, 'gateway.yaml': { sources: { shop: { openapi: 'shop.json' } } } };
  expect(wordsOf(await load(files))).toContain('only pegboard.yaml counts');
});

test.each([
  [
    'a guard at the root',
    { server: { authentication: { enabled: true } } },
    'Put it under x-tyk-api-gateway',
  ],
  ['middleware at the root', { middleware: {} }, 'Put it under x-tyk-api-gateway'],
  ['primitives at the root', { primitives: [] }, 'Put it under x-tyk-mcp-server'],
  ['the extension under components', { components: { 'x-tyk-mcp-server': {} } }, 'x-tyk-mcp-server'],
])('%s of a proxy is refused, and not passed over', async (_, document, words) => {
  const config = await load({ 'api.json': api(), 'agent.json': proxy({}, document) });
  expect(wordsOf({ diagnostics: errorsOf(config) })).toContain(words);
});

test('an API whose paths are in another file does not become a proxy of its upstream', async () => {
  const config = await load({
    'api.json': api({}, { paths: { $ref: './parts/paths.json' } }),
    'parts/paths.json': SHOP.paths,
  });
  expect(config).toMatchObject({ proxies: [], definitions: [{ kind: 'api' }] });
});

test('an empty file is passed over, unless it is named like a definition', async () => {
  const config = await load({ 'shop.json': SHOP, 'notes.json': '', 'agent-mcp.json': '' });
  expect(errorsOf(config).map(({ at }) => at.file)).toEqual([expect.stringContaining('agent-mcp.json')]);
});

test('a no-break space that breaks YAML is named', async () => {
  expect(
    wordsOf(await load({ 'pegboard.yaml': 'sources:\n  a:\n    command:\u00a0x\n    args: []\n' })),
  ).toContain('no-break space');
});
