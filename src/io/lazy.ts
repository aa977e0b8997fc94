import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** Computes a value on first use. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}

/** Loads a library on first use, without a promise. Start-up is mostly imports. */
export const lazy = <T>(name: string): (() => T) => once(() => require(name) as T);

interface Cache<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** Computes a value once for each key. Unless `made` forgets, the keys must not come from callers. */
export function cached<K, V>(make: (key: K) => V, made: Cache<K, V> = new Map()): (key: K) => V {
  return (key) => {
    let value = made.get(key);
    if (value === undefined) made.set(key, (value = make(key)));
    return value;
  };
}

/** Computes a value once for each object, and forgets it with the object. */
export const memoize = <K extends WeakKey, V>(make: (key: K) => V): ((key: K) => V) =>
  cached(make, new WeakMap());
