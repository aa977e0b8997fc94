import { SignJWT, UnsecuredJWT } from 'jose';
import { afterEach, expect, test, vi } from 'vitest';
import { doorOf, ENDPOINT, outcomeOf, policyOf, subjectOf } from './door.ts';
import { bearer } from './fixtures.ts';
import { AUDIENCE, makeSigner, startKeyServer } from './issuer.ts';

afterEach(() => vi.useRealTimers());

const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

function gate({ issuer }, jwt = {}, { access = {}, ...rest } = {}) {
  const door = doorOf(
    { jwt: { issuers: [issuer], audiences: [AUDIENCE], jwksUrls: [], ...jwt }, ...access },
    rest,
  );
  const enter = (token) => door.authenticate(bearer(token), ENDPOINT);
  return { door, enter, knock: (token) => outcomeOf(() => enter(token)) };
}

test('a token is refused unless its signature, issuer, audience and time all hold', async () => {
  const server = await startKeyServer();
  const claims = { iss: server.issuer, aud: AUDIENCE, sub: 'ann', exp: inSeconds(600) };
  const stranger = await makeSigner('first');
  const [head, , signature] = (await server.sign()).split('.');
  const tokens = [
    ['has expired', server.sign({ exp: inSeconds(-1) })],
    ['has expired', server.sign({ exp: inSeconds(-3600) })],
    ['no expiry', server.sign({ exp: undefined })],
    ['not valid yet', server.sign({ nbf: inSeconds(300) })],
    ['another audience', server.sign({ aud: `${AUDIENCE}/other` })],
    ['another audience', server.sign({ aud: undefined })],
    ['another issuer', server.sign({ iss: `${server.issuer}/` })],
    ['another issuer', server.sign({ iss: undefined })],
    ['not signed', new UnsecuredJWT(claims).encode()],
    ['not signed', stranger.sign(claims, { jwk: stranger.jwk })],
    ['not signed', `${head}.${(await server.sign({ sub: 'boss' })).split('.')[1]}.${signature}`],
    [
      'not signed',
      new SignJWT(claims)
        .setProtectedHeader({ alg: 'HS256', kid: 'first' })
        .sign(Buffer.from(JSON.stringify(server.signer.jwk))),
    ],
    ['not signed', 'a.b.c'],
    ['not a JWT', 'opaque'],
  ];
  for (const { knock } of [gate(server), gate(server, { jwksUrls: [server.jwksUrl] })]) {
    expect(await knock(await server.sign({ aud: ['other', AUDIENCE], nbf: inSeconds(5) }))).toEqual({
      status: 200,
    });
    for (const [fault, token] of tokens) {
      const { status, message, headers } = await knock(await token);
      expect([status, message]).toEqual([401, expect.stringContaining(fault)]);
      expect(headers['www-authenticate']).toContain('error="invalid_token"');
    }
  }
});

test.each([
  '/.well-known/oauth-authorization-server/realm',
  '/.well-known/openid-configuration/realm',
  '/realm/.well-known/openid-configuration',
])('keys are found through %s, once for all callers', async (metadataAt) => {
  const server = await startKeyServer({ path: '/realm', metadataAt });
  const { enter } = gate(server);
  const callers = await Promise.all(
    ['ann', 'bob', 'cy'].map(async (sub) => enter(await server.sign({ sub }))),
  );
  expect(callers.map(({ id }) => id)).toEqual(['ann', 'bob', 'cy'].map((sub) => `${sub}@${server.issuer}`));
  expect(server.fetches()).toBe(1);
});

test('one issuer cannot sign for another', async () => {
  const [first, second] = [await startKeyServer(), await startKeyServer()];
  const { enter, knock } = gate(first, { issuers: [first.issuer, second.issuer] });
  expect((await enter(await first.sign())).id).not.toBe((await enter(await second.sign())).id);
  expect(await knock(await second.sign({ iss: first.issuer }))).toMatchObject({ status: 401 });
});

test('a repeat call is a look-up, until the token expires', async () => {
  const server = await startKeyServer();
  const { enter, knock } = gate(server);
  const token = await server.sign({ exp: inSeconds(30) });
  const caller = await enter(token);
  expect(enter(token)).toBe(caller);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31_000 });
  expect(await knock(token)).toMatchObject({ status: 401 });
});

test('a new key works at once, a token need not name its key, and a withdrawn one stops', async () => {
  const server = await startKeyServer();
  const { knock } = gate(server);
  const old = await server.sign();
  expect(await knock(old)).toEqual({ status: 200 });
  const next = await makeSigner('second');
  server.state.keys.push(next.jwk);
  expect(await knock(await next.sign({ iss: server.issuer }))).toEqual({ status: 200 });
  expect(await knock(await next.sign({ iss: server.issuer }, { kid: undefined }))).toEqual({ status: 200 });
  server.state.keys = [next.jwk];
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 301_000 });
  expect(await knock(old)).toMatchObject({ status: 401 });
});

