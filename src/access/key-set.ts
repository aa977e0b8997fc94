import { setTimeout as sleep } from 'node:timers/promises';
import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from 'jose';
import { exchange, targetOf, USER_AGENT } from '../io/http.ts';
import { tryParseJson } from '../io/json.ts';
import { messageOf } from '../model/diagnostic.ts';
import { asList, asText, isObject, type JsonObject } from '../model/json.ts';
import { MiB } from '../model/limits.ts';
import { Refusal } from '../model/rpc-error.ts';

/** Where signing keys are published: at a URL, or wherever an issuer's metadata says. */
export type KeyPlace = { url: string } | { issuer: string };

const BOUNDS = { timeout: 5, maxBytes: MiB };
const FRESH_MS = 5 * 60_000;
/** How long the last keys serve while the issuer is away. */
const STALE_MS = 60 * 60_000;
/** Anyone can send a token with an unknown key id, and must not flood the issuer by that. */
const PAUSE_MS = 1000;

/** Undefined for anything but 200 and JSON. */
async function getJson(url: string): Promise<JsonObject | undefined> {
  const headers = { accept: 'application/json, application/jwk-set+json', 'user-agent': USER_AGENT };
  const reply = await exchange({ ...targetOf(url), method: 'GET', headers }, BOUNDS);
  const value = reply.status === 200 ? tryParseJson(reply.text()) : undefined;
  return isObject(value) ? value : undefined;
}

/** RFC 8414 and OpenID Connect Discovery, in the order that MCP gives. */
async function discover(issuer: string): Promise<string> {
  const { origin, pathname, protocol } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  for (const url of new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ])) {
    const metadata = await getJson(url);
    const found = asText(metadata?.jwks_uri);
    // RFC 8414, 3.3: metadata that names another issuer must not be used.
    if (metadata?.issuer === issuer && (found?.startsWith('https:') || found?.startsWith(protocol)))
      return found;
  }
  throw new Error(
    'no metadata with this exact issuer and a jwks_uri was found; check issuer, or set jwksUrl',
  );
}

async function download(place: KeyPlace): Promise<JWTVerifyGetKey> {
  const set = await getJson('url' in place ? place.url : await discover(place.issuer));
  if (asList(set?.keys).length === 0) throw new Error('the reply is not a set of keys');
  return createLocalJWKSet(set as unknown as JSONWebKeySet);
}

/** The signing keys at one place, which follow its rotations. Rejects with a 503 where it cannot know them. */
export function createKeySet(place: KeyPlace): JWTVerifyGetKey {
  let last: { find: JWTVerifyGetKey; time: number } | undefined;
  let pending: Promise<JWTVerifyGetKey> | undefined;
  let triedAt = 0;
  let isAway = false;

  async function fetchKeys(): Promise<JWTVerifyGetKey> {
    await sleep(Math.min(PAUSE_MS, Math.max(0, triedAt + PAUSE_MS - Date.now())));
    try {
      last = { find: await download(place), time: Date.now() };
      isAway = false;
      return last.find;
    } catch (error) {
      isAway = true;
      // A 401 would make the client throw away a good token.
      throw new Refusal(
        503,
        `Tokens cannot be checked, as the issuer's keys are out of reach: ${messageOf(error)}`,
        {
          'retry-after': '5',
        },
      );
    } finally {
      triedAt = Date.now();
      pending = undefined;
    }
  }
  const refresh = (): Promise<JWTVerifyGetKey> => (pending ??= fetchKeys());

  return async (header, token) => {
    const age = Date.now() - (last?.time ?? 0);
    if (!last || age > STALE_MS) return (await refresh())(header, token);
    if (age > FRESH_MS) {
      const renewed = refresh().catch(() => {});
      // Nobody waits for an issuer that is known to be away.
      if (!isAway) await renewed;
    }
    try {
      return await last.find(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      return (await refresh())(header, token);
    }
  };
}
