import { createMask, type Mask } from './mask.ts';
import type { Token } from './token-endpoint.ts';

/** A failed fetch is not tried again sooner. */
const RETRY_MS = 1000;
/** An upstream that turns down every token must not cost a new one for each call. */
const REPLACE_MS = 5000;
/** Calls that are still in flight may echo the tokens before the current one. */
const MASKED_TOKENS = 3;

/** One identity's access token. */
export interface TokenCache {
  /** Undefined where there is none to be had and the request should go without. */
  get(): string | undefined | Promise<string | undefined>;
  /** The upstream has turned down this token, or a request without one. Says whether `get` could do better. */
  reject(value: string | undefined): boolean;
  mask: Mask;
}

/** `fetchToken` is told which token was turned down, if one was. */
export function createTokenCache(fetchToken: (rejected?: string) => Promise<Token | undefined>): TokenCache {
  /** Holds no token where the last fetch found that there is none. */
  let held: { token: Token | undefined } | undefined;
  let pending: Promise<string | undefined> | undefined;
  let rejected: string | undefined;
  let failure: { error: unknown; until: number } | undefined;
  let keepsUntil = 0;
  let values: string[] = [];
  let mask = createMask(values);

  /** A token that could not be renewed early serves until it expires. */
  function makeDo(error: unknown): string {
    if (held?.token && Date.now() < held.token.expires) return held.token.value;
    throw error;
  }

  async function renew(): Promise<string | undefined> {
    try {
      const token = await fetchToken(rejected);
      [held, rejected, failure] = [{ token }, undefined, undefined];
      if (token) mask = createMask((values = [token.value, ...values].slice(0, MASKED_TOKENS)));
      return token?.value;
    } catch (error) {
      failure = { error, until: Date.now() + RETRY_MS };
      return makeDo(error);
    }
  }

  return {
    get() {
      const now = Date.now();
      if (held && now < (held.token?.renews ?? Infinity)) return held.token?.value;
      if (failure && now < failure.until) return Promise.resolve(failure.error).then(makeDo);
      // The call that starts an early renewal waits for it, so that a short-lived process does not end halfway.
      if (pending && held?.token && now < held.token.expires) return held.token.value;
      return (pending ??= renew().finally(() => (pending = undefined)));
    },
    reject(value) {
      if (!held || held.token?.value !== value) return true;
      if (value !== undefined) {
        if (Date.now() < keepsUntil) return false;
        keepsUntil = Date.now() + REPLACE_MS;
      }
      [held, rejected] = [undefined, value];
      return true;
    },
    mask: (text) => mask(text),
  };
}