test('unknown key ids do not flood the issuer', async () => {
  const server = await startKeyServer();
  const { knock } = gate(server);
  await knock(await server.sign());
  const tokens = await Promise.all(
    Array.from({ length: 30 }, (_, kid) => server.sign({}, { kid: `k${kid}` })),
  );
  expect(new Set((await Promise.all(tokens.map(knock))).map(({ status }) => status))).toEqual(new Set([401]));
  expect(server.fetches()).toBe(2);
});

test('keys that are out of reach are a 503, and the last ones serve meanwhile', async () => {
  const server = await startKeyServer();
  const { knock } = gate(server);
  server.state.isDown = true;
  expect(await knock(await server.sign())).toMatchObject({ status: 503, headers: { 'retry-after': '5' } });
  server.state.isDown = false;
  expect(await knock(await server.sign())).toEqual({ status: 200 });
  server.state.isDown = true;
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 600_000 });
  expect(await knock(await server.sign())).toEqual({ status: 200 });
  vi.advanceTimersByTime(3_600_000);
  expect(await knock(await server.sign())).toMatchObject({ status: 503 });
});

test('challenges lead to the metadata, and name every scope that a call needs', async () => {
  const server = await startKeyServer();
  const guards = [
    {
      kind: 'tools',
      name: 'wipe',
      scopes: [
        ['root', 'audit'],
        ['write', 'delete'],
      ],
    },
  ];
  const { door, enter, knock } = gate(server, {}, { access: { scopes: [['read']], guards } });
  const metadata = 'resource_metadata="https://gateway.test/.well-known/oauth-protected-resource/shop/mcp"';
  const wipe = async (claims) =>
    outcomeOf(async () =>
      (await enter(await server.sign(claims))).admit('tools/call', [subjectOf('wipe')], 1),
    );

  expect(door.metadata(ENDPOINT)).toEqual({
    resource: ENDPOINT,
    authorization_servers: [server.issuer],
    scopes_supported: ['read'],
    bearer_methods_supported: ['header'],
  });
  expect(await outcomeOf(() => door.authenticate({}, ENDPOINT))).toMatchObject({
    status: 401,
    headers: { 'www-authenticate': `Bearer realm="pegboard", scope="read", ${metadata}` },
  });
  expect(await knock(await server.sign({ scope: 'reader' }))).toMatchObject({ status: 403 });
  expect(await wipe({ scope: 'read write' })).toMatchObject({
    status: 403,
    headers: {
      'www-authenticate': `Bearer realm="pegboard", error="insufficient_scope", scope="read write delete", ${metadata}`,
    },
  });
  expect(await wipe({ scp: ['read', 'root', 'audit'] })).toEqual({ status: 200 });
});

test.each([
  [{}, {}, ['a', 'b']],
  [{ policyClaim: 'pol' }, { pol: 'a' }, ['a']],
  [{ policyClaim: 'realm.roles' }, { realm: { roles: ['staff', 'b'] } }, ['b']],
  [{ policyClaim: 'https://x.test/roles' }, { 'https://x.test/roles': ['a'] }, ['a']],
  [{ policyClaim: 'pol' }, {}, 403],
  [{ policyClaim: 'constructor.name' }, {}, 403],
  [{ policyClaim: 'pol', defaultPolicies: ['a'] }, {}, ['a']],
  [{ policyClaim: 'pol', defaultPolicies: ['a'] }, { pol: 'deleted' }, 403],
  [{ scopePolicies: new Map([['bee', 'b']]), defaultPolicies: ['a'] }, { scope: 'x bee' }, ['b']],
  [
    { scopePolicies: new Map([['bee', 'b']]), scopeClaims: ['can'], scopeSeparator: ',' },
    { can: 'x, bee' },
    ['b'],
  ],
  [{ scopePolicies: new Map([['bee', 'b']]) }, { scope: 'x' }, 403],
])('under %j the claims %j give %j', async (jwt, claims, expected) => {
  const server = await startKeyServer();
  const policies = ['a', 'b'].map((id) => policyOf(id, { rules: { tools: { allowed: [id], blocked: [] } } }));
  const result = await gate(server, jwt, { policies })
    .enter(await server.sign(claims))
    .then(
      ({ rights }) => ['a', 'b'].filter((name) => rights.allows(subjectOf(name))),
      ({ status }) => status,
    );
  expect(result).toEqual(expected);
});

test('a proxy that names no issuer takes any whose keys it has, and publishes no metadata', async () => {
  const [first, second] = [await startKeyServer(), await startKeyServer()];
  const { door, knock } = gate(first, {
    issuers: [],
    audiences: [],
    jwksUrls: [first.jwksUrl, second.jwksUrl],
  });
  expect(await knock(await second.sign({ aud: 'any' }))).toEqual({ status: 200 });
  expect(await knock(await (await makeSigner('first')).sign({}))).toMatchObject({ status: 401 });
  expect(door.metadata(ENDPOINT)).toBeUndefined();
});
