import { afterEach, describe, expect, test, vi } from 'vitest';
import { api, errorsOf, idsOf, load, loadClean, proxy, SHOP, wordsOf } from './load.ts';

afterEach(() => vi.unstubAllEnvs());

const ON = { enabled: true };
const on = (settings) => ({ ...ON, ...settings });
const pair = (settings = {}, document = {}, apiSettings = {}) => ({
  'shop.json': api(apiSettings),
  'agent.json': proxy(settings, document),
});
const agent = async (...parts) => (await loadClean(pair(...parts))).proxies[0];
const schemes = (securitySchemes, more = {}) => ({
  server: { authentication: on({ securitySchemes, ...more }) },
});
const declared = (securitySchemes) => ({ components: { securitySchemes } });
const JWT = on({ signingMethod: 'rsa', jwksURIs: [{ url: 'https://idp.example/jwks' }] });
const PROVIDER = {
  issuers: ['https://idp.example'],
  tokenEndpoint: 'https://idp.example/token',
  clientAuth: { method: 'client_secret_post', clientId: 'id', clientSecret: 'secret' },
  defaultTarget: { audience: 'shop' },
};
const BASIC = { authentication: on({ basicAuth: on({ username: 'u', password: 'p' }) }) };

describe('kinds', () => {
  const remote = { upstream: { url: 'http://127.0.0.1:1' } };

  test.each([
    ['a.json', proxy(remote)],
    ['a.json', proxy(remote, { paths: { '/mcp': { post: { operationId: 'mcpTransportPost' } } } })],
    ['a.json', api({ middleware: { mcpTools: {} } })],
    ['a-mcp.json', api()],
  ])('a remote proxy: %s %j', async (name, data) => {
    const [{ sources }] = (await loadClean({ [name]: data })).proxies;
    expect(sources).toMatchObject([
      { upstream: { kind: 'remote', url: 'http://127.0.0.1:1/mcp' }, selection: { naming: 'verbatim' } },
    ]);
  });

  test.each([
    ['shop.json', api()],
    ['shop-oas.json', api({}, { paths: {} })],
  ])('an API is not served, and one that no proxy uses is a warning: %s', async (name, data) => {
    expect(await loadClean({ [name]: data })).toMatchObject({
      proxies: [],
      diagnostics: [{ code: 'unused-api' }],
    });
  });

  test('a proxy has one strict source under its own id, and a place for overrides', async () => {
    expect(await agent()).toMatchObject({
      id: 'agent',
      api: 'shop',
      path: '/agent/mcp',
      access: {},
      sources: [
        {
          id: 'agent',
          selection: { naming: 'strict', primitivesAt: { path: ['x-tyk-mcp-server', 'primitives'] } },
        },
      ],
    });
  });

  test.each([
    ['/a/b/', '/a/b/mcp'],
    ['/a', '/a/mcp'],
    ['a', '/a/mcp'],
    ['/', '/mcp'],
    ['/café/', '/caf%C3%A9/mcp'],
  ])('the listen path %s', async (value, path) => {
    expect((await agent({ server: { listenPath: { value, strip: true } } })).path).toBe(path);
  });

  test.each([
    [{ info: { state: { active: false } } }, {}],
    [{ info: { state: { active: true, internal: true } } }, {}],
    [{}, { info: { id: 'shop', state: { active: false } } }],
  ])('is not served: %j of the API %j', async (settings, apiSettings) => {
    expect((await agent(settings, {}, apiSettings)).inactive).toBe(true);
  });

  test.each([
    [proxy({ info: { id: 'agent' }, server: { listenPath: { value: '/other/' } } }), ['agent']],
    [proxy({ server: { listenPath: { value: '/agent' } } }), ['agent', 'twin']],
    [api(), ['agent']],
  ])('two of one id or listen path are an error: %j', async (twin, blamed) => {
    const config = await load({ ...pair(), 'twin.json': twin });
    expect(errorsOf(config).map(({ code, proxy }) => `${code} ${proxy}`)).toEqual(
      blamed.map((id) => `duplicate-id ${id}`),
    );
    expect(config.proxies).toEqual([]);
  });

  test('a fault in an API names its proxies, leaves the others, and stays among the definitions', async () => {
    const config = await load({
      ...pair({}, {}, { upstream: { mutualTLS: ON } }),
      'b.json': proxy(),
      'far.json': proxy(remote),
    });
    expect(errorsOf(config).map(({ proxy }) => proxy)).toEqual(['agent', 'b']);
    expect(idsOf(config.proxies)).toEqual(['far']);
    expect(idsOf(config.definitions)).toEqual(['agent', 'b', 'far', 'shop']);
  });

  const extension = { 'x-tyk-mcp-server': { primitives: [] } };
  test.each([
    [{ 'shop.json': api({}, extension), 'agent.json': proxy() }],
    [pair(extension)],
    [pair({ middleware: extension })],
    [pair({}, { info: extension })],
    [{ 'bare.json': { ...SHOP, ...extension } }],
    [{ ...pair(), 'lone.json': extension }],
  ])('x-tyk-mcp-server out of place: %j', async (files) => {
    expect(errorsOf(await load(files))[0].code).toBe('misplaced-extension');
  });
});

