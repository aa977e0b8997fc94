import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { SESSION_LIFE_MS } from '../limits.ts';
import type { Terms } from '../terms.ts';

// A session id holds its own terms under a signature, so any node with the secret can take it up with no shared state.

/** Whose session it is. The id is signed for them, and does not name them. */
export interface Holder {
  readonly proxy: { readonly id: string };
  readonly caller: { readonly id: string };
}

type Payload = [nonce: string, expires: number, version: string, capabilities: Terms['capabilities']];

function sign(payload: string, { proxy, caller }: Holder, secret: string): string {
  const signed = JSON.stringify(['session', payload, proxy.id, caller.id]);
  return `${payload}.${createHmac('sha256', secret).update(signed).digest().toString('base64url', 0, 18)}`;
}

export function writeSessionId({ version, capabilities }: Terms, holder: Holder, secret: string): string {
  const payload: Payload = [
    randomBytes(12).toString('base64url'),
    Date.now() + SESSION_LIFE_MS,
    version,
    capabilities,
  ];
  return sign(Buffer.from(JSON.stringify(payload)).toString('base64url'), holder, secret);
}

/** Undefined for an id that was not made for this holder with this secret. */
export function readSessionId(
  id: string,
  holder: Holder,
  secret: string,
): { terms: Terms; expires: number } | undefined {
  const [payload = ''] = id.split('.', 1);
  const given = Buffer.from(id);
  const expected = Buffer.from(sign(payload, holder, secret));
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
  const [, expires, version, capabilities] = JSON.parse(
    Buffer.from(payload, 'base64url').toString(),
  ) as Payload;
  return { terms: { version, capabilities }, expires };
}
