import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { startUpstream } from '../support/upstream.ts';

export const AUDIENCE = 'https://gateway.test/mcp';
export const EXCHANGE = 'urn:ietf:params:oauth:grant-type:token-exchange';

export const json = (response, body, status = 200) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

export async function makeSigner(kid, alg = 'ES256') {
  const { publicKey, privateKey } = await generateKeyPair(alg, { extractable: true });
  return {
    publicKey,
    jwk: { ...(await exportJWK(publicKey)), kid, alg },
    privateJwk: { ...(await exportJWK(privateKey)), kid, alg },
    sign: (claims, header = {}) =>
      new SignJWT({ sub: 'ann', aud: AUDIENCE, exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg, kid, ...header })
        .sign(privateKey),
  };
}

/** An issuer that only publishes keys, which a test may rotate or take away. */
export async function startKeyServer({
  path = '',
  metadataAt = `${path}/.well-known/openid-configuration`,
} = {}) {
  const signer = await makeSigner('first');
  const state = { keys: [signer.jwk], isDown: false };
  const { url, received } = await startUpstream((request, response) => {
    if (state.isDown) json(response, {}, 500);
    else if (request.url === metadataAt) json(response, { issuer: url + path, jwks_uri: `${url}/keys` });
    else json(response, { keys: state.keys }, request.url === '/keys' ? 200 : 404);
  });
  return {
    state,
    signer,
    issuer: url + path,
    jwksUrl: `${url}/keys`,
    sign: (claims = {}, header = {}) => signer.sign({ iss: url + path, ...claims }, header),
    fetches: () => received.filter((request) => request.url === '/keys').length,
  };
}
