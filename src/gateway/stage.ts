import { type Lock, NO_RECORDS } from '../catalog/lock.ts';
import type { Renewal } from '../catalog/records.ts';
import { checkSharedNames } from '../catalog/shared-names.ts';
import type { Config, ProxyConfig } from '../model/config.ts';
import { type Diagnostic, diagnosticsOf, isBlocking } from '../model/diagnostic.ts';
import type { Report } from '../model/gateway.ts';
import { quote } from '../model/quote.ts';
import { idleRules } from './idle-rules.ts';
import { BUILTIN, ProxySnapshot } from './snapshot.ts';
import type { SharedSource, SourcePool } from './source-pool.ts';

/** A configuration with its sources open. It holds them until it is released. */
export interface Stage {
  readonly config: Config;
  readonly sources: ReadonlyMap<ProxyConfig, ReadonlyMap<string, SharedSource>>;
  readonly diagnostics: readonly Diagnostic[];
}

export interface Assessment extends Report {
  readonly snapshots: ReadonlyMap<string, ProxySnapshot>;
  /** Whether an error that names no proxy stops everything. */
  readonly isBroken: boolean;
  /** The proxies with hard errors. */
  readonly blocked: ReadonlySet<string | undefined>;
  /** The snapshots that are fit to be served and recorded. */
  readonly ready: readonly ProxySnapshot[];
}

export async function openStage(
  config: Config,
  pool: SourcePool,
  builtin: SharedSource | undefined,
): Promise<Stage> {
  const diagnostics = [...config.diagnostics];
  async function openAll(proxy: ProxyConfig): Promise<[ProxyConfig, Map<string, SharedSource>]> {
    const wanted = proxy.sources.filter(({ upstream }) => !proxy.inactive || upstream.kind === 'rest');
    const outcomes = await Promise.allSettled(wanted.map((source) => pool.acquire(source)));
    const sources = new Map(builtin ? [[BUILTIN, builtin]] : []);
    outcomes.forEach((outcome, index) => {
      const { id, at } = wanted[index]!;
      if (outcome.status === 'fulfilled') sources.set(id, outcome.value);
      else
        diagnostics.push(
          ...diagnosticsOf(outcome.reason).map((found) => ({ at, ...found, proxy: proxy.id })),
        );
    });
    return [proxy, sources];
  }
  return {
    config,
    sources: new Map(await Promise.all(config.proxies.concat(config.siblings ?? []).map(openAll))),
    diagnostics,
  };
}

export const sourcesOf = (stage: Stage): SharedSource[] =>
  [...stage.sources.values()].flatMap((sources) => [...sources.values()]);

export const releaseStage = (stage: Stage): void => sourcesOf(stage).forEach((shared) => shared.release());

export const whenStarted = (sources: Iterable<SharedSource>): Promise<unknown> =>
  Promise.all([...sources].map(({ started }) => started));

const hasStarted = ({ sources }: ProxySnapshot): boolean =>
  !sources.values().some(({ isStarting }) => isStarting);

function outagesOf({ config, sources }: ProxySnapshot): Diagnostic[] {
  return config.sources.flatMap(({ id, at }): Diagnostic[] => {
    const shared = sources.get(id);
    if (!shared || shared.isStarting || shared.source.health.state === 'up') return [];
    const message = `the source ${quote(id)} is down: ${shared.source.health.reason ?? 'it has not answered yet'}`;
    return [{ severity: 'warning', code: 'source-down', message, at, proxy: config.id }];
  });
}

export interface Grounds {
  readonly lock: Lock;
  readonly lockFaults: readonly Diagnostic[];
  readonly isFrozen: boolean;
  /** Snapshots of an earlier assessment, which are used again where nothing has changed. */
  readonly earlier: ReadonlyMap<string, ProxySnapshot> | undefined;
  readonly served: (id: string) => ProxySnapshot | undefined;
}

/** What is being served keeps its names against what has changed, and a proxy that cannot load takes none. */
function inOrderOfClaim(
  snapshots: readonly ProxySnapshot[],
  blocked: Assessment['blocked'],
  served: Grounds['served'],
): ProxySnapshot[] {
  const faulty = snapshots.filter(({ config }) => blocked.has(config.id));
  const unchanged = snapshots.filter((snapshot) => served(snapshot.config.id) === snapshot);
  const lastGood = faulty.flatMap(({ config }) => served(config.id) ?? []);
  const sound = snapshots.filter(({ config }) => !blocked.has(config.id));
  return [...new Set([...unchanged, ...lastGood, ...sound, ...faulty])];
}

/** Works out every proxy's catalog, and which of them may be served. */
export function assess(stage: Stage, { lock, lockFaults, isFrozen, earlier, served }: Grounds): Assessment {
  const snapshotOf = (config: ProxyConfig): ProxySnapshot => {
    const sources = stage.sources.get(config)!;
    const ingredients = { config, sources, lock: lock.get(config.id) ?? NO_RECORDS, isFrozen };
    const known = earlier?.get(config.id);
    return known?.isMadeOf(ingredients) ? known : new ProxySnapshot(ingredients);
  };
  const snapshots = stage.config.proxies.map(snapshotOf);
  const siblings = stage.config.siblings?.map(snapshotOf) ?? [];
  const active = snapshots.filter(({ config }) => !config.inactive);
  const diagnostics = [
    ...stage.diagnostics,
    ...lockFaults,
    ...snapshots.flatMap((snapshot) => [
      ...outagesOf(snapshot),
      ...snapshot.diagnostics,
      ...idleRules(snapshot, stage.config.policies),
    ]),
  ];
  const blockedBy = () => new Set(diagnostics.filter(isBlocking).map(({ proxy }) => proxy));
  const conflicts = checkSharedNames([...siblings, ...inOrderOfClaim(active, blockedBy(), served)]);
  for (const conflict of conflicts)
    if (!siblings.some(({ config }) => config.id === conflict.proxy)) diagnostics.push(conflict);
  const blocked = blockedBy();
  const isBroken = blocked.has(undefined);
  const ready = isBroken
    ? []
    : active.filter((snapshot) => !blocked.has(snapshot.config.id) && hasStarted(snapshot));
  return {
    config: stage.config,
    snapshots: new Map(snapshots.map((snapshot) => [snapshot.config.id, snapshot])),
    diagnostics,
    isBroken,
    blocked,
    ready,
  };
}

/** The lock with the names of all that is ready. The same object if it has them already. */
export function withRecords(lock: Lock, { ready }: Assessment, renewal: Renewal): Lock {
  const parts = ready.map((snapshot) => [snapshot.config.id, snapshot.records(renewal)] as const);
  const changed = parts.filter(([id, part]) => part !== (lock.get(id) ?? NO_RECORDS));
  return changed.length > 0 ? new Map([...lock, ...changed]) : lock;
}
