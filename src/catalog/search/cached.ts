/** Computes a value once for each key. It forgets nothing, so its keys must come from the catalog, never from a query. */
export function cached<K, V>(make: (key: K) => V, made = new Map<K, V>()): (key: K) => V {
  return (key) => {
    let value = made.get(key);
    if (value === undefined) made.set(key, (value = make(key)));
    return value;
  };
}
