import { isAbsolute } from 'node:path';
import { createDoors } from '../access/doors.ts';
import { type Lock, namesLost } from '../catalog/lock.ts';
import type { Log } from '../io/log.ts';
import type { Changes, Config } from '../model/config.ts';
import { LoadError, messageOf } from '../model/diagnostic.ts';
import type { Gateway } from '../model/gateway.ts';
import type { CallRecord } from '../model/proxy.ts';
import type { Source } from '../model/source.ts';
import type { Store } from '../model/store.ts';
import { openStore } from '../store/open-store.ts';
import { createTurns } from '../store/turns.ts';
import { LockKeeper } from './lock-keeper.ts';
import { logNews } from './news.ts';
import { objections } from './objections.ts';
import { type ProxyParts, ServedProxy } from './served-proxy.ts';
import type { ProxySnapshot } from './snapshot.ts';
import { SharedSource, SourcePool } from './source-pool.ts';
import {
  assess,
  type Assessment,
  openStage,
  releaseStage,
  sourcesOf,
  type Stage,
  whenStarted,
  withRecords,
} from './stage.ts';
import { FileWatcher } from './watch-files.ts';

export interface GatewaySetup {
  readonly load: (changes?: Changes) => Promise<Config>;
  readonly log: Log;
  readonly builtin?: Source;
  /** `record` writes each new name to the lock before it is listed. `frozen` withholds what the lock lacks. */
  readonly lock: 'read' | 'record' | 'frozen';
  /** Whether to reload when files change. */
  readonly watch: boolean;
  /** Whether to wait for a Redis that is away at the start, which is otherwise an error. */
  readonly waitsForStore?: boolean;
}

/** The running set of proxies. Loads, saves and news from sources take turns; calls never wait for them. */
export class RunningGateway implements Gateway {
  readonly proxies = new Map<string, ServedProxy>();
  readonly store: Store;
  report!: Assessment;
  /** The configuration in force, which a file that cannot be read leaves as it was. */
  config: Config;
  #stage: Stage | undefined;
  #byPath = new Map<string, ServedProxy>();
  #phase: 'starting' | 'running' | 'closed' = 'starting';
  #nextSettling: Promise<void> | undefined;
  readonly #setup: GatewaySetup;
  readonly #pool: SourcePool;
  readonly #keeper: LockKeeper;
  readonly #parts: ProxyParts;
  readonly #builtin: SharedSource | undefined;
  readonly #watcher: FileWatcher | undefined;
  readonly #listeners = new Set<(record: CallRecord) => void>();
  readonly #inTurn = createTurns();

  /** Resolves once the files are read, with any errors in `report`. MCP servers may still be starting. */
  static async open(setup: GatewaySetup): Promise<RunningGateway> {
    const config = await setup.load();
    const gateway = new RunningGateway(
      setup,
      await openStore(config, setup.log, setup.waitsForStore),
      config,
    );
    await gateway.#inTurn(() => gateway.#load(config.redis === undefined ? config : undefined));
    return gateway;
  }

