import { isDeepStrictEqual } from 'node:util';
import { once } from '../io/lazy.ts';
import type { Subject } from '../model/call.ts';
import { groupBy } from '../model/group-by.ts';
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
  /** Where to ask for a URI, in order. One that no source lists, as a result's link may be, could be at any. */
  locate(uri: string): Address[];
}

const qualifier = (source: string): string => `pegboard://${encodeURIComponent(source)}/`;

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
  // Uncontested URIs are not recorded, so it is by its names that a source is known to have been here first.
  const known = once(
    () =>
      new Set(
        [...lock.tools.values(), ...lock.prompts.values()].map(
          ({ source }) => successors.get(source) ?? source,
        ),
      ),
  );
  function gather(list: 'resources' | 'templates', key: string): Resource[] {
    const found = [...offers].flatMap(([source, offer]) =>
      (offer?.[list] ?? []).map((definition) => ({ source, definition, uri: asText(definition[key]) ?? '' })),
    );
    for (const [uri, claims] of groupBy(found, ({ uri }) => uri)) {
      const sources = [...new Set(claims.map(({ source }) => source))];
      if (sources.length > 1 && !keepers.has(uri))
        keepers.set(uri, sources.find((source) => known().has(source)) ?? sources[0]!);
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
  const byUri = new Map([...templates, ...resources].map((resource) => [resource.subject.name, resource]));

  function locate(uri: string): Address[] {
    const listed = byUri.get(uri);
    if (listed) return [listed];
    const suppliers = [...offers.keys()].filter((source) => offers.get(source)?.resources);
    const named = [...offers.keys()].find((source) => uri.startsWith(qualifier(source)));
    if (named !== undefined) {
      // Only what is contested has a qualified form, or it would be a second name for any resource.
      const own = uri.slice(qualifier(named).length);
      const isContested = [...keepers].some(
        ([contested, keeper]) => keeper !== named && matchesTemplate(contested, own),
      );
      return isContested ? [addressOf(named, uri, own)] : [];
    }
    const owner =
      keepers.get(uri) ??
      templates.find(({ subject }) => matchesTemplate(subject.name, uri))?.source ??
      [...keepers].find(([contested]) => matchesTemplate(contested, uri))?.[1];
    return (owner === undefined ? suppliers : offers.has(owner) ? [owner] : []).map((source) =>
      addressOf(source, uri),
    );
  }
  return { resources, templates, keepers: isDeepStrictEqual(keepers, recorded) ? recorded : keepers, locate };
}
