import { basename } from 'node:path';
import { estimateTokens } from '../catalog/tokens.ts';
import { locate } from '../config/places/locate.ts';
import { SEARCH_TOOLS } from '../gateway/search-tools.ts';
import { memoize } from '../io/lazy.ts';
import { VERSION } from '../io/version.ts';
import { isBlocking, isError } from '../model/diagnostic.ts';
import type { Entry, Gateway, Report, Snapshot } from '../model/gateway.ts';
import type { Proxy } from '../model/proxy.ts';
import { definitionsOf, lookUp } from './definitions.ts';
import type { ProxyStatus, Status } from './shapes.ts';
import { foremost, MAX_DIAGNOSTICS } from './views.ts';

/** The tokens of a longer list are estimated from this many of its tools, evenly spread. */
const SAMPLE = 200;

/** What a caller without a policy of its own can use: the proxy's own rules may hide more than the catalog does. */
export const usableOf = ({ entries }: Snapshot, { door }: Proxy): Entry[] =>
  entries.filter(
    ({ exposed, name, plainName }) => exposed && door.owner.rights.allows({ kind: 'tools', name, plainName }),
  );

const sizeOf = memoize((snapshot: Snapshot) =>
  memoize((proxy: Proxy) => {
    const entries = usableOf(snapshot, proxy);
    const count = Math.min(entries.length, SAMPLE);
    const at = (index: number) => entries[Math.floor((index * entries.length) / count)]!.definition;
    const { search } = snapshot.config.settings;
    const sample = search ? SEARCH_TOOLS : Array.from({ length: count }, (_, index) => at(index));
    const tokens = sample.reduce((sum, tool) => sum + estimateTokens(tool), 0);
    return {
      tools: entries.length,
      tokens: search || count === 0 ? tokens : Math.round((tokens * entries.length) / count),
    };
  }),
);

function describeProxy(gateway: Gateway, id: string): ProxyStatus {
  const { config, snapshots, diagnostics } = gateway.report;
  const [proxy, served] = [gateway.proxies.get(id), gateway.snapshotOf(id)];
  const snapshot = served ?? snapshots.get(id);
  const { path = '', inactive, access, settings, sources = [] } = snapshot?.config ?? {};
  const isBlocked = diagnostics.some((each) => isBlocking(each) && (each.proxy ?? id) === id);
  return {
    id,
    path,
    state: proxy ? (isBlocked ? 'stale' : 'serving') : inactive ? 'inactive' : 'failed',
    editable: lookUp(config, 'proxy', id)?.name !== undefined,
    auth: access?.keys ? 'keys' : access?.jwt ? 'jwt' : 'none',
    search: settings?.search ?? false,
    ...(proxy && served ? sizeOf(served)(proxy) : { tools: 0, tokens: 0 }),
    sources: sources.map((source) => ({
      id: source.id,
      kind: source.upstream.kind,
      state: 'down',
      ...snapshot?.health.get(source.id),
    })),
  };
}

// Finding a line means parsing its file again, which only an error is worth.
const diagnosticsOf = memoize((report: Report) => {
  const shown = foremost(report.diagnostics).slice(0, MAX_DIAGNOSTICS);
  return [...locate(shown.filter(isError)), ...shown.filter((each) => !isError(each))];
});

export function statusOf(gateway: Gateway): Status {
  const { report } = gateway;
  const { config } = report;
  const known = [...config.proxies, ...definitionsOf(config, 'proxy'), ...gateway.proxies.values()];
  const unused = new Set(
    report.diagnostics.flatMap(({ code, at }) => (code === 'unused-api' && at ? basename(at.file) : [])),
  );
  return {
    version: VERSION,
    ready: gateway.isReady(),
    publicUrl: config.server.publicUrl,
    writable: (config.folder ?? config.redis) !== undefined,
    proxies: [...new Set(known.map(({ id }) => id))].map((id) => describeProxy(gateway, id)),
    unusedApis: definitionsOf(config, 'api')
      .filter(({ name }) => name && unused.has(name))
      .map(({ id }) => id),
    diagnostics: diagnosticsOf(report),
  };
}
