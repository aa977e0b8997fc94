import { BoundedMap } from '../io/bounded-map.ts';
import { memoize, once } from '../io/lazy.ts';
import { type Access, needsCredentials, type Policy } from '../model/access.ts';
import type { Caller, IncomingHeaders } from '../model/call.ts';
import type { Config, ProxyConfig } from '../model/config.ts';
import type { Door } from '../model/proxy.ts';
import { Refusal } from '../model/rpc-error.ts';
import type { Counters } from '../model/store.ts';
import { createCaller } from './caller.ts';
import { type Fault, type Identity, NO_SCOPES } from './identity.ts';
import type { TokenReader } from './jwt.ts';
import { identifyKey } from './keys.ts';
import { layerOfPolicies, layerOfProxy } from './merge.ts';
import { insufficientScope, metadataOf, satisfies, unauthorized } from './refusals.ts';
import { createRulebook, type Rulebook } from './rulebook.ts';

const MAX_KNOWN_CREDENTIALS = 5000;
const MAX_RULEBOOKS = 1000;
const ANONYMOUS: Identity = { id: 'anonymous', scopes: NO_SCOPES, until: Infinity };
const JWT_SHAPE = /^[\w-]+\.[\w-]+\.[\w-]*$/;

const policiesById = memoize(
  (policies: readonly Policy[]) => new Map(policies.map((policy) => [policy.id, policy])),
);

/** Callers who hold the same policies share one rulebook. Without `ids`, only the proxy's own rules hold. */
function createRulebooks(
  proxy: ProxyConfig,
  all: ReadonlyMap<string, Policy>,
): (ids?: readonly string[]) => Rulebook {
  const { grant } = proxy.access;
  const ownLayers = grant ? [layerOfProxy(proxy.id, grant)] : [];
  const own = createRulebook(proxy, ownLayers);
  const rulebooks = new BoundedMap<string, Rulebook>(MAX_RULEBOOKS);
  return (ids) => {
    if (!ids) return own;
    const sorted = [...new Set(ids)].sort();
    return rulebooks.obtain(JSON.stringify(sorted), () => {
      const policies = sorted.flatMap((id) => all.get(id) ?? []);
      // A missing policy may be the one that blocks something.
      if (policies.length < sorted.length)
        throw new Refusal(403, "Forbidden: one of the caller's policies does not exist");
      const layer = layerOfPolicies(proxy.id, policies);
      if (!layer) throw new Refusal(403, `Forbidden: the caller has no policy for the proxy "${proxy.id}"`);
      return createRulebook(proxy, [...ownLayers, layer]);
    });
  };
}

function createDoor(proxy: ProxyConfig, config: Config, counters: Counters, readToken: TokenReader): Door {
  const { access } = proxy;
  const isGuarded = needsCredentials(access);
  const keyHeader = access.keys?.header?.toLowerCase() ?? 'authorization';
  const policies = policiesById(config.policies);
  const rulebookOf = createRulebooks(proxy, policies);
  // Only credentials that were let in, by the header's whole value, so that a repeat call costs one look-up.
  const known = new BoundedMap<string, { caller: Caller; until: number; endpoint: string }>(
    MAX_KNOWN_CREDENTIALS,
  );

  function presented(headers: IncomingHeaders): string {
    const value = headers[keyHeader] ?? headers.authorization;
    return isGuarded && typeof value === 'string' ? value : '';
  }

  function identify(value: string): Identity | Fault | Promise<Identity | Fault> {
    if (!isGuarded) return ANONYMOUS;
    // Tyk's clients send a key without a scheme.
    const credential = value.replace(/^bearer +/i, '');
    const found = access.keys && identifyKey(config.keys, credential);
    if (found) return found;
    const auth = access.jwt;
    if (!auth || !JWT_SHAPE.test(credential))
      return access.keys ? 'the key is not known' : 'the token is not a JWT';
    return readToken(auth, credential, (id) => policies.has(id));
  }

  function letIn(value: string, endpoint: string, identity: Identity | Fault): Caller {
    if (typeof identity === 'string') throw unauthorized(access, endpoint, identity);
    const { id, token, scopes, until } = identity;
    function checkScopes(guards: readonly Pick<Access, 'scopes'>[]): void {
      if (guards.every((guard) => satisfies(scopes, guard.scopes))) return;
      throw insufficientScope(
        access,
        endpoint,
        scopes,
        [access, ...guards].map((guard) => guard.scopes),
      );
    }
    checkScopes([access]);
    const caller = createCaller({ id, token, checkScopes }, rulebookOf(identity.policies), counters);
    known.set(value, { caller, until, endpoint });
    return caller;
  }

  return {
    isGuarded,
    owner: createCaller({ id: 'owner', checkScopes() {} }, rulebookOf(), counters),
    credentialHeaders: isGuarded ? [...new Set(['authorization', keyHeader])] : [],
    authenticate(headers, endpoint) {
      const value = presented(headers);
      const seen = known.get(value);
      if (seen?.endpoint === endpoint && (seen.until === Infinity || Date.now() < seen.until))
        return seen.caller;
      if (isGuarded && !value) throw unauthorized(access, endpoint);
      const identity = identify(value);
      if (identity instanceof Promise) return identity.then((found) => letIn(value, endpoint, found));
      return letIn(value, endpoint, identity);
    },
    timeoutOf: (subject) => rulebookOf().demandsOf('tools/call', [subject]).timeout,
    metadata: (endpoint) => metadataOf(access, endpoint),
  };
}

/** Makes the door of each proxy at each load. Counts outlast a reload; nothing that a door has learnt of a caller does. */
export function createDoors(counters: Counters): (proxy: ProxyConfig, config: Config) => Door {
  const reader = once(async () => (await import('./jwt.ts')).createTokenReader());
  const readToken: TokenReader = async (...args) => (await reader())(...args);
  return (proxy, config) => createDoor(proxy, config, counters, readToken);
}
