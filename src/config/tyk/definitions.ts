import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { memoize } from '../../io/lazy.ts';
import type { Access, Key, Limit, Policy } from '../../model/access.ts';
import type { Definition, ProxyConfig, SourceConfig } from '../../model/config.ts';
import { type Diagnostic, type Place, within } from '../../model/diagnostic.ts';
import { asObject, type JsonObject } from '../../model/json.ts';
import { didYouMean } from '../../model/nearest.ts';
import { quote } from '../../model/quote.ts';
import { MCP_TIMEOUT, REST_DEFAULTS } from '../../model/upstream.ts';
import { endpointOf } from '../addresses.ts';
import type { ReadSource } from '../document.ts';
import type { InputFile } from '../files.ts';
import type { FileInput } from '../inputs.ts';
import { GATEWAY, MCP_SERVER, STORED_KEY } from '../kind.ts';
import { error, forProxy, type Outcome, warning } from '../outcome.ts';
import { type Globals, idle, type Placed, type Proxies } from '../project.ts';
import { closed, validate } from '../schema/validate.ts';
import { type Api, readApi } from './api.ts';
import { classify, apiIdOf, upstreamUrlOf } from './classify.ts';
import { readPolicy, readStoredKey } from './policy.ts';
import { readProxy, type TykProxy } from './proxy.ts';
import { headersOf } from './upstream.ts';

interface Stored extends Pick<Definition, 'kind' | 'id'> {
  file: InputFile;
  data: JsonObject;
  at: Place;
  /** Of an API or a proxy. */
  state: Outcome<{ active?: boolean; internal?: boolean } | null | undefined>;
}

const stateSchema = closed({ active: z.boolean().optional(), internal: z.boolean().optional() }).nullish();

const storedOf = memoize((file: InputFile): Stored => {
  const data = asObject(file.data().value);
  const at = { file: file.path, path: [GATEWAY] };
  const state = validate(
    stateSchema,
    asObject(asObject(data[GATEWAY]).info).state,
    within(at, 'info', 'state'),
  );
  return { ...classify(data, file.path)!, file, data, at, state };
});

/** A guard's deadline can only cut a call short, so the source has to wait for the longest of them. */
const timeoutFor = ({ guards = [] }: Access, usual: number): number =>
  guards.reduce((longest, { timeout = 0 }) => Math.max(longest, timeout), usual);

function remoteSource({ id, at }: Stored, proxy: TykProxy): SourceConfig {
  const url = new URL(proxy.url);
  if (url.pathname === '/') url.pathname = '/mcp';
  return {
    id,
    at,
    upstream: {
      kind: 'remote',
      url: url.href,
      auth: proxy.auth,
      headers: headersOf(proxy.transform),
      forwardHeaders: [],
      sessions: 'per-client',
      timeout: timeoutFor(proxy.access, MCP_TIMEOUT),
    },
    selection: { naming: 'verbatim', primitives: [], include: [] },
  };
}

const restSource = ({ id, at }: Stored, proxy: TykProxy, api: Api): SourceConfig => ({
  id,
  at,
  upstream: {
    ...api.upstream,
    auth: api.upstream.auth ?? proxy.auth,
    headers: headersOf(proxy.transform, api.transform),
    timeout: timeoutFor(proxy.access, REST_DEFAULTS.timeout),
  },
  selection: {
    naming: 'strict',
    primitives: proxy.primitives,
    primitivesAt: { file: at.file, path: [MCP_SERVER, 'primitives'] },
    include: [],
    marks: api.marks,
  },
});

/** A proxy without authentication of its own has that of pegboard.yaml. An API's rate is one ceiling for all its slices. */
function accessOf(own: Access, inherited: Access, apiId?: string, api?: Api): Access {
  const access = own.keys || own.jwt ? own : { ...inherited, ...own };
  if (!api?.rateLimit) return access;
  const limit: Limit = { kind: 'methods', name: 'tools/call', ...api.rateLimit, shared: `api:${apiId}` };
  return { ...access, grant: { rules: {}, ...own.grant, limits: [...(own.grant?.limits ?? []), limit] } };
}

type Apis = ReadonlyMap<string, readonly Stored[]>;

function apiOf([first, ...others]: readonly Stored[]): Outcome<Api> {
  const { id, file, state } = first!;
  const twins = others.map(({ at }) =>
    error('duplicate-id', `two APIs have the id ${quote(id)}`, at, `The other is in ${file.path}.`),
  );
  const { value, diagnostics } = readApi(file);
  const faults = [...twins, ...state.diagnostics, ...diagnostics];
  return faults.length > 0 ? { diagnostics: faults } : { value, diagnostics };
}