describe('what is honoured', () => {
  test("the API's address, credentials, headers, marks and rate", async () => {
    vi.stubEnv('SECRET', 's3cr3t');
    const oauth = on({
      allowedAuthorizeTypes: ['clientCredentials'],
      clientCredentials: {
        clientId: 'id',
        clientSecret: 'env://SECRET',
        tokenUrl: 'https://idp.example/token',
      },
    });
    const headers = (add, remove = []) => ({
      transformRequestHeaders: on({ add: add.map(([name, value]) => ({ name, value })), remove }),
    });
    const config = await loadClean(
      pair(
        {
          middleware: {
            global: headers([
              ['A', '1'],
              ['B', '1'],
            ]),
          },
        },
        {},
        {
          upstream: { authentication: on({ oauth }), rateLimit: on({ rate: 5, per: '1m30s' }) },
          server: { ipAccessControl: ON, authentication: ON },
          middleware: {
            global: headers([['C', '2']], ['b']),
            operations: {
              a: { allow: ON },
              b: { block: ON },
              c: { internal: ON },
              d: { block: { enabled: false } },
            },
          },
        },
      ),
    );
    const [{ access, sources }] = config.proxies;
    expect(sources[0].upstream.auth.clientCredentials.clientSecret).toBe('s3cr3t');
    expect(Object.fromEntries(sources[0].upstream.headers)).toEqual({ a: '1', c: '2' });
    expect(sources[0].selection.marks).toEqual({ allowed: ['a'], hidden: ['b', 'c'] });
    expect(access).toEqual({
      grant: {
        rules: {},
        limits: [{ kind: 'methods', name: 'tools/call', rate: 5, per: 90, shared: 'api:shop' }],
      },
    });
    expect(JSON.stringify(config.definitions)).not.toContain('s3cr3t');
  });

  test('rules, limits and guards on methods and primitives', async () => {
    const { access, sources } = await agent({
      upstream: { rateLimit: on({ rate: 100, per: 60 }) },
      middleware: {
        global: { cors: on({ allowedOrigins: ['https://app.example'], maxAge: 24 }) },
        operations: { 'tools/callPOST': { rateLimit: on({ rate: 50, per: '1m' }) } },
        mcpTools: {
          'a.b': { allow: ON, rateLimit: on({ rate: 1, per: 1 }) },
          c: {
            block: on({ ignoreCase: true }),
            requestSizeLimit: on({ value: 10 }),
            enforceTimeout: on({ value: 90 }),
          },
        },
        mcpResources: { 'file:///a/*': { block: ON } },
      },
    });
    expect(access).toEqual({
      allowedOrigins: ['https://app.example'],
      grant: {
        rateLimit: { rate: 100, per: 60 },
        rules: {
          tools: { allowed: ['a\\.b'], blocked: ['(?i)c'] },
          resources: { blocked: ['file:///a/(?s:.*)'] },
        },
        limits: [
          { kind: 'methods', name: 'tools/call', rate: 50, per: 60 },
          { kind: 'tools', name: 'a.b', rate: 1, per: 1 },
        ],
      },
      guards: [{ kind: 'tools', name: 'c', maxRequestBytes: 10, timeout: 90 }],
    });
    expect(sources[0].upstream.timeout).toBe(90);
  });

  test.each([
    [schemes({}), {}, {}],
    [schemes({ token: ON }), {}, {}],
    [
      schemes({ token: ON }),
      declared({ token: { type: 'apiKey', in: 'header', name: 'X-Key' } }),
      { header: 'x-key' },
    ],
    [
      schemes({ token: on({ header: on({ name: 'X-Own' }), query: { enabled: false } }) }),
      {},
      { header: 'x-own' },
    ],
  ])('tokens: %j %j', async (settings, document, keys) => {
    expect((await agent(settings, document)).access).toEqual({ keys });
  });

  test('JWTs with scopes, metadata and token exchange', async () => {
    const idp = on({
      scopeCheck: on({ separator: ',' }),
      protectedResourceMetadata: on({
        resource: 'https://gateway.example/agent/',
        authorizationServers: ['https://idp.example'],
      }),
      tokenExchange: on({ providers: [PROVIDER] }),
    });
    const mcpTools = {
      a: { security: [{ idp: ['write'] }] },
      b: { security: [{ idp: ['x'] }], scopeCheck: { enabled: false } },
    };
    const { access, sources } = await agent(
      {
        ...schemes({ jwt: { ...JWT, allowedAudiences: ['mcp'], policyFieldName: 'pol' }, idp }),
        middleware: { mcpTools },
      },
      { security: [{ jwt: [], idp: ['read'] }] },
    );
    expect(access).toEqual({
      jwt: {
        issuers: ['https://idp.example'],
        audiences: ['mcp'],
        jwksUrls: ['https://idp.example/jwks'],
        policyClaim: 'pol',
        scopeClaims: ['scope', 'scp'],
        scopeSeparator: ',',
      },
      scopes: [['read']],
      guards: [{ kind: 'tools', name: 'a', scopes: [['write']] }],
      metadata: {
        resource: 'https://gateway.example/agent/',
        authorizationServers: ['https://idp.example'],
        scopes: ['read', 'write', 'x'],
      },
    });
    expect(sources[0].upstream.auth.tokenExchange).toMatchObject({
      authMethod: 'post',
      audience: 'shop',
      clientId: 'id',
    });
  });

  test('a proxy without authentication has that of pegboard.yaml', async () => {
    const config = await loadClean({
      ...pair(),
      'jwt.json': proxy(schemes({ jwt: JWT })),
      'pegboard.yaml': 'auth: keys',
    });
    expect(config.proxies.map(({ access }) => Object.keys(access))).toEqual([['keys'], ['jwt']]);
  });

  test('what is off, empty or only watching has no effect', async () => {
    const off = { enabled: false };
    const { access } = await agent({
      info: { name: 'x', orgId: 'y', versioning: ON },
      server: {
        authentication: { ...off, securitySchemes: { a: ON } },
        ipAccessControl: { ...off, allow: ['x'] },
        detailedTracing: ON,
        gatewayTags: ON,
        eventHandlers: [],
      },
      upstream: {
        proxy: { ...off, url: 'env://NOT_SET' },
        tlsTransport: { insecureSkipVerify: false },
        rateLimit: null,
      },
      middleware: {
        global: {
          contextVariables: ON,
          trafficLogs: ON,
          cache: ON,
          pluginConfig: { driver: 'otto', data: off },
          prePlugins: [{ ...off, path: 'x' }],
        },
        operations: { mcpTransportPost: { validateRequest: ON } },
        mcpTools: { a: { cache: ON, trackEndpoint: ON, doNotTrackEndpoint: ON } },
      },
    });
    expect(access).toEqual({});
  });
});

