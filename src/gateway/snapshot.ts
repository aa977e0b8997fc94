import { isDeepStrictEqual } from 'node:util';
import { buildCatalog, type Catalog } from '../catalog/catalog.ts';
import { duplicateName, type CatalogSource } from '../catalog/draft.ts';
import { expand } from '../catalog/entry.ts';
import type { ProxyLock } from '../catalog/lock.ts';
import type { Difference, Renewal } from '../catalog/records.ts';
import { buildResourceTable, type ResourceTable } from '../catalog/resources.ts';
import { prefixOf } from '../catalog/spelling.ts';
import { once } from '../io/lazy.ts';
import type { Subject } from '../model/call.ts';
import type { ProxyConfig, SourceConfig } from '../model/config.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { Entry, Snapshot } from '../model/gateway.ts';
import type { JsonObject } from '../model/json.ts';
import type { Selection } from '../model/selection.ts';
import type { Health, Offer, SourceTool } from '../model/source.ts';
import { SEARCH_TOOL_NAMES } from './search-tools.ts';
import type { SharedSource } from './source-pool.ts';
import { promptAsTool, standInsOf } from './stand-ins.ts';

/** No configuration can give a source this id by accident. */
export const BUILTIN = '(built-in)';

/** VS Code, for one, takes no more. */
const MANY_TOOLS = 128;

export interface ToolRoute {
  readonly entry: Entry;
  readonly shared: SharedSource;
  /** The tool, and the resource or prompt that it stands for. */
  readonly subjects: readonly Subject[];
}

export interface PromptRoute {
  readonly source: string;
  readonly subject: Subject;
  readonly definition: JsonObject;
}

export interface Ingredients {
  readonly config: ProxyConfig;
  /** By id, the built-in tools first. One that could not be opened is missing. */
  readonly sources: ReadonlyMap<string, SharedSource>;
  readonly lock: ProxyLock;
  readonly isFrozen: boolean;
}

const everything = (naming: Selection['naming']): Selection => ({ naming, primitives: [], include: [] });

/** One proxy's tables, worked out once and never changed. */
export class ProxySnapshot implements Snapshot {
  readonly config: ProxyConfig;
  readonly sources: ReadonlyMap<string, SharedSource>;
  readonly offers: ReadonlyMap<string, Offer | undefined>;
  readonly tools = new Map<string, ToolRoute>();
  readonly prompts = new Map<string, PromptRoute>();
  readonly resources: ResourceTable;
  readonly diagnostics: readonly Diagnostic[];
  readonly lock: ProxyLock;
  readonly #toolCatalog: Catalog;
  readonly #promptCatalog: Catalog;
  #recorded?: ProxyLock;

