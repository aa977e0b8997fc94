import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** Computes a value on first use. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}

/** Loads a library on first use, without a promise. Start-up is mostly imports. */
export const lazy = <T>(name: string): (() => T) => once(() => require(name) as T);

/** Computes a value once for each object, and forgets it with the object. */
export function memoize<K extends WeakKey, V>(make: (key: K) => V): (key: K) => V {
  const made = new WeakMap<K, V>();
  return (key) => {
    let value = made.get(key);
    if (value === undefined) made.set(key, (value = make(key)));
    return value;
  };
}
