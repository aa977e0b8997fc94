import { BoundedMap } from '../../io/bounded-map.ts';
import type { Call } from '../../model/call.ts';
import type { OAuthClient } from '../../model/upstream.ts';
import { createTokenCache, type TokenCache } from './token-cache.ts';
import { createTokenEndpoint, type Form, TokenRefused } from './token-endpoint.ts';

/** Finds the token that a call, or the gateway itself, sends upstream. */
export type Tokens = (call?: Call) => TokenCache | undefined;

const MAX_EXCHANGED_TOKENS = 5000;
const ACCESS_TOKEN = 'urn:ietf:params:oauth:token-type:access_token';

/** The gateway's own token would give such a caller rights that are not theirs. */
const NOTHING_TO_EXCHANGE: TokenCache = {
  get: () => Promise.reject(new Error('tokenExchange needs a caller who has come in with a JWT')),
  reject: () => false,
  mask: (text) => text,
};

const formOf = ({ scopes, audience, resource }: OAuthClient, grant: string): Form => ({
  grant_type: grant,
  scope: scopes?.join(' '),
  audience,
  resource,
});

export function clientCredentials(client: OAuthClient): Tokens {
  const ask = createTokenEndpoint(client);
  const cache = createTokenCache(() => ask(formOf(client, 'client_credentials')));
  return () => cache;
}

/** RFC 8693. Tokens are kept by the caller's whole token, so no other caller can come by one. */
export function tokenExchange(client: OAuthClient): Tokens {
  const ask = createTokenEndpoint(client);
  const form = {
    ...formOf(client, 'urn:ietf:params:oauth:grant-type:token-exchange'),
    subject_token_type: ACCESS_TOKEN,
  };
  const caches = new BoundedMap<string, TokenCache>(MAX_EXCHANGED_TOKENS);
  const exchange = (token: string): TokenCache =>
    createTokenCache(() => ask({ ...form, subject_token: token }));
  // A list of tools is fetched for no caller: with the client's own token, if it is granted one.
  const own = createTokenCache(() =>
    ask(formOf(client, 'client_credentials')).catch((error: unknown) => {
      if (!(error instanceof TokenRefused)) throw error;
      return undefined;
    }),
  );
  return (call) => {
    if (!call) return own;
    const { token } = call.caller;
    return token === undefined ? NOTHING_TO_EXCHANGE : caches.obtain(token, exchange);
  };
}
