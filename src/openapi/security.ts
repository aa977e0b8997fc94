import { memoize } from '../io/lazy.ts';
import { asList, asObject, asText, isList, type JsonObject } from '../model/json.ts';
import type { Operation } from './model.ts';
import { readOperations } from './operations.ts';
import { objectAt } from './refs.ts';

/** A security scheme, as the place and the form of its credential. */
export interface Scheme {
  readonly kind: 'bearer' | 'basic' | 'apiKey';
  readonly in: 'header' | 'query' | 'cookie';
  /** In lower case for a header. */
  readonly name: string;
  /** The word before a token, such as `Bearer`. */
  readonly prefix?: string;
}

function readScheme({ type, scheme, name, in: location }: JsonObject): Scheme | undefined {
  const word = asText(scheme) ?? 'bearer';
  const header = { in: 'header', name: 'authorization' } as const;
  if (type === 'basic' || (type === 'http' && /^basic$/i.test(word)))
    return { kind: 'basic', ...header, prefix: 'Basic' };
  if (type === 'http' || type === 'oauth2' || type === 'openIdConnect')
    return { kind: 'bearer', ...header, prefix: type !== 'http' || /^bearer$/i.test(word) ? 'Bearer' : word };
  if (type !== 'apiKey' || typeof name !== 'string') return undefined;
  if (location === 'query' || location === 'cookie') return { kind: 'apiKey', in: location, name };
  return { kind: 'apiKey', in: 'header', name: name.toLowerCase() };
}

/** The schemes that a header, a query or a cookie can satisfy, by name. */
export const schemesOf = memoize((document: JsonObject): ReadonlyMap<string, Scheme> => {
  const written = document.securityDefinitions ?? objectAt(document, document.components).securitySchemes;
  const schemes = new Map<string, Scheme>();
  for (const [name, raw] of Object.entries(objectAt(document, written))) {
    const scheme = readScheme(objectAt(document, raw));
    if (scheme) schemes.set(name, scheme);
  }
  return schemes;
});

/** The choices that open an operation, each a set of schemes that go together. */
export type Requirement = readonly (readonly string[])[];

const readRequirement = memoize((written: object): Requirement =>
  asList(written as JsonObject[]).map((choice) => Object.keys(asObject(choice))),
);

/** Undefined where the document says nothing. Operations that inherit the document's share one object. */
export function requirementOf(document: JsonObject, { raw }: Operation): Requirement | undefined {
  const written = raw.security ?? document.security;
  return isList(written) ? readRequirement(written) : undefined;
}

/** The schemes to configure: the first choice of every operation that the earlier ones do not already open. */
export function neededCredentials(document: JsonObject): { scheme: string; kind: Scheme['kind'] }[] {
  const schemes = schemesOf(document);
  const needed = new Set<string>();
  for (const operation of readOperations(document).operations) {
    const choices = requirementOf(document, operation)?.filter((choice) =>
      choice.every((name) => schemes.has(name)),
    );
    if (choices?.some((choice) => choice.every((name) => needed.has(name)))) continue;
    for (const name of choices?.[0] ?? []) needed.add(name);
  }
  return [...needed].map((scheme) => ({ scheme, kind: schemes.get(scheme)!.kind }));
}