  private constructor(setup: GatewaySetup, store: Store, config: Config) {
    this.#setup = setup;
    this.store = store;
    this.config = config;
    this.#pool = new SourcePool(setup.log, () => void this.#settleSoon());
    this.#keeper = new LockKeeper(store, config.lockPath ?? 'the lock');
    this.#parts = {
      doorOf: createDoors(store.counters),
      report: (record) => this.#listeners.forEach((listener) => listener(record)),
    };
    this.#builtin = setup.builtin && new SharedSource(setup.builtin, () => {});
    this.#watcher = setup.watch
      ? new FileWatcher((files) => void this.#quietly(this.reload((file) => files.has(file))))
      : undefined;
    store.watch(
      (what) => void (what === 'lock' ? this.#settleSoon() : this.#quietly(this.reload(() => false))),
    );
  }

  /** Waits until every source has listed, has failed or has had its time. */
  async started(): Promise<Assessment> {
    const starting = sourcesOf(this.#stage!).filter(({ isStarting }) => isStarting);
    await whenStarted(starting);
    await (starting.length > 0 ? this.#settleSoon() : this.#nextSettling);
    if (this.#phase === 'starting') this.#phase = 'running';
    return this.report;
  }

  proxyAt(path: string): ServedProxy | undefined {
    return this.#byPath.get(path);
  }

  snapshotOf(id: string): ProxySnapshot | undefined {
    return this.proxies.get(id)?.snapshot;
  }

  isReady(): boolean {
    // Nodes share their upstreams, so one dead server must not take them all out of a load balancer.
    const proxies = [...this.proxies.values()];
    return (
      this.#phase === 'running' && (proxies.length === 0 || proxies.some(({ hasSourceUp }) => hasSourceUp))
    );
  }

  onCall(listener: (record: CallRecord) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async reload(hasChanged = (_location: string) => true): Promise<Assessment> {
    // The start is judged by the files as they were, so that a slip saved meanwhile does not end it.
    if (this.#phase === 'starting') await this.started();
    await this.#inTurn(() => {
      this.#pool.expire(hasChanged);
      return this.#load();
    });
    return this.started();
  }

  preview(changes: Changes): Promise<Assessment> {
    return this.#trial(changes, (outcome) => Promise.resolve(outcome));
  }

  save(decide: (config: Config) => { name: string; text: string | undefined }): Promise<Assessment> {
    const work = async () => {
      await this.#load();
      const { name, text } = decide(this.report.config);
      return this.#trial(new Map([[name, text]]), async (outcome) => {
        const errors = objections(this.report, outcome, [name]);
        if (errors.length > 0) throw new LoadError(errors);
        await this.store.write(name, text);
        await this.#load();
        return this.report;
      });
    };
    return this.#inTurn(() => this.store.exclusively(work));
  }

  /** Takes today's names and definitions as approved. `prune` releases retired names, and proxies that `isGone`. Gives those names. */
  async renewLock(renewal: 'renew' | 'prune', isGone: (proxy: string) => boolean): Promise<string[]> {
    const before = this.#keeper.lock;
    const renew = (lock: Lock) =>
      withRecords(
        new Map([...lock].filter(([id]) => !isGone(id))),
        this.#assess(this.#stage!, lock),
        renewal,
      );
    await this.#inTurn(() => this.#keeper.update(renew));
    const [fault] = this.#keeper.faults;
    if (fault) throw new LoadError([{ ...fault, severity: 'error', hint: undefined }]);
    return namesLost(before, this.#keeper.lock);
  }

  async close(): Promise<void> {
    this.#phase = 'closed';
    this.#watcher?.close();
    // Sources go first too, since a turn may be waiting for one to start.
    await Promise.all([this.#pool.close(), this.#inTurn(() => Promise.resolve())]);
    for (const proxy of this.proxies.values()) proxy.serve(undefined);
    await Promise.all([this.#pool.close(), this.store.close()]);
  }

  async #read(changes: Changes = new Map()): Promise<Config> {
    return this.#setup.load(new Map([...(await this.store.read()), ...changes]));
  }

  async #trial<T>(changes: Changes, use: (outcome: Assessment) => Promise<T>): Promise<T> {
    const stage = await openStage(await this.#read(changes), this.#pool, this.#builtin);
    try {
      await whenStarted(sourcesOf(stage));
      return await use(this.#assess(stage, this.#keeper.lock));
    } finally {
      releaseStage(stage);
    }
  }

  /** Starts the new, swaps, and only then lets go of the old. */
  async #load(config?: Config): Promise<void> {
    if (this.#phase === 'closed') return;
    const previous = this.#stage;
    const stage = (this.#stage = await openStage(config ?? (await this.#read()), this.#pool, this.#builtin));
    await this.#settle(stage);
    if (previous) releaseStage(previous);
    for (const { isStarting, started } of sourcesOf(stage))
      if (isStarting) void started.then(() => this.#settleSoon());
    this.#watch(stage);
  }

  #watch(stage: Stage): void {
    if (this.#phase === 'closed') return;
    const { files, folder, lockPath } = stage.config;
    const referenced = sourcesOf(stage).flatMap(({ source }) => source.dependsOn ?? []);
    const faulty = stage.diagnostics.flatMap(({ at }) => at?.file ?? []);
    const lock = this.#setup.lock === 'frozen' && lockPath !== undefined ? [lockPath] : [];
    this.#watcher?.watch(
      [...new Set([...files, ...referenced, ...faulty, ...lock])].filter((file) => isAbsolute(file)),
      folder,
    );
  }

  #assess(stage: Stage, lock: Lock, earlier: Assessment | undefined = this.report): Assessment {
    return assess(stage, {
      lock,
      lockFaults: this.#keeper.faults,
      isFrozen: this.#setup.lock === 'frozen',
      earlier: earlier?.snapshots,
      served: (id) => this.snapshotOf(id),
    });
  }

  /** A burst of news from sources is dealt with in one turn. */
  #settleSoon(): Promise<void> {
    const settle = async () => {
      this.#nextSettling = undefined;
      if (this.#stage && this.#phase !== 'closed') await this.#settle(this.#stage);
    };
    return (this.#nextSettling ??= this.#quietly(this.#inTurn(settle)));
  }

  async #settle(stage: Stage): Promise<void> {
    const keeper = this.#keeper;
    await keeper.read();
    let outcome = this.#assess(stage, keeper.lock);
    if (
      this.#setup.lock === 'record' &&
      !outcome.isBroken &&
      (keeper.isAhead || withRecords(keeper.lock, outcome, 'record') !== keeper.lock)
    ) {
      await keeper.update((lock) =>
        withRecords(lock, (outcome = this.#assess(stage, lock, outcome)), 'record'),
      );
      outcome = { ...outcome, diagnostics: [...keeper.faults, ...outcome.diagnostics] };
    }
    if (this.#phase === 'running') void this.#quietly(logNews(this.report, outcome, this.#setup.log));
    this.report = outcome;
    if (!outcome.isBroken) this.#install(outcome);
  }

  #install({ config, snapshots, blocked, ready }: Assessment): void {
    this.config = config;
    for (const [id, proxy] of this.proxies) {
      if (blocked.has(id)) proxy.keep(config, snapshots.get(id)?.config);
      else if (!snapshots.has(id) || snapshots.get(id)!.config.inactive) {
        this.proxies.delete(id);
        proxy.serve(undefined);
      }
    }
    for (const [id, { config: own }] of snapshots) {
      if (blocked.has(id) || own.inactive) continue;
      if (this.proxies.has(id)) this.proxies.get(id)!.guard(config, own);
      else this.proxies.set(id, new ServedProxy(own, config, this.#parts, () => this.#whenServed(id)));
    }
    for (const snapshot of ready) this.#swap(snapshot);
    this.#byPath = new Map([...this.proxies.values()].map((proxy) => [proxy.path, proxy]));
  }

  /** Waits out a new proxy's sources, also those that a reload has put in their place meanwhile. */
  async #whenServed(id: string): Promise<void> {
    const starting = () =>
      [...(this.report.snapshots.get(id)?.sources.values() ?? [])].filter(({ isStarting }) => isStarting);
    do {
      await whenStarted(starting());
      await this.#settleSoon();
    } while (starting().length > 0);
  }

  #swap(snapshot: ProxySnapshot): void {
    const { id } = snapshot.config;
    const previous = this.snapshotOf(id);
    this.proxies.get(id)!.serve(snapshot);
    if (!previous || previous === snapshot) return;
    for (const [source, offer] of snapshot.offers) {
      if (offer && previous.offers.has(source) && !previous.offers.get(source))
        this.#setup.log.info('a source answered late, and joins as a newcomer', { proxy: id, source });
    }
    this.#setup.log.info('catalog updated', { proxy: id, tools: snapshot.tools.size });
  }

  /** For work that nobody waits on. */
  async #quietly(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown) => this.#setup.log.error(`reloading failed: ${messageOf(error)}`));
  }
}