  constructor({ config, sources, lock, isFrozen }: Ingredients) {
    const { settings } = config;
    this.config = config;
    this.sources = sources;
    this.lock = lock;
    this.offers = new Map([...sources].map(([id, { source }]) => [id, source.offer]));

    const definitions = new Map<SourceTool, JsonObject>();
    const prompts = this.#sourcesOf(({ id }) => {
      const offer = this.offers.get(id);
      const tools =
        offer &&
        [...Map.groupBy(offer.prompts ?? [], ({ name }) => name).values()].map(([definition]) => {
          const tool = promptAsTool(sources.get(id)!.source, definition!, '');
          definitions.set(tool, definition!);
          return tool;
        });
      return { selection: everything('verbatim'), tools };
    });
    this.#promptCatalog = buildCatalog(prompts, { ...settings, reserved: [] }, lock.prompts, isFrozen);
    for (const { name, exposed, source, tool } of this.#promptCatalog.entries) {
      const subject: Subject = {
        kind: 'prompts',
        name,
        plainName: tool.original!,
        prefix: prefixOf(source, settings.separator),
      };
      if (exposed)
        this.prompts.set(name, { source, subject, definition: { ...definitions.get(tool), name } });
    }

    const reserved = settings.search ? [...settings.reserved, ...SEARCH_TOOL_NAMES] : settings.reserved;
    this.#toolCatalog = buildCatalog(this.#toolSources(), { ...settings, reserved }, lock.tools, isFrozen);
    const successors = new Map([...this.#promptCatalog.successors, ...this.#toolCatalog.successors]);
    this.resources = buildResourceTable(this.offers, lock, successors);
    this.#routeTools();
    this.diagnostics = this.#diagnose().map((diagnostic) => ({ ...diagnostic, proxy: config.id }));
  }

  /** The configured sources as the catalog sees them, and the disabled ones, whose names wait for them. */
  #sourcesOf(partOf: (source: SourceConfig) => Omit<CatalogSource, 'id' | 'at'>): CatalogSource[] {
    const { sources, absent = [] } = this.config;
    return [
      ...sources.map((source) => ({ id: source.id, at: source.at, ...partOf(source) })),
      ...absent.map((id) => ({ id, selection: everything('repairing'), tools: undefined })),
    ];
  }

  #toolSources(): CatalogSource[] {
    const tools = this.offers.get(BUILTIN)?.tools ?? [];
    const own = this.#sourcesOf(({ id, selection }) => {
      const offer = this.offers.get(id);
      const standIns = offer && standInsOf(this.sources.get(id)!.source, offer, this.config.settings);
      return { selection, tools: offer?.tools, standIns };
    });
    return [{ id: BUILTIN, selection: everything('strict'), tools, isBuiltin: true }, ...own];
  }

  #routeTools(): void {
    const keyOf = (source: string, kind: string, id: string) => JSON.stringify([source, kind, id]);
    const originals = once(() => {
      const others = [...this.resources.resources, ...this.resources.templates, ...this.prompts.values()];
      return new Map(
        others.map(({ source, subject }) => [keyOf(source, subject.kind, subject.plainName), subject]),
      );
    });
    const prefixes = new Map(
      [...this.sources.keys()].map((id) => [id, prefixOf(id, this.config.settings.separator)]),
    );
    for (const entry of this.entries) {
      if (!entry.exposed) continue;
      const { name, plainName, source, tool } = entry;
      const subjects: Subject[] = [{ kind: 'tools', name, plainName, prefix: prefixes.get(source) }];
      const original =
        tool.standsFor && originals().get(keyOf(source, tool.standsFor.kind, tool.standsFor.id));
      if (original) subjects.push(original);
      if (original || !tool.standsFor)
        this.tools.set(name, { entry, shared: this.sources.get(source)!, subjects });
    }
  }

  #diagnose(): Diagnostic[] {
    const { settings, at } = this.config;
    const message = `some clients take only ${MANY_TOOLS} tools, and this catalog has ${this.tools.size}.`;
    const shadowing = this.entries.filter(
      ({ source, name }) => settings.search && source === BUILTIN && SEARCH_TOOL_NAMES.includes(name),
    );
    const isLarge = this.tools.size > MANY_TOOLS && !settings.search;
    return [
      ...[...this.offers.values()].flatMap((offer) => offer?.diagnostics ?? []),
      ...this.#toolCatalog.diagnostics,
      ...shadowing.map(({ name }) => duplicateName(name, 'a tool of search mode', 'a built-in tool')),
      ...this.#promptCatalog.diagnostics.filter(({ severity }) => severity !== 'note'),
      ...(isLarge
        ? [
            {
              severity: 'note',
              code: 'large-catalog',
              message,
              hint: 'Use --search, or narrow with --tag or --read-only.',
              at,
            } as const,
          ]
        : []),
    ];
  }

  get entries(): readonly Entry[] {
    return this.#toolCatalog.entries;
  }

  get health(): ReadonlyMap<string, Health> {
    return new Map([...this.sources].map(([id, { source }]) => [id, source.health]));
  }

  expand(): JsonObject[] {
    return this.entries.filter(({ source, tool }) => source !== BUILTIN && !tool.standsFor).map(expand);
  }

  differences(): Difference[] {
    const prompts = this.#promptCatalog
      .differences()
      .map((difference) => ({ ...difference, name: `prompt ${difference.name}` }));
    return [...this.#toolCatalog.differences(), ...prompts];
  }

  /** The lock with this snapshot's names in it. The same object if they already are. */
  records(renewal: Renewal): ProxyLock {
    if (renewal === 'record' && this.#recorded) return this.#recorded;
    const keepers = [...this.resources.keepers].filter(
      ([, source]) => this.sources.has(source) || this.config.absent?.includes(source),
    );
    const resources = renewal === 'prune' ? new Map(keepers) : this.resources.keepers;
    const next = {
      tools: this.#toolCatalog.records(renewal),
      prompts: this.#promptCatalog.records(renewal),
      resources,
    };
    const isSame =
      next.tools === this.lock.tools &&
      next.prompts === this.lock.prompts &&
      resources === this.lock.resources;
    if (renewal === 'record') this.#recorded = isSame ? this.lock : next;
    return isSame ? this.lock : next;
  }

  /** Whether building anew would give the same. */
  isMadeOf({ config, sources, lock }: Ingredients): boolean {
    return (
      (lock === this.lock || lock === this.#recorded) &&
      sources.size === this.sources.size &&
      sources
        .entries()
        .every(
          ([id, shared]) => shared === this.sources.get(id) && shared.source.offer === this.offers.get(id),
        ) &&
      isDeepStrictEqual(config, this.config)
    );
  }
}
