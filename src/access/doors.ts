import { BoundedMap } from '../io/bounded-map.ts';
import { memoize } from '../io/lazy.ts';
import type { Key, Policy } from '../model/access.ts';
import type { Caller, IncomingHeaders } from '../model/call.ts';
import type { Config, ProxyConfig } from '../model/config.ts';
import type { Door } from '../model/proxy.ts';
import { Refusal } from '../model/rpc-error.ts';
import type { Counters } from '../model/store.ts';
import { createCaller } from './caller.ts';
import { hashKey } from './keys.ts';
import { layerOfPolicies, layerOfProxy } from './merge.ts';
import { insufficientScope, metadataOf, satisfies, unauthorized } from './refusals.ts';
import { createRulebook, type Rulebook } from './rulebook.ts';

/** Whom a credential stands for. */
export interface Identity {
  id: string;
  token?: string;
  scopes: ReadonlySet<string>;
  /** Absent where the whole proxy is open to the caller. */
  policies?: readonly string[];
  /** Milliseconds since 1970, after which the credential is checked anew. */
  until: number;
}

const MAX_KNOWN_CREDENTIALS = 5000;
const MAX_RULEBOOKS = 1000;
const NO_SCOPES: ReadonlySet<string> = new Set();

const keysByHash = memoize(
  (keys: readonly Key[]) => new Map(keys.map((key) => [key.hash.toLowerCase(), key])),
);
const policiesById = memoize(
  (policies: readonly Policy[]) => new Map(policies.map((policy) => [policy.id, policy])),
);

/** Tyk's clients send a key without a scheme. */
const withoutScheme = (value: string): string => value.replace(/^bearer +/i, '');

function createDoor(proxy: ProxyConfig, config: Config, counters: Counters): Door {
  const { access } = proxy;
  const ownLayers = access.grant ? [layerOfProxy(proxy.id, access.grant)] : [];
  const ownRules = createRulebook(proxy, ownLayers);
  const isGuarded = access.keys !== undefined || access.jwt !== undefined;
  const keyHeader = access.keys?.header?.toLowerCase() ?? 'authorization';
  const rulebooks = new BoundedMap<string, Rulebook>(MAX_RULEBOOKS);
  const known = new BoundedMap<string, { caller: Caller; until: number; endpoint: string }>(
    MAX_KNOWN_CREDENTIALS,
  );

  function rulebookOf(ids: readonly string[]): Rulebook {
    const sorted = [...new Set(ids)].sort();
    return rulebooks.obtain(JSON.stringify(sorted), () => {
      const policies = sorted.flatMap((id) => policiesById(config.policies).get(id) ?? []);
      // A missing policy may be the one that blocks something.
      if (policies.length < sorted.length)
        throw new Refusal(403, "Forbidden: one of the caller's policies does not exist");
      const layer = layerOfPolicies(proxy.id, policies);
      if (!layer) throw new Refusal(403, `Forbidden: the caller has no policy for the proxy "${proxy.id}"`);
      return createRulebook(proxy, [...ownLayers, layer]);
    });
  }

  function letIn(
    credential: string,
    endpoint: string,
    { id, token, scopes, policies, until }: Identity,
  ): Caller {
    function checkScopes(guards: readonly { scopes?: typeof access.scopes }[]): void {
      if (guards.every((guard) => satisfies(scopes, guard.scopes))) return;
      throw insufficientScope(
        access,
        endpoint,
        scopes,
        [access, ...guards].map((guard) => guard.scopes),
      );
    }
    checkScopes([access]);
    const caller = createCaller(
      { id, token, checkScopes },
      policies ? rulebookOf(policies) : ownRules,
      counters,
    );
    known.set(credential, { caller, until, endpoint });
    return caller;
  }

  function identify(credential: string, endpoint: string): Identity {
    if (!isGuarded) return { id: 'anonymous', scopes: NO_SCOPES, until: Infinity };
    if (!credential) throw unauthorized(access, endpoint);
    const key = access.keys && keysByHash(config.keys).get(hashKey(credential));
    if (!key) throw unauthorized(access, endpoint, 'the credential is not valid');
    const until = key.expires ?? Infinity;
    if (until <= Date.now()) throw unauthorized(access, endpoint, 'the key has expired');
    return { id: key.id, scopes: NO_SCOPES, policies: key.policies, until };
  }

  function credentialOf(headers: IncomingHeaders): string {
    const value = headers[keyHeader] ?? headers['authorization'];
    return isGuarded && typeof value === 'string' ? withoutScheme(value) : '';
  }

  return {
    isGuarded,
    owner: createCaller({ id: 'owner', checkScopes() {} }, ownRules, counters),
    credentialHeaders: isGuarded ? [...new Set(['authorization', keyHeader])] : [],
    authenticate(headers, endpoint) {
      const credential = credentialOf(headers);
      const seen = known.get(credential);
      if (seen?.endpoint === endpoint && (seen.until === Infinity || Date.now() < seen.until))
        return seen.caller;
      return letIn(credential, endpoint, identify(credential, endpoint));
    },
    metadata: (endpoint) => metadataOf(access, endpoint),
  };
}

/** Makes the door of each proxy at each load. Counts outlast a reload; nothing that a door has learnt of a caller does. */
export function createDoors(counters: Counters): (proxy: ProxyConfig, config: Config) => Door {
  return (proxy, config) => createDoor(proxy, config, counters);
}
