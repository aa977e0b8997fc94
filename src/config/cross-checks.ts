import type { ProxyConfig } from '../model/config.ts';
import { type Diagnostic, type Place, within } from '../model/diagnostic.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import { error, warning } from './outcome.ts';
import type { Globals } from './project.ts';

// Faults that show only when every file has been read.

/** Each later holder of a value that must be unique, with the first. */
function repeats<T>(items: readonly T[], valueOf: (item: T) => string | undefined): [later: T, first: T][] {
  const firsts = new Map<string, T>();
  return items.flatMap((item): [T, T][] => {
    const value = valueOf(item);
    if (value === undefined) return [];
    if (firsts.has(value)) return [[item, firsts.get(value)!]];
    firsts.set(value, item);
    return [];
  });
}

const duplicate = (message: string, later: { at?: Place }, first: { at?: Place }): Diagnostic =>
  error(
    'duplicate-id',
    message,
    later.at ?? first.at,
    later.at && first.at && `The other is in ${first.at.file}.`,
  );

/** Proxies that share an id or a listen path. */
export function clashesOf(proxies: readonly ProxyConfig[]): Diagnostic[] {
  const ids = repeats(proxies, ({ id }) => id).map(([later, first]) => ({
    ...duplicate(`two proxies have the id ${quote(later.id)}`, later, first),
    proxy: later.id,
  }));
  const paths = repeats(proxies, ({ path, inactive }) => (inactive ? undefined : path))
    .filter(([later, first]) => later.id !== first.id)
    .flatMap(([later, first]) => {
      const message = `the proxies ${quote(first.id)} and ${quote(later.id)} have one listen path, ${later.path}`;
      return [
        { ...duplicate(message, first, later), proxy: first.id },
        { ...duplicate(message, later, first), proxy: later.id },
      ];
    });
  return [...ids, ...paths];
}

export function checkCallers({ keys, policies }: Pick<Globals, 'keys' | 'policies'>): Diagnostic[] {
  const known = new Set(policies.map(({ value }) => value.id));
  return [
    ...repeats(policies, ({ value }) => value.id).map(([later, first]) =>
      duplicate(`two policies have the id ${quote(later.value.id)}`, later, first),
    ),
    ...repeats(keys, ({ value }) => value.id).map(([later, first]) =>
      duplicate(`two keys have the id ${quote(later.value.id)}`, later, first),
    ),
    ...repeats(keys, ({ value }) => value.hash).map(([later, first]) =>
      duplicate(`the keys ${quote(first.value.id)} and ${quote(later.value.id)} have one hash`, later, first),
    ),
    // Tolerated, or deleting a policy's file would keep it in force. Such a key opens nothing.
    ...keys.flatMap(({ value, at }) =>
      value.policies
        .filter((id) => !known.has(id))
        .map((id) => {
          const message = `the key ${quote(value.id)} names the policy ${quote(id)}, which does not exist`;
          return { ...error('invalid-setting', message, at, didYouMean(id, known)), tolerated: true };
        }),
    ),
  ];
}

/** Keys and policies of pegboard.yaml that can have no effect. Those of Tyk often name APIs that are elsewhere. */
export function checkIdleCallers({ keys, policies }: Globals, proxies: readonly ProxyConfig[]): Diagnostic[] {
  const ids = new Set(proxies.map(({ id }) => id));
  const found = policies.flatMap(({ value, at }) =>
    [...value.proxies.keys()]
      .filter((id) => !ids.has(id))
      .map((id) => {
        const message = `the policy ${quote(value.id)} names the proxy ${quote(id)}, which does not exist`;
        return warning('invalid-setting', message, within(at, 'proxies', id), didYouMean(id, ids));
      }),
  );
  for (const { value, at } of keys.filter((key) => key.value.policies.length === 0))
    found.push(
      warning('invalid-setting', `the key ${quote(value.id)} has no policies, so it opens no proxy`, at),
    );
  if (keys[0] && !proxies.some(({ access }) => access.keys))
    found.push(
      warning(
        'invalid-setting',
        'there are keys, but no proxy asks for one',
        keys[0].at,
        'Add `auth: keys`.',
      ),
    );
  return found;
}
