import { exchange, targetOf, USER_AGENT } from '../../io/http.ts';
import { tryParseJson } from '../../io/json.ts';
import { messageOf } from '../../model/diagnostic.ts';
import { asObject, asText, type JsonObject } from '../../model/json.ts';
import { MiB } from '../../model/limits.ts';
import type { OAuthClient } from '../../model/upstream.ts';
import { basicOf } from './secrets.ts';

export interface Token {
  value: string;
  /** Milliseconds since 1970. It is renewed a little before it expires. */
  renews: number;
  expires: number;
  refreshToken?: string;
}

/** A public client has no secret. */
export type TokenClient = Pick<OAuthClient, 'tokenUrl' | 'clientId' | 'authMethod'> & {
  clientSecret?: string;
};
export type Form = Readonly<Record<string, string | undefined>>;

const BOUNDS = { timeout: 10, maxBytes: MiB };
const DEFAULT_LIFE_SECONDS = 3600;
const MAX_EARLY_MS = 60_000;

/** The token endpoint has answered, and said no. */
export class TokenRefused extends Error {
  override name = 'TokenRefused';
}

/** Reads a token response (RFC 6749, 5.1). */
export function tokenOf(reply: JsonObject): Token {
  const value = asText(reply.access_token);
  if (!value || !/^[ -~]+$/.test(value)) throw new Error('the token endpoint gave no usable access_token');
  if (asText(reply.token_type)?.toLowerCase() === 'dpop')
    throw new Error('the token endpoint gave no bearer token');
  // Some servers write the number as a string.
  const seconds = Number(reply.expires_in);
  const life = (seconds > 0 && Number.isFinite(seconds) ? seconds : DEFAULT_LIFE_SECONDS) * 1000;
  const expires = Date.now() + life;
  return {
    value,
    expires,
    renews: expires - Math.min(life / 5, MAX_EARLY_MS),
    refreshToken: asText(reply.refresh_token),
  };
}

async function post(
  client: TokenClient,
  isBasic: boolean,
  form: Form,
): Promise<{ status: number; reply: JsonObject }> {
  const { tokenUrl, clientId, clientSecret = '' } = client;
  const fields = isBasic ? form : { ...form, client_id: clientId, client_secret: clientSecret };
  // RFC 6749, 2.3.1: both parts are encoded before they are joined.
  const login = { username: encodeURIComponent(clientId), password: encodeURIComponent(clientSecret) };
  const headers = {
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
    'user-agent': USER_AGENT,
    ...(isBasic && { authorization: `Basic ${basicOf(login)}` }),
  };
  const body = String(
    new URLSearchParams(
      Object.entries(fields).flatMap(([name, value]): [string, string][] => (value ? [[name, value]] : [])),
    ),
  );
  try {
    const answer = await exchange({ ...targetOf(tokenUrl), method: 'POST', headers, body }, BOUNDS);
    return { status: answer.status, reply: asObject(tryParseJson(answer.text())) };
  } catch (error) {
    throw new Error(`the token endpoint did not answer: ${messageOf(error)}`);
  }
}

const isRefusal = (status: number): boolean => status === 400 || status === 401 || status === 403;

/** Asks one client's token endpoint. A rejection holds none of the endpoint's own words, which may echo a secret. */
export function createTokenEndpoint(client: TokenClient): (form: Form) => Promise<Token> {
  let method = client.clientSecret ? client.authMethod : 'post';
  return async (form) => {
    let tried = method ?? 'basic';
    let { status, reply } = await post(client, tried === 'basic', form);
    // RFC 6749 has every server take the header, but many take the secret only in the form.
    if (!method && isRefusal(status) && /^invalid_(?:client|request)$|^$/.test(asText(reply.error) ?? '')) {
      tried = 'post';
      ({ status, reply } = await post(client, false, form));
    }
    if (status === 200) {
      method = tried;
      return tokenOf(reply);
    }
    const code = /^(?:invalid|unauthorized|unsupported|access)_[a-z_]{1,16}$/.exec(asText(reply.error) ?? '');
    const message = `the token endpoint answered ${status}${code ? ` (${code[0]})` : ''}`;
    throw isRefusal(status) ? new TokenRefused(message) : new Error(message);
  };
}
