import { memoize } from '../io/lazy.ts';
import { asObject, isList, type Json, type JsonObject } from '../model/json.ts';
import { follow, isAside, refOf, targetOf, Unreadable } from './refs.ts';

/** Follows every reference that the operations reach, once, and gives the faults by reference. */
export const brokenRefs = memoize((document: JsonObject): ReadonlyMap<string, Unreadable> => {
  const refs = new Set<string>();
  const faults = new Map<string, Unreadable>();

  function visit(value: Json | undefined, parentKey: string): void {
    if (typeof value !== 'object' || value === null) return;
    if (isList(value)) {
      for (const item of value) visit(item, '');
      return;
    }
    for (const key in value) {
      const child = value[key];
      if (typeof child === 'object') {
        if (!isAside(key, parentKey)) visit(child, parentKey === 'properties' ? '' : key);
      } else if (key === '$ref' && typeof child === 'string') refs.add(child);
    }
  }

  const { paths, components, securityDefinitions } = document;
  visit([paths ?? null, securityDefinitions ?? null, asObject(components).securitySchemes ?? null], '');
  if (refOf(components) !== undefined) visit(components, '');
  // A Set's iterator also yields what is added on the way.
  for (const ref of refs) {
    try {
      const target = targetOf(document, ref);
      visit(target, '');
      follow(document, target);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      faults.set(ref, error);
    }
  }
  return faults;
});
