import { hash, randomBytes } from 'node:crypto';

/** A key is 256 random bits, so a fast hash protects it as well as a slow one. */
export const hashKey = (key: string): string => `sha256:${hash('sha256', key, 'hex')}`;

export function makeKey(): { key: string; hash: string } {
  const key = `pgb_${randomBytes(32).toString('base64url')}`;
  return { key, hash: hashKey(key) };
}
