import { readdirSync, readFileSync } from 'node:fs';
import { parseData } from '../../src/io/parse.ts';
import { api, proxy, SHOP } from '../config/load.ts';
import { codeBlocks, readPage } from '../support/docs.ts';

const CASES = new URL('../acceptance/cases/', import.meta.url);
const parse = (text) => (typeof text === 'string' ? parseData(text, 'fixture') : text);

const steps = readdirSync(CASES, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.json'))
  .sort()
  .map((name) => readFileSync(new URL(name, CASES), 'utf8').replaceAll('{{upstream}}', 'http://api.invalid'))
  .map((text) => JSON.parse(text))
  .flatMap((each) => each.steps ?? [each]);

/** Each with arguments that its tool takes. */
export const DOCUMENTS = [
  ...steps
    .filter((step) => step.spec ?? step.specText)
    .map((step) => ({ document: parse(step.spec ?? step.specText), args: step.call ?? {} })),
  { document: parse(readPage('examples/openapi.yaml')), args: {} },
];

const parsed = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [name, parse(text)]));
const folders = steps.flatMap(({ files }) => (files ? [parsed(files)] : []));
const holding = (key) => folders.filter((files) => Object.values(files).some((data) => data[key]));

const on = (settings = {}) => ({ enabled: true, ...settings });
const ISSUER = 'https://idp.invalid';
const CLIENT = { clientId: 'id', clientSecret: 'secret' };
const RATE = { rate: 5, per: 60 };
const headers = on({ add: [{ name: 'X-Team', value: 'a' }], remove: ['X-Other'] });
const guards = {
  allow: on(),
  block: { enabled: false, ignoreCase: true },
  rateLimit: on({ rate: 1, per: '1m30s' }),
  requestSizeLimit: on({ value: 1000 }),
  enforceTimeout: on({ value: 90 }),
};

const GUARDED = {
  'shop.json': api({
    upstream: {
      rateLimit: on(RATE),
      authentication: on({
        oauth: on({
          allowedAuthorizeTypes: ['clientCredentials'],
          clientCredentials: { ...CLIENT, tokenUrl: `${ISSUER}/token`, scopes: ['read'] },
        }),
      }),
    },
    middleware: { global: { transformRequestHeaders: headers }, operations: { listOrders: { allow: on() } } },
  }),
  'agent.json': proxy(
    {
      server: {
        listenPath: { value: '/agent/' },
        authentication: on({
          securitySchemes: {
            jwt: on({
              signingMethod: 'rsa',
              jwksURIs: [{ url: `${ISSUER}/jwks` }],
              allowedAudiences: ['mcp'],
              policyFieldName: 'pol',
              defaultPolicies: ['reader'],
            }),
            idp: on({
              scopeCheck: on({ separator: ',' }),
              protectedResourceMetadata: on({ resource: `${ISSUER}/agent/`, authorizationServers: [ISSUER] }),
            }),
          },
        }),
      },
      middleware: {
        global: { cors: on({ allowedOrigins: [ISSUER] }) },
        operations: { 'tools/callPOST': { rateLimit: on(RATE) } },
        mcpTools: { listOrders: { ...guards, security: [{ idp: ['write'] }] } },
        mcpResources: { 'file:///a/*': { block: on() } },
      },
    },
    { security: [{ jwt: [], idp: ['read'] }] },
  ),
  'remote.json': proxy(
    {
      server: { authentication: on({ securitySchemes: { token: on() } }) },
      upstream: {
        url: 'http://mcp.invalid',
        authentication: on({ basicAuth: on({ username: 'u', password: 'p' }) }),
      },
    },
    { components: { securitySchemes: { token: { type: 'apiKey', in: 'header', name: 'X-Key' } } } },
  ),
  'reader.json': {
    id: 'reader',
    active: true,
    ...RATE,
    quota_max: 100,
    quota_renewal_rate: 3600,
    key_expires_in: 60,
    partitions: { acl: true, rate_limit: true, quota: true },
    access_rights: {
      agent: {
        api_id: 'agent',
        limit: RATE,
        mcp_access_rights: { tools: { allowed: ['list.*'], blocked: ['delete.*'] } },
        json_rpc_methods_access_rights: { blocked: ['resources/.*'] },
        mcp_primitives: [{ type: 'tool', name: 'listOrders', limit: RATE }],
        json_rpc_methods: [{ name: 'tools/call', limit: RATE }],
      },
    },
  },
  'key.json': { 'x-pegboard-key': { id: 'bot', hash: `sha256:${'0'.repeat(64)}`, policies: ['reader'] } },
};

/** The examples of the manual, with every variable filled in and every document at hand. */
const examples = (language, key) =>
  ['configuration', 'access', 'credentials', 'federation', 'rest-tools', 'names', 'deployment']
    .flatMap((page) => codeBlocks(`docs/${page}.md`, language))
    .map((text) => text.replaceAll(/\$\{(\w+)\}/g, '$${$1:-http://set.invalid}'))
    .map((text) => parse(text.replaceAll(/openapi: [^\s,]+/g, 'openapi: ./shop.json')))
    .filter((data) => data[key]);

/** Folders by kind, each as its files and the names of those to mutate. */
export const FOLDERS = {
  'Tyk definitions and policies': holding('x-tyk-mcp-server')
    .flatMap((files) => [files, GUARDED])
    .map((files) => ({ files, names: Object.keys(files) })),
  'pegboard.yaml': [
    ...holding('sources').filter((files) => files['pegboard.yaml']),
    ...examples('yaml', 'sources').map((data) => ({ 'pegboard.yaml': data, 'shop.json': SHOP })),
  ].map((files) => ({ files, names: ['pegboard.yaml'] })),
  'client configurations': [
    ...holding('mcpServers'),
    ...holding('servers'),
    ...examples('json', 'mcpServers').map((data) => ({ 'mcp.json': data })),
  ].map((files) => ({ files, names: Object.keys(files) })),
};
