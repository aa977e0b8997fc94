import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, pegboard, serve, writeFiles } from '../support/cli.ts';
import { connectHttp, ERAS, namesOf, textOf } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';
import { apiOf, bearer, callTool, send } from './fixtures.ts';
import { AUDIENCE, EXCHANGE, json } from './issuer.ts';
import { browse, startProvider } from './provider.ts';
import { startRemoteServer } from './remote-server.ts';

const CLIENT = { clientId: 'gateway', clientSecret: 'a secret: with/odd+signs%' };
const clientsFor = (grant_types, rest = {}) => [
  {
    client_id: CLIENT.clientId,
    client_secret: CLIENT.clientSecret,
    grant_types,
    redirect_uris: [],
    response_types: [],
    ...rest,
  },
];

/** What an MCP client keeps between the steps of its sign-in. */
function createUser() {
  const kept = {};
  const redirectUrl = 'http://127.0.0.1:9/callback';
  return {
    kept,
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: async (page) => void (kept.answer = (await browse(page)).searchParams),
  };
}

test('the official client finds its way from the 401, and asks for more when a tool needs it', async () => {
  const { issuer } = await startProvider();
  const api = await startUpstream();
  const configFor = (audience) => ({
    sources: { shop: { openapi: './shop.json', baseUrl: api.url } },
    proxies: {
      shop: {
        sources: ['shop'],
        auth: { jwt: { issuer, audience, scopes: ['read'] } },
        scopes: { wipe: ['write'] },
      },
    },
  });
  const cwd = folderWith({ 'pegboard.yaml': configFor(AUDIENCE), 'shop.json': apiOf(['hours', 'wipe']) });
  const gateway = await serve([], { cwd });
  const url = `${gateway.origin}/shop/mcp`;
  const authProvider = createUser();
  const transportOf = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());

  const first = transportOf();
  await expect(new Client({ name: 'test', version: '1' }).connect(first)).rejects.toThrow('Unauthorized');
  await first.finishAuth(authProvider.kept.answer);
  // The token names the endpoint, whose port was not known before it listened.
  const status = async () =>
    (await send(url, bearer(authProvider.kept.tokens.access_token), 'tools/list')).status;
  expect(await status()).toBe(401);
  writeFiles(cwd, { 'pegboard.yaml': configFor(url) });
  await expect.poll(status).toBe(200);

  const transport = transportOf();
  await client.connect(transport);
  expect(await namesOf(client)).toEqual(['hours', 'wipe']);
  await client.callTool({ name: 'hours', arguments: {} });
  await expect(client.callTool({ name: 'wipe', arguments: {} })).rejects.toThrow('Unauthorized');
  await transport.finishAuth(authProvider.kept.answer);
  await client.callTool({ name: 'wipe', arguments: {} });
  expect(api.received.map((request) => [request.url, request.headers.authorization])).toEqual([
    ['/hours', undefined],
    ['/wipe', undefined],
  ]);
});

