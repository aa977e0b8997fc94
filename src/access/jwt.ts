import {
  decodeJwt,
  errors,
  type JWTPayload,
  jwtVerify,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
} from 'jose';
import { BoundedMap } from '../io/bounded-map.ts';
import { digest } from '../io/digest.ts';
import type { JwtAuth } from '../model/access.ts';
import { isObject } from '../model/json.ts';
import { Refusal } from '../model/rpc-error.ts';
import type { Fault, Identity } from './identity.ts';
import { createKeySet, type KeyPlace } from './key-set.ts';

const ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((kind) => [256, 384, 512].map((bits) => kind + bits)),
  'EdDSA',
  'Ed25519',
];
/** Seconds that the issuer's clock may be ahead. */
const CLOCK_TOLERANCE = 30;
/** A verified token is verified again after this, in case its key has been withdrawn. */
const RECHECK_MS = 60_000;
const MAX_KEY_SETS = 1000;

const EXPIRED = 'the token has expired';
const WRONG_ISSUER = 'the token is from another issuer';
const CLAIM_FAULTS = new Map([
  ['iss', WRONG_ISSUER],
  ['aud', 'the token is meant for another audience'],
  ['exp', 'the token has no expiry'],
  ['nbf', 'the token is not valid yet'],
]);

async function verify(keys: JWTVerifyGetKey, token: string, options: JWTVerifyOptions): Promise<JWTPayload> {
  try {
    return (await jwtVerify(token, keys, options)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    // A token without a key id, during a rotation.
    const attempts = [];
    for await (const key of error) attempts.push(() => jwtVerify(token, key, options));
    return (await Promise.any(attempts.map((attempt) => attempt()))).payload;
  }
}

const causesOf = (error: unknown): unknown[] =>
  error instanceof AggregateError ? error.errors.flatMap(causesOf) : [error];

/** Claims are judged only once a signature holds, so a fault in them is certain even while other keys are out of reach. */
function faultOf(causes: readonly unknown[]): Fault {
  for (const cause of causes) {
    if (cause instanceof errors.JWTExpired) return EXPIRED;
    if (cause instanceof errors.JWTClaimValidationFailed)
      return CLAIM_FAULTS.get(cause.claim) ?? 'the token has a malformed claim';
  }
  const outage = causes.find((cause) => cause instanceof Refusal);
  if (outage) throw outage;
  return 'the token is not signed by its issuer';
}

/** A claim by its name, which may hold dots as a URL does, or else by its path, such as `realm_access.roles`. */
function claimOf(claims: JWTPayload, name: string): unknown {
  const path = Object.hasOwn(claims, name) ? [name] : name.split('.');
  return path.reduce<unknown>(
    (value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    claims,
  );
}

const textsOf = (value: unknown): string[] =>
  [value]
    .flat()
    .flatMap((item) => (typeof item === 'number' || (typeof item === 'string' && item) ? String(item) : []));

function policiesOf(
  auth: JwtAuth,
  claims: JWTPayload,
  scopes: readonly string[],
  isPolicy: (id: string) => boolean,
): readonly string[] | undefined {
  const { policyClaim, scopePolicies, defaultPolicies } = auth;
  if (policyClaim === undefined && !scopePolicies?.size && !defaultPolicies?.length) return undefined;
  const claimed = policyClaim === undefined ? [] : textsOf(claimOf(claims, policyClaim));
  const mapped = scopes.flatMap((scope) => scopePolicies?.get(scope) ?? []);
  if (claimed.length + mapped.length === 0) return defaultPolicies ?? [];
  // A claim such as `groups` names much that is no policy.
  return [...claimed.filter(isPolicy), ...mapped];
}

function identityOf(
  auth: JwtAuth,
  token: string,
  claims: JWTPayload,
  isPolicy: (id: string) => boolean,
): Identity | Fault {
  const expires = (claims.exp ?? 0) * 1000;
  if (expires <= Date.now()) return EXPIRED;
  const { identityClaim = 'sub', scopeClaims = ['scope', 'scp'], scopeSeparator = ' ' } = auth;
  const scopes = scopeClaims
    .flatMap((name) => textsOf(claimOf(claims, name)))
    .flatMap((text) => text.split(scopeSeparator).map((scope) => scope.trim()));
  const [subject = digest(token)] = [identityClaim, 'sub', 'client_id', 'azp'].flatMap((name) =>
    textsOf(claimOf(claims, name)),
  );
  return {
    // Two issuers may use one subject for different people.
    id: `${subject}@${claims.iss ?? 'jwt'}`,
    token,
    scopes: new Set(scopes),
    policies: policiesOf(auth, claims, scopes, isPolicy),
    until: Math.min(expires, Date.now() + RECHECK_MS),
  };
}

function placesOf({ jwksUrls, issuers }: JwtAuth, token: string): KeyPlace[] {
  if (jwksUrls.length > 0) return jwksUrls.map((url) => ({ url }));
  // The token chooses among the configured issuers, so that none of them can sign for another.
  const { iss } = decodeJwt(token);
  return issuers.filter((issuer) => issuer === iss).map((issuer) => ({ issuer }));
}

const optionsOf = ({ issuers, audiences }: JwtAuth): JWTVerifyOptions => ({
  algorithms: ALGORITHMS,
  issuer: issuers.length > 0 ? [...issuers] : undefined,
  audience: audiences.length > 0 ? [...audiences] : undefined,
  requiredClaims: ['exp'],
  clockTolerance: CLOCK_TOLERANCE,
});

/** Rejects with a Refusal only where the issuer's keys are out of reach. */
export type TokenReader = (
  auth: JwtAuth,
  token: string,
  isPolicy: (id: string) => boolean,
) => Promise<Identity | Fault>;

/** One reader serves every proxy through every reload, so that issuers' keys are not fetched again. */
export function createTokenReader(): TokenReader {
  const keySets = new BoundedMap<string, JWTVerifyGetKey>(MAX_KEY_SETS);
  const keysAt = (place: KeyPlace): JWTVerifyGetKey =>
    keySets.obtain(JSON.stringify(place), () => createKeySet(place));
  return async (auth, token, isPolicy) => {
    try {
      const places = placesOf(auth, token);
      if (places.length === 0) return WRONG_ISSUER;
      const claims = await Promise.any(places.map((place) => verify(keysAt(place), token, optionsOf(auth))));
      return identityOf(auth, token, claims, isPolicy);
    } catch (error) {
      return faultOf(causesOf(error));
    }
  };
}