function pair(stored: Stored, apis: Apis, globals: Globals): Outcome<ProxyConfig> {
  const { id, at, data, state } = stored;
  const target = apiIdOf(data);
  const holders = target === undefined ? undefined : apis.get(target);
  const { value: proxy, diagnostics } = readProxy(stored.file);
  const { value: api, diagnostics: apiFaults = [] } = holders ? apiOf(holders) : {};
  const faults = [...state.diagnostics, ...diagnostics, ...apiFaults];
  const urlAt = within(at, 'upstream', 'url');
  if (target !== undefined && !holders) {
    const hint =
      didYouMean(target, apis.keys()) || "Give the API's definition too, or the folder that holds both.";
    faults.push(
      error('unknown-api', `upstream.url names the API ${quote(target)}, which is not loaded`, urlAt, hint),
    );
  }
  if (proxy?.auth?.tokenExchange && api?.upstream.auth)
    faults.push(
      error(
        'invalid-setting',
        "tokenExchange and the API's upstream.authentication both set the credential that goes upstream",
        urlAt,
      ),
    );
  if (!proxy || faults.length > 0) return { diagnostics: faults };

  const isApiOff = holders?.[0]?.state.value?.active === false;
  const isOff = state.value?.active === false || state.value?.internal === true;
  return {
    diagnostics:
      isApiOff && !isOff
        ? [
            warning(
              'unknown-api',
              `the proxy is not served, since its API ${quote(target!)} is inactive`,
              urlAt,
            ),
          ]
        : [],
    value: {
      id,
      at,
      path: proxy.path ?? endpointOf(id),
      api: target,
      ...((isOff || isApiOff) && { inactive: true }),
      sources: [api ? restSource(stored, proxy, api) : remoteSource(stored, proxy)],
      settings: globals.settings,
      access: accessOf(proxy.access, globals.access, target, api),
    },
  };
}

/** Without an address nobody can tell what a definition is, so its fault names no proxy. It may be half written. */
function addressFault({ data, at }: Stored): Diagnostic | undefined {
  const address = upstreamUrlOf(data);
  if (address && (!address.startsWith('tyk://') || apiIdOf(data) !== undefined)) return undefined;
  const message = address
    ? 'upstream.url starts with tyk:// but is neither tyk://API-ID/mcp nor tyk://API-ID__mcp-server'
    : `${GATEWAY}.upstream.url is missing`;
  const misspelt = (object: JsonObject, key: string) =>
    Object.keys(object).map((each) => (each === key ? '' : didYouMean(each, [key])));
  const settings = asObject(data[GATEWAY]);
  const hint = [...misspelt(settings, 'upstream'), ...misspelt(asObject(settings.upstream), 'url')].find(
    Boolean,
  );
  return error('invalid-setting', message, within(at, 'upstream', 'url'), hint);
}

function readCallers(stored: readonly Stored[], own: Globals['keys'], diagnostics: Diagnostic[]) {
  const keys: Placed<Key>[] = [...own];
  const policies: Placed<Policy>[] = [];
  const denying = new Set<string>();
  for (const { kind, id, file } of stored) {
    if (kind === 'key') {
      const { value, diagnostics: faults } = readStoredKey(file);
      diagnostics.push(...faults);
      if (value) keys.push({ value, at: { file: file.path, path: [STORED_KEY] } });
    } else if (kind === 'policy') {
      const { value, diagnostics: faults } = readPolicy(file);
      diagnostics.push(...faults);
      if (!value) continue;
      const { denies, ...policy } = value;
      if (denies) denying.add(id);
      policies.push({ value: { id, ...policy }, at: { file: file.path } });
    }
  }
  const narrowed = keys.map(({ value, at }) => {
    const denied = value.policies.filter((id) => denying.has(id));
    return { at, value: denied.length > 0 ? { ...value, policies: denied } : value };
  });
  return { keys: narrowed, policies };
}

export interface Definitions extends Proxies {
  /** Those of pegboard.yaml too. */
  keys: Placed<Key>[];
  policies: Placed<Policy>[];
  definitions: Definition[];
}

/** Reads Tyk's files and the stored keys, and pairs each proxy with its API. `others` may use an API as their document. */
export function readDefinitions(
  inputs: readonly FileInput[],
  globals: Globals,
  folder: string | undefined,
  others: readonly ReadSource[],
): Definitions {
  const stored = inputs.map(({ file }) => storedOf(file));
  const diagnostics: Diagnostic[] = [];
  const addressed = stored.filter((each) => {
    const fault = GATEWAY in each.data && addressFault(each);
    if (fault) diagnostics.push(fault);
    return !fault;
  });
  const apis = Map.groupBy(
    addressed.filter(({ kind }) => kind === 'api'),
    ({ id }) => id,
  );
  const slices = addressed.filter(({ kind }) => kind === 'proxy');
  const proxies = slices.flatMap((each) => {
    const { value, diagnostics: faults } = pair(each, apis, globals);
    diagnostics.push(...forProxy(each.id, faults));
    return value ?? [];
  });

  const targets = new Set(slices.map(({ data }) => apiIdOf(data)));
  const documents = new Set(
    others.map(({ value }) => value?.upstream.kind === 'rest' && value.upstream.document.data),
  );
  for (const [id, holders] of apis) {
    if (targets.has(id) || documents.has(holders[0]!.data)) continue;
    const hint = `An API is not served itself. Add a proxy whose upstream.url is tyk://${id}/mcp.`;
    diagnostics.push(...idle(apiOf(holders).diagnostics, proxies.length > 0));
    diagnostics.push(warning('unused-api', `no proxy uses the API ${quote(id)}`, holders[0]!.at, hint));
  }

  const definitions = stored.map(({ kind, id, data, file }): Definition => {
    const isStored = file.confined || dirname(file.path) === folder;
    return { kind, id, data, ...(isStored && { name: basename(file.path) }) };
  });
  return { proxies, definitions, ...readCallers(stored, globals.keys, diagnostics), diagnostics };
}
