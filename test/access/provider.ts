import { once } from 'node:events';
import { createServer } from 'node:http';
import { jwtVerify } from 'jose';
import { onTestFinished, vi } from 'vitest';
import { AUDIENCE, EXCHANGE, makeSigner } from './issuer.ts';

// It warns of keeping its state in memory.
vi.spyOn(console, 'warn').mockImplementation(() => {});
const { Provider } = await import('oidc-provider');

/** A real authorization server, at which `ann` signs in and agrees to everything. */
export async function startProvider({ clients = [], life = 600, registers = true } = {}) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const signer = await makeSigner('provider', 'RS256');
  const provider = new Provider(issuer, {
    clients,
    jwks: { keys: [signer.privateJwk] },
    cookies: { keys: ['cookie-key'] },
    scopes: ['openid', 'offline_access', 'read', 'write'],
    ttl: {
      AccessToken: life,
      ClientCredentials: life,
      Grant: 600,
      Interaction: 600,
      RefreshToken: 600,
      Session: 600,
    },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    issueRefreshToken: (_context, client) => client.grantTypeAllowed('refresh_token'),
    rotateRefreshToken: true,
    // A client may later ask for more than the scopes that it registered with.
    extraClientMetadata: {
      properties: ['any'],
      validator: (_context, _key, _value, metadata) => {
        delete metadata.scope;
      },
    },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: registers },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        defaultResource: () => AUDIENCE,
        getResourceServerInfo: (_context, audience) => ({
          audience,
          scope: 'read write',
          accessTokenFormat: 'jwt',
        }),
      },
    },
  });
  const verify = async (token, audience) =>
    (await jwtVerify(token, signer.publicKey, { issuer, audience })).payload;
  const sign = (claims = {}) => signer.sign({ iss: issuer, ...claims });
  provider.registerGrantType(
    EXCHANGE,
    async (context) => {
      const { subject_token, audience } = context.oidc.params;
      const { sub } = await verify(subject_token, AUDIENCE);
      context.body = {
        access_token: await sign({ sub, aud: audience }),
        token_type: 'Bearer',
        expires_in: life,
      };
    },
    ['subject_token', 'subject_token_type', 'audience'],
  );

  const grants = [];
  provider.on('grant.success', ({ oidc }) => grants.push(oidc.params.grant_type));
  provider.on('grant.error', ({ oidc }) => grants.push(`refused ${oidc.params?.grant_type}`));

  async function agree(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'ann', clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    const result = { login: { accountId: 'ann' }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }
  const handle = provider.callback();
  server.on(
    'request',
    (request, response) => void (request.url.startsWith('/interaction/') ? agree : handle)(request, response),
  );
  return { issuer, provider, grants, sign, verify };
}

/** Follows the authorization server's redirects as a browser would, and gives the address that it sends the user back to. */
export async function browse(page) {
  const cookies = new Map();
  let url = new URL(page);
  for (const { origin } = url; url.origin === origin;) {
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { cookie: [...cookies.values()].join('; ') },
    });
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    if (!response.headers.has('location'))
      throw new Error(`the sign-in stopped at: ${await response.text()}`);
    url = new URL(response.headers.get('location'), url);
  }
  return url;
}
