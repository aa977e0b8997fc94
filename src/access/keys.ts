import { hash, randomBytes } from 'node:crypto';
import { memoize } from '../io/lazy.ts';
import type { Key } from '../model/access.ts';
import { type Fault, type Identity, NO_SCOPES } from './identity.ts';

/** A key is 256 random bits, so a fast hash protects it as well as a slow one. */
export const hashKey = (key: string): string => `sha256:${hash('sha256', key, 'hex')}`;

export function makeKey(): { key: string; hash: string } {
  const key = `pgb_${randomBytes(32).toString('base64url')}`;
  return { key, hash: hashKey(key) };
}

const byHash = memoize((keys: readonly Key[]) => new Map(keys.map((key) => [key.hash.toLowerCase(), key])));

/** Undefined for a credential that is none of the keys. */
export function identifyKey(keys: readonly Key[], credential: string): Identity | Fault | undefined {
  const key = byHash(keys).get(hashKey(credential));
  if (!key) return undefined;
  const { id, policies, expires = Infinity } = key;
  return Date.now() < expires ? { id, policies, scopes: NO_SCOPES, until: expires } : 'the key has expired';
}
