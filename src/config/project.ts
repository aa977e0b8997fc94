import type { Access, Key, Policy } from '../model/access.ts';
import type { ProxyConfig, ServerConfig } from '../model/config.ts';
import { type Diagnostic, isBlocking, isError, type Place, within } from '../model/diagnostic.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import { type CatalogSettings, DEFAULT_SETTINGS } from '../model/selection.ts';
import { endpointOf } from './addresses.ts';
import type { ReadSource } from './document.ts';
import { error, forProxy, type Outcome, warning } from './outcome.ts';

export type Placed<T> = { value: T; at: Place };

/** What holds for the whole gateway. */
export interface Globals {
  settings: CatalogSettings;
  access: Access;
  server: ServerConfig;
  keys: readonly Placed<Key>[];
  policies: readonly Placed<Policy>[];
  adminSecret?: string;
  redis?: string;
}

export const DEFAULT_GLOBALS: Globals = {
  settings: DEFAULT_SETTINGS,
  access: {},
  server: { host: '127.0.0.1', port: 8080, allowedOrigins: [], allowedHosts: [] },
  keys: [],
  policies: [],
};

/** A proxy of pegboard.yaml, with its sources still by name. */
export interface Plan extends Outcome<{ settings: CatalogSettings; access: Access }> {
  id: string;
  at?: Place;
  sources: readonly string[];
}

/** A pegboard.yaml, or the library's options. */
export interface Project extends Outcome<Globals> {
  sources: readonly ReadSource[];
  /** Absent where `proxies` is left out. */
  plans?: readonly Plan[];
}

export interface Proxies {
  proxies: ProxyConfig[];
  diagnostics: Diagnostic[];
}

/** The faults of a source or an API that no proxy needs. They stop nothing that is served. */
export const idle = (diagnostics: readonly Diagnostic[], isServing: boolean): Diagnostic[] =>
  diagnostics.map((each) => (isServing && isError(each) ? { ...each, tolerated: true } : each));

/** Takes an id for a source, with a number if it is taken, as by a second file `openapi.json`. */
export function claimId(wanted: string, taken: Set<string>): string {
  let id = wanted;
  for (let count = 2; taken.has(id); count++) id = `${wanted}_${count}`;
  taken.add(id);
  return id;
}

function withOwnIds(sources: readonly ReadSource[], own: ReadonlySet<ReadSource>): ReadSource[] {
  const taken = new Set([...own].map(({ id }) => id));
  // The lock goes by id, so the order of the inputs must not decide who gets a number.
  const byInput = sources
    .filter((source) => !own.has(source))
    .sort(({ input: a = '' }, { input: b = '' }) => Number(a > b) - Number(a < b));
  const ids = new Map(byInput.map((source) => [source, claimId(source.id, taken)]));
  return sources.map((source) => {
    const id = ids.get(source) ?? source.id;
    return id === source.id ? source : { ...source, id, value: source.value && { ...source.value, id } };
  });
}

/**
 * Joins the proxies of pegboard.yaml to their sources. `given` holds every source in the order of the inputs: the
 * project's own, and those of the command line, which go to the proxy `default`.
 */
export function planProxies(
  given: readonly ReadSource[],
  project: Project | undefined,
  globals: Globals,
  wantsDefault: boolean,
): Proxies {
  const own = new Set(project?.sources);
  const sources = withOwnIds(given, own);
  const byId = new Map(sources.map((source) => [source.id, source]));
  const unplanned = sources.filter((source) => !project?.plans || !own.has(source)).map(({ id }) => id);
  const plans = [...(project?.plans ?? [])];
  if ((unplanned.length > 0 || wantsDefault) && !plans.some(({ id }) => id === 'default'))
    plans.push({ id: 'default', sources: [], value: globals, diagnostics: [] });

  const result: Proxies = { proxies: [], diagnostics: [] };
  const unused = new Set(sources);
  for (const { id, at, value, sources: listed, diagnostics } of plans) {
    const faults = [...diagnostics];
    const absent: string[] = [];
    const members = [...new Set([...listed, ...(id === 'default' ? unplanned : [])])].flatMap((name) => {
      const source = byId.get(name);
      if (!source) {
        const place = at && within(at, 'sources', listed.indexOf(name));
        faults.push(
          error('invalid-setting', `there is no source ${quote(name)}`, place, didYouMean(name, byId.keys())),
        );
        return [];
      }
      unused.delete(source);
      faults.push(...source.diagnostics);
      if (!source.value) absent.push(name);
      return source.value ?? [];
    });
    result.diagnostics.push(...forProxy(id, faults));
    if (!value || faults.some(isBlocking)) continue;
    const { settings, access } = value;
    result.proxies.push({ id, at, path: endpointOf(id), sources: members, absent, settings, access });
  }
  for (const { id, value, diagnostics } of unused) {
    result.diagnostics.push(...idle(diagnostics, result.proxies.length > 0));
    if (value)
      result.diagnostics.push(warning('unused-api', `no proxy uses the source ${quote(id)}`, value.at));
  }
  return result;
}
