import type { Subject } from '../model/call.ts';
import { groupBy } from '../model/group-by.ts';
import { asText, type JsonObject } from '../model/json.ts';
import type { Offer } from '../model/source.ts';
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

export const addressOf = (source: string, name: string, plainName = name): Address => ({
  source,
  subject: { kind: 'resources', name, plainName },
});

/** URIs stay as they are. Only a contested one is qualified with its source, for all but its keeper. */
export function buildResourceTable(
  offers: ReadonlyMap<string, Offer | undefined>,
  recorded: ReadonlyMap<string, string>,
): ResourceTable {
  const keepers = new Map(recorded);
  function gather(list: 'resources' | 'templates', key: string): Resource[] {
    const found = [...offers].flatMap(([source, offer]) =>
      (offer?.[list] ?? []).map((definition) => ({ source, definition, uri: asText(definition[key]) ?? '' })),
    );
    for (const [uri, [first, ...rest]] of groupBy(found, ({ uri }) => uri)) {
      if (!keepers.has(uri) && rest.some(({ source }) => source !== first!.source))
        keepers.set(uri, first!.source);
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
    return (owner === undefined ? suppliers : [owner]).map((source) => addressOf(source, uri));
  }
  return { resources, templates, keepers: keepers.size > recorded.size ? keepers : recorded, locate };
}
