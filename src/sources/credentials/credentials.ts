import type { Call } from '../../model/call.ts';
import { type Credentials, isSecretName, MASK, type OutgoingHeaders } from '../../model/credentials.ts';
import { messageOf } from '../../model/diagnostic.ts';
import type { HttpSettings } from '../../model/upstream.ts';
import { clientCredentials, tokenExchange, type Tokens } from './grants.ts';
import { loginTokens, takesLogin } from './login-tokens.ts';
import { createMask } from './mask.ts';
import { basicOf, secretsOf, secretsOfHeader } from './secrets.ts';

type Settings = HttpSettings & { url?: string };

const BEARER = 'Bearer ';

function configuredHeaders({ auth, headers }: Settings): OutgoingHeaders {
  const all = Object.fromEntries(headers);
  if (auth?.bearer !== undefined) all.authorization = BEARER + auth.bearer;
  if (auth?.basic) all.authorization = `Basic ${basicOf(auth.basic)}`;
  return all;
}

function tokensOf(sourceId: string, settings: Settings): Tokens | undefined {
  const { auth, url, forwardHeaders } = settings;
  if (auth?.clientCredentials) return clientCredentials(auth.clientCredentials);
  if (auth?.tokenExchange) return tokenExchange(auth.tokenExchange);
  if (url === undefined || !takesLogin(settings)) return undefined;
  const login = loginTokens(sourceId, url);
  // Where callers bring their own tokens, the user's serves for the list alone.
  return forwardHeaders.includes('authorization') ? (call) => (call ? undefined : login) : () => login;
}

/** `url` is a remote MCP server's, for the tokens of `pegboard login`. */
export function createCredentials(sourceId: string, settings: Settings): Credentials {
  const configured = configuredHeaders(settings);
  const tokens = tokensOf(sourceId, settings);
  const maskConfigured = createMask(secretsOf(settings));
  // A client never replaces what the operator has set.
  const forwardable = settings.forwardHeaders.filter((name) => !Object.hasOwn(configured, name));

  const forwarded = (call?: Call): [string, string][] =>
    forwardable.flatMap((name) => {
      const value = call?.headers?.[name];
      return typeof value === 'string' ? [[name, value]] : [];
    });

  function headersWith(token: string | undefined, call?: Call): OutgoingHeaders {
    const headers =
      forwardable.length === 0 ? configured : { ...Object.fromEntries(forwarded(call)), ...configured };
    return token === undefined ? headers : { ...headers, authorization: BEARER + token };
  }

  function explain(error: unknown): never {
    throw new Error(`no access token for the source "${sourceId}": ${messageOf(error)}`);
  }

  return {
    headers(call) {
      const token = tokens?.(call)?.get();
      if (token instanceof Promise) return token.then((value) => headersWith(value, call), explain);
      return headersWith(token, call);
    },
    preview() {
      const hide = (name: string, value: string): string =>
        isSecretName(name) ? (/^(?:Bearer|Basic) /.exec(value)?.[0] ?? '') + MASK : maskConfigured(value);
      const headers = Object.entries(headersWith(tokens && MASK));
      return Object.fromEntries(headers.map(([name, value]) => [name, hide(name, value)]));
    },
    renew: (sent, call) => tokens?.(call)?.reject(sent.authorization?.slice(BEARER.length)) ?? false,
    mask(text, call) {
      const masked = maskConfigured(tokens?.(call)?.mask(text) ?? text);
      if (forwardable.length === 0) return masked;
      return createMask(forwarded(call).flatMap(([name, value]) => secretsOfHeader(name, value)))(masked);
    },
  };
}
