import { isDeepStrictEqual } from 'node:util';
import { once } from '../io/lazy.ts';
import type { Subject } from '../model/call.ts';
import { asText, type JsonObject } from '../model/json.ts';
import type { Offer } from '../model/source.ts';
import type { ProxyLock } from './lock.ts';
import { matchesTemplate } from './uri-template.ts';

/** A resource or template. Its subject has the URI that clients use, and as `plainName` the upstream's own. */
export interface Resource {
  readonly source: string;
  readonly subject: Subject;
  readonly definition: JsonObject;
}

export type Address = Pick<Resource, 'source' | 'subject'>;

export interface ResourceTable {
  readonly resources: readonly Resource[];
  readonly templates: readonly Resource[];
  /** Who keeps each contested URI. The same map as was given, if that is still complete. */
  readonly keepers: ReadonlyMap<string, string>;
  readonly hasContests: boolean;
  /** The URI under which clients reach one of a source's own. */
  nameOf(source: string, uri: string): string;
  /** Where to ask for a URI, in order. One that no source lists, as a result's link may be, could be at any. */
  locate(uri: string): Address[];
}

const SCHEME = 'pegboard://';
const qualifier = (source: string): string => `${SCHEME}${encodeURIComponent(source)}/`;

const addressOf = (source: string, name: string, plainName = name): Address => ({
  source,
  subject: { kind: 'resources', name, plainName },
});

/** URIs stay as they are. Only a contested one is qualified with its source, for all but its keeper. */
export function buildResourceTable(
  offers: ReadonlyMap<string, Offer | undefined>,
  lock: ProxyLock,
  successors: ReadonlyMap<string, string>,
): ResourceTable {
  const recorded = lock.resources;
  const keepers = new Map([...recorded].map(([uri, source]) => [uri, successors.get(source) ?? source]));
  // Uncontested URIs are not recorded, so it is by its other records that a source is known to have been here first.
  const known = once(() => {
    const ids = [...lock.tools.values(), ...lock.prompts.values()].map(({ source }) => source);
    return new Set([...ids, ...recorded.values()].map((id) => successors.get(id) ?? id));
  });
  function gather(list: 'resources' | 'templates', key: string): Resource[] {
    const found = [...offers].flatMap(([source, offer]) =>
      (offer?.[list] ?? []).map((definition) => ({ source, definition, uri: asText(definition[key]) ?? '' })),
    );
    // Templates that differ only in the names of their variables stand for the same URIs.
    for (const claims of Map.groupBy(found, ({ uri }) =>
      uri.replaceAll(/(?<=\{[+#./]?)[\w%]+(?=\})/g, ''),
    ).values()) {
      const sources = [...new Set(claims.map(({ source }) => source))];
      if (sources.length === 1) continue;
      const keeper =
        claims.map(({ uri }) => keepers.get(uri)).find(Boolean) ??
        sources.find((source) => known().has(source)) ??
        sources[0]!;
      for (const { uri } of claims) keepers.getOrInsert(uri, keeper);
    }
    return found.map(({ source, definition, uri }) => {
      const name = (keepers.get(uri) ?? source) === source ? uri : qualifier(source) + uri;
      return {
        ...addressOf(source, name, uri),
        definition: name === uri ? definition : { ...definition, [key]: name },
      };
    });
  }
  const resources = gather('resources', 'uri');
  const templates = gather('templates', 'uriTemplate');
  const contested = [...keepers].filter(([uri]) => !uri.startsWith(SCHEME));
  // A source that has resources alone would leave no other record.
  for (const [id, offer] of offers)
    if (offer?.resources && offer.tools.length + (offer.prompts?.length ?? 0) === 0)
      keepers.set(qualifier(id), id);
  const isKeptFrom = (source: string, uri: string): boolean =>
    contested.some(([pattern, keeper]) => keeper !== source && matchesTemplate(pattern, uri));
  const byUri = new Map([...templates, ...resources].map((resource) => [resource.subject.name, resource]));

  function locate(uri: string): Address[] {
    const listed = byUri.get(uri);
    if (listed) return [listed];
    const suppliers = [...offers.keys()].filter((source) => offers.get(source)?.resources);
    const named = offers.keys().find((source) => uri.startsWith(qualifier(source)));
    if (named !== undefined) {
      // Only what is contested has a qualified form, or it would be a second name for any resource.
      const own = uri.slice(qualifier(named).length);
      return isKeptFrom(named, own) ? [addressOf(named, uri, own)] : [];
    }
    const owner =
      keepers.get(uri) ??
      templates.find(({ subject }) => matchesTemplate(subject.name, uri))?.source ??
      contested.find(([pattern]) => matchesTemplate(pattern, uri))?.[1];
    return (owner === undefined ? suppliers : offers.has(owner) ? [owner] : []).map((source) =>
      addressOf(source, uri),
    );
  }
  return {
    resources,
    templates,
    keepers: isDeepStrictEqual(keepers, recorded) ? recorded : keepers,
    hasContests: contested.length > 0,
    nameOf: (source, uri) =>
      offers.get(source)?.resources && isKeptFrom(source, uri) ? qualifier(source) + uri : uri,
    locate,
  };
}