test('expired, wrongly addressed, unsigned and endless tokens are refused', async () => {
  const { issuer, sign } = await startProvider();
  const api = await startUpstream();
  const config = {
    sources: { shop: { openapi: './shop.json', baseUrl: api.url, forwardHeaders: ['Authorization'] } },
    auth: { jwt: { issuer, audience: AUDIENCE } },
  };
  const { origin } = await serve([], {
    cwd: folderWith({ 'pegboard.yaml': config, 'shop.json': apiOf(['hours']) }),
  });
  const now = Math.floor(Date.now() / 1000);
  const unsigned = new UnsecuredJWT({ iss: issuer, aud: AUDIENCE, sub: 'ann', exp: now + 600 }).encode();
  for (const token of [
    await sign({ exp: now - 1 }),
    await sign({ aud: 'other' }),
    unsigned,
    await sign({ exp: undefined }),
  ]) {
    const { status, headers } = await callTool(`${origin}/mcp`, bearer(token), 'hours');
    expect([status, headers.get('www-authenticate')]).toEqual([
      401,
      expect.stringMatching(/invalid_token.*resource_metadata=/),
    ]);
  }
  expect((await callTool(`${origin}/mcp?access_token=${await sign()}`, {}, 'hours')).status).toBe(401);
  expect((await callTool(`${origin}/mcp`, bearer(await sign()), 'hours')).status).toBe(200);
  // The token that opened the proxy stays behind, though its header is listed.
  expect(api.received.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test.each(['client_secret_basic', 'client_secret_post'])(
  'client credentials by %s are cached, and renewed after a 401',
  async (method) => {
    const { issuer, grants, verify } = await startProvider({
      clients: clientsFor(['client_credentials'], { token_endpoint_auth_method: method }),
    });
    const revoked = new Set();
    const api = await startUpstream(({ headers }, response) =>
      json(response, {}, revoked.has(headers.authorization) ? 401 : 200),
    );
    const auth = { clientCredentials: { ...CLIENT, tokenUrl: `${issuer}/token`, scopes: ['read'] } };
    const cwd = folderWith({
      'pegboard.yaml': { sources: { shop: { openapi: './shop.json', baseUrl: api.url, auth } } },
      'shop.json': apiOf(['hours']),
    });
    expect((await pegboard(['call', 'hours', '--dry-run'], { cwd })).stdout).toMatch(
      /authorization: Bearer \[masked]/i,
    );
    expect(grants).toEqual([]);

    const client = await connectHttp('modern', `${(await serve([], { cwd })).origin}/mcp`);
    const callMany = () =>
      Promise.all(
        Array.from(
          { length: 10 },
          async () => !(await client.callTool({ name: 'hours', arguments: {} })).isError,
        ),
      );
    const issued = () => grants.filter((grant) => grant === 'client_credentials').length;
    expect([await callMany(), issued()]).toEqual([Array(10).fill(true), 1]);
    const { authorization } = api.received[0].headers;
    expect(await verify(authorization.slice('Bearer '.length))).toMatchObject({
      client_id: 'gateway',
      scope: 'read',
    });
    revoked.add(authorization);
    expect([await callMany(), issued()]).toEqual([Array(10).fill(true), 2]);
  },
);

test.each(ERAS)('token exchange shows each upstream the user, to clients of the %s era', async (era) => {
  const { issuer, grants, sign, verify } = await startProvider({
    clients: clientsFor([EXCHANGE, 'client_credentials']),
  });
  const identify = async (token) => {
    const { sub, aud } = await verify(token);
    return `${sub} at ${String(aud)}`;
  };
  const api = await startUpstream(async ({ headers }, response) =>
    response.end(await identify(headers.authorization.slice('Bearer '.length))),
  );
  const hosted = await startRemoteServer({ identify });
  const authFor = (audience) => ({ tokenExchange: { ...CLIENT, tokenUrl: `${issuer}/token`, audience } });
  const config = {
    sources: {
      shop: { openapi: './shop.json', baseUrl: api.url, auth: authFor('shop') },
      hosted: { url: hosted.url, auth: authFor('hosted') },
    },
    auth: { jwt: { issuer, audience: AUDIENCE } },
  };
  const cwd = folderWith({ 'pegboard.yaml': config, 'shop.json': apiOf(['hours']) });
  const { origin } = await serve([], { cwd });
  await Promise.all(
    ['ann', 'bob'].map(async (sub) => {
      const client = await connectHttp(era, `${origin}/mcp`, { headers: bearer(await sign({ sub })) });
      const results = await Promise.all(
        ['hours', 'whoami', 'hours', 'whoami'].map((name) => client.callTool({ name, arguments: {} })),
      );
      expect(results.map(textOf)).toEqual(
        ['shop', 'hosted', 'shop', 'hosted'].map((audience) => `${sub} at ${audience}`),
      );
    }),
  );
  expect(grants.filter((grant) => grant === EXCHANGE)).toHaveLength(4);
  for (const name of ['hours', 'whoami']) {
    const { code, stdout, stderr } = await pegboard(['call', name], { cwd });
    expect([code, stdout + stderr]).toEqual([
      1,
      expect.stringContaining('needs a caller who has come in with a JWT'),
    ]);
  }
});