describe('what is refused, by name', () => {
  const tool = (settings) => ({ middleware: { mcpTools: { a: settings } } });

  test.each([
    ['clientCertificates', { server: { clientCertificates: ON } }],
    ['customDomain', { server: { customDomain: ON } }],
    ['listenPath', { server: { listenPath: { value: '/{tenant}/' } } }],
    ['tlsTransport', { upstream: { tlsTransport: { minVersion: '1.3' } } }],
    ['errorOverrides', { errorOverrides: ON }],
    ['postPlugins', { middleware: { global: { postPlugins: [ON] } } }],
    ['bundle', { middleware: { global: { pluginConfig: { bundle: ON } } } }],
    [
      'enforce middleware.global.transformResponseHeaders',
      { middleware: { global: { transformResponseHeaders: ON } } },
    ],
    [
      '$tyk_',
      {
        middleware: {
          global: { transformRequestHeaders: on({ add: [{ name: 'A', value: '$tyk_context.x' }] }) },
        },
      },
    ],
    ['allowedOrigins', { middleware: { global: { cors: on({ allowedOrigins: ['https://*.example'] }) } } }],
    ['block', { middleware: { operations: { 'tools/callPOST': { block: ON } } } }],
    ['mcpSSEGet', { middleware: { operations: { mcpSSEGet: { rateLimit: on({ rate: 1, per: 1 }) } } } }],
    ['circuitBreaker', tool({ circuitBreaker: ON })],
    ['ignoreAuthentication', tool({ ignoreAuthentication: ON })],
    ['scopeCheck', tool({ scopeCheck: ON })],
    ['Did you mean "block"?', tool({ blcok: ON })],
    ['Did you mean "enabled"?', tool({ block: { enabeld: true } })],
    ['block.enabled must be true or false', tool({ block: { enabled: 'true' } })],
    ['block must be a map', tool({ block: true })],
    ['rateLimit.per', tool({ rateLimit: on({ rate: 1, per: 'a day' }) })],
    ['Did you mean "active"?', { info: { state: { activ: false } } }],
    ['hmac', schemes({}, { hmac: ON })],
    ['query', schemes({ token: on({ query: ON }) })],
    ['signatureValidation', schemes({ token: on({ signatureValidation: ON }) })],
    ['securitySchemes.login', schemes({ login: ON }), declared({ login: { type: 'http', scheme: 'basic' } })],
    ['signingMethod', schemes({ jwt: { ...JWT, signingMethod: 'hmac' } })],
    ['source', schemes({ jwt: on({ signingMethod: 'rsa', source: 'c2VjcmV0' }) })],
    [
      'customClaimValidation',
      schemes({ jwt: { ...JWT, customClaimValidation: { role: { type: 'required' } } } }),
    ],
    ['a token and a JWT at once', schemes({ jwt: JWT, token: ON })],
    ['without a JWT scheme', schemes({ idp: on({ scopeCheck: ON }) })],
    ['providers', schemes({ jwt: JWT, idp: on({ tokenExchange: on({ providers: [PROVIDER, PROVIDER] }) }) })],
    [
      'tokenExchange',
      {
        ...schemes({ jwt: JWT, idp: on({ tokenExchange: on({ providers: [PROVIDER] }) }) }),
        upstream: BASIC,
      },
    ],
    [
      'vault://',
      { upstream: { authentication: on({ basicAuth: on({ username: 'u', password: 'vault://x' }) }) } },
    ],
    ['tyk://API-ID/mcp', { upstream: { url: 'tyk://shop/orders' } }],
    ['Did you mean "shop"?', { upstream: { url: 'tyk://shopp/mcp' } }],
    ['Did you mean "x-tyk-mcp-server"?', {}, { 'x-tyk-mcp-servers': {} }],
    ['Did you mean "primitives"?', {}, { 'x-tyk-mcp-server': { primitive: [] } }],
    ['x-tyk-streaming', {}, { 'x-tyk-streaming': {} }],
  ])('%s', async (words, settings, document = {}) => {
    const config = await load(pair(settings, document));
    expect(config.proxies).toEqual([]);
    expect(wordsOf({ diagnostics: errorsOf(config) })).toContain(words);
  });
});

