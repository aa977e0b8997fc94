import { existsSync } from 'node:fs';
import type { HttpSettings } from '../../model/upstream.ts';
import { loginPath, readLogin, type StoredLogin, updateLogin } from './login-file.ts';
import { createTokenCache, type TokenCache } from './token-cache.ts';
import { createTokenEndpoint, type Token, TokenRefused } from './token-endpoint.ts';

const RETRY_MS = 5000;

/** A login never replaces what the operator has set. */
export const takesLogin = ({ auth, headers }: HttpSettings): boolean =>
  !headers.has('authorization') &&
  (auth?.bearer ?? auth?.basic ?? auth?.clientCredentials ?? auth?.tokenExchange) === undefined;

async function refresh(login: StoredLogin): Promise<StoredLogin> {
  const { refreshToken } = login.token;
  const form = { grant_type: 'refresh_token', refresh_token: refreshToken, resource: login.resource };
  const token = await createTokenEndpoint(login.client)(form);
  return { ...login, token: { ...token, refreshToken: token.refreshToken ?? refreshToken } };
}

/** The token that `pegboard login` has stored for a server, which all processes of the user share. */
export function loginTokens(sourceId: string, url: string): TokenCache {
  const path = loginPath(url);

  async function fetchToken(rejected?: string): Promise<Token | undefined> {
    const isFresh = ({ token }: StoredLogin): boolean =>
      token.value !== rejected && Date.now() < token.renews;
    const stored = await readLogin(path);
    if (!stored || isFresh(stored)) return stored?.token;
    const { token } = stored;
    // With no way to renew it, the server is the judge of the token.
    if (!token.refreshToken) return token.value === rejected ? undefined : { ...token, renews: Infinity };
    try {
      return (await updateLogin(path, (login) => (!login || isFresh(login) ? login : refresh(login))))?.token;
    } catch (error) {
      if (token.value !== rejected && Date.now() < token.expires)
        return { ...token, renews: Date.now() + RETRY_MS };
      if (!(error instanceof TokenRefused)) throw error;
      throw new Error(`the login has ended, as ${error.message}. Run: pegboard login ${sourceId}`);
    }
  }

  const cache = createTokenCache(fetchToken);
  // The user may have signed in since the file was last looked for.
  return { ...cache, reject: (value) => cache.reject(value) && existsSync(path) };
}
