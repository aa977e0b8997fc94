import { memoize } from '../io/lazy.ts';
import type { Guard } from '../model/access.ts';
import type { Caller } from '../model/call.ts';
import { Refusal } from '../model/rpc-error.ts';
import type { Counters } from '../model/store.ts';
import type { Meter } from './merge.ts';
import { forbidden, tooManyRequests } from './refusals.ts';
import type { Rulebook } from './rulebook.ts';

export interface Visitor {
  id: string;
  token?: string;
  /** Throws unless the visitor has the scopes that these guards demand. */
  checkScopes(guards: readonly Guard[]): void;
}

function checkSize(guards: readonly Guard[], bytes: number): void {
  for (const { name, maxRequestBytes = Infinity } of guards) {
    if (bytes > maxRequestBytes) {
      throw new Refusal(
        413,
        `The request has ${bytes} bytes, and the limit for ${name} is ${maxRequestBytes}.`,
      );
    }
  }
}

function refuseIfSpent(seconds: number): undefined {
  if (seconds > 0) throw tooManyRequests(seconds);
}

export function createCaller(visitor: Visitor, rulebook: Rulebook, counters: Counters): Caller {
  const { id, token } = visitor;
  const counterOf = memoize(({ key, isShared, rate, per }: Meter) => ({
    key: isShared ? key : key + id,
    rate,
    per,
  }));
  return {
    id,
    token,
    rights: rulebook.rights,
    admit(method, subjects, bytes) {
      const { forbiddenMethod, guards, meters } = rulebook.demandsOf(method, subjects);
      if (forbiddenMethod !== undefined) throw forbidden(forbiddenMethod);
      if (guards.length > 0) {
        visitor.checkScopes(guards);
        checkSize(guards, bytes);
      }
      // Counting comes last, so that a refused request uses nothing up.
      if (meters.length === 0) return undefined;
      const wait = counters.take(meters.map(counterOf));
      return typeof wait === 'number' ? refuseIfSpent(wait) : wait.then(refuseIfSpent);
    },
  };
}
