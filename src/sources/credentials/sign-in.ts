import { randomBytes } from 'node:crypto';
import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  selectClientAuthMethod,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { exchange, headerOf, targetOf, USER_AGENT } from '../../io/http.ts';
import { isLoopback } from '../../io/loopback.ts';
import { MiB } from '../../model/limits.ts';
import type { RemoteUpstream } from '../../model/upstream.ts';
import { listenForCallback } from './callback.ts';
import { loginPath, updateLogin } from './login-file.ts';
import { tokenOf } from './token-endpoint.ts';

export interface SignIn {
  /** A client that is registered already. Without one, the authorization server is asked to register a new one. */
  clientId?: string;
  clientSecret?: string;
  /** Of the callback on loopback. */
  port?: number;
  scope?: string;
  /** Brings the user to the authorization server's page. */
  show(page: URL): void;
}

const BOUNDS = { timeout: 15, maxBytes: MiB };

/** Gives the SDK the one HTTP client, with its proxies, deadline and size cap. */
async function fetchFn(url: string | URL, init?: RequestInit): Promise<Response> {
  const request = new Request(url, init);
  const headers = { 'user-agent': USER_AGENT, ...Object.fromEntries(request.headers) };
  const body = (await request.text()) || undefined;
  const reply = await exchange({ ...targetOf(url), method: request.method, headers, body }, BOUNDS);
  return new Response(reply.body.length > 0 ? reply.body.toString() : null, {
    status: reply.status,
    headers: Object.keys(reply.headers).map((name): [string, string] => [
      name,
      headerOf(reply.headers, name) ?? '',
    ]),
  });
}

/** The server's 401 says where its metadata is, and which scopes to ask for. */
async function challengeOf({
  url,
  headers,
  transport,
}: RemoteUpstream): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const accept = 'application/json, text/event-stream';
  const init = { headers: { ...Object.fromEntries(headers), accept, 'content-type': 'application/json' } };
  const ping = { ...init, method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' };
  return extractWWWAuthenticateParams(await fetchFn(url, transport === 'sse' ? init : ping));
}

/** A page is handed to the desktop to open, and a password is typed into it. */
function checkPage(page: URL): URL {
  if (page.protocol === 'https:' || (page.protocol === 'http:' && isLoopback(page.hostname))) return page;
  throw new Error('the page to sign in at is not served over HTTPS');
}

/** The authorization-code flow with PKCE. Stores the tokens, and gives the file that holds them. */
export async function signIn(
  upstream: RemoteUpstream,
  options: SignIn,
): Promise<{ path: string; isRenewable: boolean }> {
  const { clientId, clientSecret } = options;
  const challenge = await challengeOf(upstream);
  const state = randomBytes(24).toString('base64url');
  const callback = await listenForCallback(options.port ?? 0, state);
  let client: StoredOAuthClientInformation | undefined = clientId
    ? { client_id: clientId, client_secret: clientSecret }
    : undefined;
  let discovery: OAuthDiscoveryState | undefined;
  let tokens: StoredOAuthTokens | undefined;
  let resource: string | undefined;
  let verifier = '';

  const provider: OAuthClientProvider = {
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: 'Pegboard',
      redirect_uris: [callback.url],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    // Its warnings quote the authorization server, and errors say all that the user needs.
    sdkLogger: { warn() {} },
    state: () => state,
    clientInformation: () => client,
    saveClientInformation: (value) => void (client = value),
    discoveryState: () => discovery,
    saveDiscoveryState(value) {
      discovery = value;
      const metadata = value.authorizationServerMetadata;
      if (!metadata && !value.resourceMetadata)
        throw new Error('the server publishes no OAuth metadata; give the source an `auth` instead');
      if (metadata && !metadata.code_challenge_methods_supported?.includes('S256'))
        throw new Error('the authorization server does not offer PKCE with S256');
      if (metadata && !metadata.registration_endpoint && !client) {
        throw new Error(
          'the authorization server does not register clients by itself; register one there, and give --client-id and --port',
        );
      }
    },
    tokens: () => undefined,
    saveTokens: (value) => void (tokens = value),
    codeVerifier: () => verifier,
    saveCodeVerifier: (value) => void (verifier = value),
    saveResourceUrl: (value) => void (resource = value),
    redirectToAuthorization: (page) => options.show(checkPage(page)),
  };

  try {
    const request = {
      serverUrl: upstream.url,
      fetchFn,
      scope: options.scope ?? challenge.scope,
      resourceMetadataUrl: challenge.resourceMetadataUrl,
    };
    await auth(provider, request);
    const answer = await callback.answer();
    const metadata = discovery?.authorizationServerMetadata;
    const [iss, code] = [answer.get('iss') ?? undefined, answer.get('code')];
    if (!code) {
      // RFC 9207, 2.4: an error from another issuer is not to be shown.
      const issParameterSupported = metadata?.authorization_response_iss_parameter_supported === true;
      validateAuthorizationResponseIssuer({ iss, expectedIssuer: metadata?.issuer, issParameterSupported });
      throw new Error(
        `the authorization server answered ${/^\w{1,40}$/.exec(answer.get('error') ?? '')?.[0] ?? 'without a code'}`,
      );
    }
    await auth(provider, { ...request, authorizationCode: code, iss });
    if (!client || !tokens) throw new Error('the authorization server gave no token');

    const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
    const login = {
      client: {
        tokenUrl: metadata?.token_endpoint ?? new URL('/token', discovery?.authorizationServerUrl).href,
        clientId: client.client_id,
        clientSecret: method === 'none' ? undefined : client.client_secret,
        authMethod: method === 'client_secret_basic' ? ('basic' as const) : ('post' as const),
      },
      resource,
      token: tokenOf({ ...tokens }),
    };
    const path = loginPath(upstream.url);
    await updateLogin(path, () => login);
    return { path, isRenewable: login.token.refreshToken !== undefined };
  } finally {
    callback.close();
  }
}
