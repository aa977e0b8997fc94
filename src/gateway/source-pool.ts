import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../io/log.ts';
import type { SourceConfig } from '../model/config.ts';
import type { Source } from '../model/source.ts';
import type { Upstream } from '../model/upstream.ts';

/** How long a catalog waits for a source before it is served without it. */
const START_MS = 10_000;

/** An open source. It closes once no configuration, snapshot or call holds it. */
export class SharedSource {
  readonly source: Source;
  /** Resolves when it has listed, has failed, or has had its time. */
  readonly started: Promise<void>;
  isStarting: boolean;
  #holders = 0;
  readonly #onUnused: () => void;

  constructor(source: Source, onUnused: () => void) {
    this.source = source;
    this.#onUnused = onUnused;
    this.isStarting = source.health.state === 'starting';
    this.started = new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.isStarting = false;
        resolve();
      };
      const timer = setTimeout(finish, START_MS).unref();
      void source.started.then(finish);
    });
  }

  hold(): void {
    this.#holders++;
  }

  release(): void {
    if (--this.#holders === 0) this.#onUnused();
  }
}

async function open(config: SourceConfig, log: Log): Promise<Source> {
  const { upstream } = config;
  if (upstream.kind === 'rest')
    return (await import('../sources/rest/source.ts')).openRestSource(config, upstream);
  return (await import('../sources/mcp/source.ts')).openMcpSource(config, upstream, log);
}

/** A document is the same object while its file is unchanged, so two different ones are never compared. */
const isSame = (a: Upstream, b: Upstream): boolean =>
  (a.kind !== 'rest' || b.kind !== 'rest' || a.document.data === b.document.data) && isDeepStrictEqual(a, b);

/** Opens each distinct source once, so that unchanged upstreams keep their connections and processes through reloads. */
export class SourcePool {
  readonly #reusable = new Map<string, Map<Upstream, Promise<SharedSource>>>();
  readonly #open = new Map<SharedSource, () => void>();
  readonly #closing = new Set<Promise<void>>();
  readonly #log: Log;
  readonly #onChange: () => void;

  constructor(log: Log, onChange: () => void) {
    this.#log = log;
    this.#onChange = onChange;
  }

  /** The caller holds what it gets, and must release it. Rejects with a LoadError. */
  async acquire(config: SourceConfig): Promise<SharedSource> {
    const known = [...(this.#reusable.get(config.id) ?? [])].find(([upstream]) =>
      isSame(upstream, config.upstream),
    );
    const shared = await (known?.[1] ?? this.#add(config));
    if (!this.#open.has(shared)) return this.acquire(config);
    shared.hold();
    return shared;
  }

  #add(config: SourceConfig): Promise<SharedSource> {
    const { id, upstream } = config;
    const alike = this.#reusable.getOrInsert(id, new Map());
    const forget = () => alike.delete(upstream) && alike.size === 0 && this.#reusable.delete(id);
    const opening = open(config, this.#log).then((source) => {
      const shared: SharedSource = new SharedSource(source, () => this.#close(shared));
      this.#open.set(shared, () => alike.get(upstream) === opening && forget());
      source.watch?.(this.#onChange);
      return shared;
    });
    opening.catch(forget);
    alike.set(upstream, opening);
    return opening;
  }

  #close(shared: SharedSource): void {
    this.#open.get(shared)?.();
    if (!this.#open.delete(shared)) return;
    const closing = shared.source.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  /** Has the sources that read a changed file or URL by themselves opened anew. */
  expire(hasChanged: (location: string) => boolean): void {
    for (const [{ source }, forget] of this.#open) if (source.dependsOn?.some(hasChanged)) forget();
  }

  async close(): Promise<void> {
    for (const shared of this.#open.keys()) this.#close(shared);
    await Promise.all(this.#closing);
  }
}