describe('policies and keys', () => {
  const key = (policies) => ({
    'x-pegboard-key': { id: 'k', hash: `sha256:${'0'.repeat(64)}`, policies, expires: 2_000_000_000 },
  });

  test('map into the model', async () => {
    const agentRights = {
      api_name: 'Agent',
      versions: ['Default'],
      allowed_urls: [],
      limit: { rate: 20, per: 60 },
      json_rpc_methods_access_rights: { blocked: ['prompts/.*'] },
      mcp_access_rights: { tools: { allowed: ['get_.*'], blocked: null }, prompts: {} },
      json_rpc_methods: [{ name: 'tools/call', limit: { rate: 10, per: 60 } }],
      mcp_primitives: [{ type: 'tool', name: 'a', limit: { rate: 0, per: 0 } }],
    };
    const gold = {
      rate: -1,
      per: -1,
      quota_max: 9,
      quota_renewal_rate: 60,
      throttle_retry_limit: -1,
      access_rights: { agent: agentRights },
    };
    const config = await loadClean({ 'gold.json': gold, 'k.json': key(['gold']) });
    expect(config.keys).toMatchObject([{ id: 'k', policies: ['gold'], expires: 2e12 }]);
    expect(config.policies).toMatchObject([
      { id: 'gold', rateLimit: { rate: Infinity }, quota: { rate: 9, per: 60 } },
    ]);
    expect(config.policies[0].proxies.get('agent')).toEqual({
      rateLimit: { rate: 20, per: 60 },
      rules: {
        tools: { allowed: ['get_.*'], blocked: [] },
        prompts: { blocked: [] },
        methods: { blocked: ['prompts/.*'] },
      },
      limits: [
        { kind: 'tools', name: 'a', rate: Infinity, per: 1 },
        { kind: 'methods', name: 'tools/call', rate: 10, per: 60 },
      ],
    });
  });

  test.each([
    [{ active: false }, ['a', 'b']],
    [{ state: 'draft' }, ['a', 'b']],
    [{ is_inactive: true }, ['a']],
  ])('one that is not in force grants nothing: %j', async (state, held) => {
    const rights = { access_rights: { agent: {} } };
    const config = await loadClean({
      'a.json': { ...rights, ...state },
      'b.json': rights,
      'k.json': key(['a', 'b']),
    });
    expect(config.policies.map(({ proxies }) => proxies.size)).toEqual([0, 1]);
    expect(config.keys[0].policies).toEqual(held);
  });

  test.each([
    ['allowed_urls', { access_rights: { a: { allowed_urls: [{ url: '/x' }] } } }],
    [
      'Did you mean "mcp_access_rights"?',
      { access_rights: { a: { mcp_acess_rights: { tools: { blocked: ['a'] } } } } },
    ],
    ['RE2', { access_rights: { a: { mcp_access_rights: { tools: { blocked: ['(?!a)'] } } } } }],
    ['hmac_enabled', { hmac_enabled: true }],
    ['throttle_retry_limit', { throttle_retry_limit: 3 }],
    ['quota_renewal_rate', { quota_max: 5, quota_renewal_rate: -1 }],
    ['partitions', { partitions: { quota: true } }],
  ])('refuse %s', async (words, policy) => {
    const config = await load({ 'p.json': { access_rights: {}, ...policy } });
    expect(config.policies).toEqual([]);
    expect(wordsOf(config)).toContain(words);
  });
});

test('a flood of faults is cut short', async () => {
  const primitives = Array.from({ length: 3000 }, () => ({ source: { tool: 'a' }, alow: true }));
  expect(errorsOf(await load(pair({}, { 'x-tyk-mcp-server': { primitives } })))).toHaveLength(2000);
});
