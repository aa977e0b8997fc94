import { memoize } from '../../io/lazy.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Input } from '../../model/source.ts';
import type { Login, RestUpstream, UpstreamAuth } from '../../model/upstream.ts';
import type { Operation } from '../../openapi/model.ts';
import { type Requirement, requirementOf, type Scheme, schemesOf } from '../../openapi/security.ts';
import { basicOf } from '../credentials/secrets.ts';

/** An `apiKey` or a value of `schemes`, and its place in a request. */
export interface Key {
  readonly in: Scheme['in'];
  readonly name: string;
  readonly value: string;
}

function keyFor({ kind, in: location, name, prefix }: Scheme, secret: string | Login): Key {
  if (typeof secret !== 'string') return { in: location, name, value: `Basic ${basicOf(secret)}` };
  // A colon is in every user:password, and in no base64.
  const basic = (): string =>
    `Basic ${secret.includes(':') ? Buffer.from(secret).toString('base64') : secret}`;
  return { in: location, name, value: kind === 'basic' ? basic() : prefix ? `${prefix} ${secret}` : secret };
}

/** Whether a credential goes where this input would. */
export const isPlaceOf = (place: Pick<Key, 'in' | 'name'>, input: Input): boolean =>
  place.in === input.in && place.name === (input.in === 'header' ? input.name.toLowerCase() : input.name);

/** An `apiKey` that says itself where it goes. */
export function placedKey(auth: UpstreamAuth | undefined): Key | undefined {
  const { value, in: location = 'header', name } = auth?.apiKey ?? {};
  if (value === undefined || name === undefined) return undefined;
  return { in: location, name: location === 'header' ? name.toLowerCase() : name, value };
}

/** The secret for each scheme. A bare `apiKey` serves the document's API keys, or failing those, its tokens. */
export function secretsByScheme(
  document: JsonObject,
  auth: UpstreamAuth | undefined,
): ReadonlyMap<string, string | Login> {
  const key = auth?.apiKey;
  if (!key || key.name !== undefined) return auth?.schemes ?? new Map();
  const schemes = [...schemesOf(document)].filter(([, scheme]) => (key.in ?? scheme.in) === scheme.in);
  const kind = schemes.some(([, scheme]) => scheme.kind === 'apiKey') ? 'apiKey' : 'bearer';
  return new Map(schemes.filter(([, scheme]) => scheme.kind === kind).map(([name]) => [name, key.value]));
}

export interface Keyring {
  keysFor(operation: Operation): readonly Key[];
  /** The schemes that an operation needs and that nothing supplies. */
  lacking(operation: Operation): readonly string[];
}

export function createKeyring(document: JsonObject, upstream: RestUpstream): Keyring {
  const { auth, headers, forwardHeaders, fixed } = upstream;
  const schemes = schemesOf(document);
  const secrets = secretsByScheme(document, auth);
  const placed = placedKey(auth);

  function isSupplied(schemeName: string): boolean {
    const scheme = schemes.get(schemeName);
    // Nothing can be configured for a scheme that is undefined, or that is mutual TLS.
    if (!scheme || secrets.has(schemeName) || fixed.has(scheme.name)) return true;
    if (placed?.in === scheme.in && placed.name === scheme.name) return true;
    const header = scheme.in === 'cookie' ? 'cookie' : scheme.name;
    if (scheme.in !== 'query' && (headers.has(header) || forwardHeaders.includes(header))) return true;
    return header === 'authorization' && auth !== undefined && !auth.apiKey && !auth.schemes;
  }

  function choose(requirement: Requirement | undefined): readonly string[] {
    const hasSecret = (name: string): boolean => secrets.has(name);
    const choices = requirement?.filter((choice) => choice.some(hasSecret)) ?? [[...secrets.keys()]];
    const names = (choices.find((choice) => choice.every(isSupplied)) ?? choices[0] ?? []).filter(hasSecret);
    return auth?.apiKey ? names.slice(0, 1) : names;
  }

  const lackingFor = memoize((requirement: Requirement): readonly string[] => {
    const given = choose(requirement);
    const isMet = (name: string): boolean =>
      secrets.has(name) && auth?.apiKey ? given.includes(name) : isSupplied(name);
    const gaps = requirement.map((choice) => choice.filter((name) => !isMet(name)));
    return gaps.sort((a, b) => a.length - b.length)[0] ?? [];
  });

  return {
    keysFor: (operation) =>
      placed
        ? [placed]
        : choose(requirementOf(document, operation)).map((name) =>
            keyFor(schemes.get(name)!, secrets.get(name)!),
          ),
    lacking(operation) {
      const requirement = requirementOf(document, operation);
      if (requirement) return lackingFor(requirement);
      // Where the document does not say, a required parameter in a scheme's place shows the need.
      const isNeeded = (scheme: Scheme) =>
        operation.parameters.some((one) => one.required && isPlaceOf(scheme, one));
      return [...schemes].flatMap(([name, scheme]) => (isNeeded(scheme) && !isSupplied(name) ? name : []));
    },
  };
}
