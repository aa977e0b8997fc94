import type { Log } from '../../io/log.ts';
import type { SourceConfig } from '../../model/config.ts';
import type { ListKind } from '../../model/proxy.ts';
import type { Offer, SourceTool } from '../../model/source.ts';
import type { Tool } from '../../model/tool.ts';
import type { Connection } from './connection.ts';
import { reasonOf } from './failure.ts';
import { KINDS, type List, readList } from './lists.ts';
import { createBackoff, pause } from './retry.ts';
import { type CallTool, toSourceTool } from './tool.ts';
import { vet, type Vetted } from './vet.ts';

/** A burst of notices costs one reading. */
const REFRESH_GAP_MS = 100;
/** How long the tools wait for the other lists, which then follow by themselves. */
const STRAGGLER_MS = 3000;

/** What a server offers, as last read. It outlasts the connections that it was read on. */
export class Listing {
  offer: Offer | undefined;
  readonly #config: SourceConfig;
  readonly #callTool: CallTool;
  readonly #onChange: () => void;
  readonly #log: Log;
  readonly #lists = new Map<ListKind, Vetted & Omit<List, 'items'>>();
  readonly #stale = new Set<ListKind>();
  #tools: readonly SourceTool[] = [];
  /** Set while a connection has been read and nobody is reading it. */
  #idle: Connection | undefined;

  constructor(config: SourceConfig, callTool: CallTool, onChange: () => void, log: Log) {
    this.#config = config;
    this.#callTool = callTool;
    this.#onChange = onChange;
    this.#log = log;
  }

  /** Reads every list on a new connection, and keeps them fresh from then on. Rejects if the tools cannot be read. */
  async attach(connection: Connection): Promise<void> {
    this.#idle = undefined;
    this.#stale.clear();
    await this.#read(connection, KINDS);
    void this.#readStale(connection);
  }

  refresh(kinds: readonly ListKind[]): void {
    for (const kind of kinds) this.#stale.add(kind);
    if (this.#idle) void this.#readStale(this.#idle);
  }

  async #readStale(connection: Connection): Promise<void> {
    this.#idle = undefined;
    const backoff = createBackoff();
    while (this.#stale.size > 0 && !connection.failure) {
      const kinds = [...this.#stale];
      const before = this.offer;
      this.#stale.clear();
      try {
        await this.#read(connection, kinds);
        if (this.offer !== before) this.#onChange();
        await pause(REFRESH_GAP_MS);
      } catch (error) {
        if (connection.failure) return;
        this.#warn('tools', error);
        this.refresh(kinds);
        connection.events.onDoubt();
        await pause(backoff(0));
      }
    }
    if (!connection.failure) this.#idle = connection;
  }

  /** Replaces the offer in one step, if anything has changed. Any list but the tools may fail, and then stays as it was. */
  async #read(connection: Connection, kinds: readonly ListKind[]): Promise<void> {
    const found = new Map<ListKind, List | undefined>();
    const open = new Set(kinds);
    const readOne = (kind: ListKind): Promise<unknown> =>
      readList(connection, kind)
        .then((list) => found.set(kind, list))
        .finally(() => open.delete(kind));
    const others = Promise.all(
      kinds
        .filter((kind) => kind !== 'tools')
        .map((kind) => readOne(kind).catch((error) => connection.failure ?? this.#warn(kind, error))),
    );
    if (kinds.includes('tools')) await readOne('tools');
    await (kinds.includes('tools') ? Promise.race([others, pause(STRAGGLER_MS)]) : others);
    if (connection.failure) throw connection.failure;
    for (const kind of open) this.#stale.add(kind);

    const changed = [...found].filter(([kind, list]) => list?.digest !== this.#lists.get(kind)?.digest);
    const { instructions } = connection;
    if (this.offer && changed.length === 0 && instructions === this.offer.instructions) return;
    for (const [kind, list] of changed) this.#take(kind, list);
    this.offer = {
      tools: this.#tools,
      prompts: this.#lists.get('prompts')?.definitions,
      resources: this.#lists.get('resources')?.definitions,
      templates: this.#lists.get('resourceTemplates')?.definitions,
      instructions,
      isPrivate: this.#lists.values().some(({ isPrivate }) => isPrivate),
      diagnostics: KINDS.flatMap((kind) => this.#lists.get(kind)?.diagnostics ?? []),
    };
  }

  #take(kind: ListKind, list: List | undefined): void {
    const vetted = vet(kind, list?.items ?? [], this.#config);
    if (list) this.#lists.set(kind, { ...vetted, digest: list.digest, isPrivate: list.isPrivate });
    else this.#lists.delete(kind);
    if (kind !== 'tools') return;
    this.#tools = vetted.definitions.map((tool) =>
      toSourceTool(tool as Tool, this.#callTool, this.#config.at),
    );
  }

  #warn(kind: ListKind, error: unknown): void {
    const { id } = this.#config;
    this.#log.warn(`source "${id}" did not list its ${kind}: ${reasonOf(error)}`, { source: id });
  }
}
