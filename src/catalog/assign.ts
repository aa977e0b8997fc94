import type { Diagnostic } from '../model/diagnostic.ts';
import { quote } from '../model/quote.ts';
import type { CatalogSettings } from '../model/selection.ts';
import { about, type Draft, duplicateName, type CatalogSource } from './draft.ts';
import type { NameRecord, Records } from './lock.ts';
import { firstFree, hashOf, labelOf, prefixed, stemsFrom } from './spelling.ts';

export interface Naming {
  readonly settings: CatalogSettings;
  /** The sources that are down or disabled. Their names wait for them. */
  readonly unheard: readonly CatalogSource[];
  readonly records: Records;
  readonly owners: ReadonlyMap<string, Draft>;
}

const fullLabel = ({ tool, source }: Draft): string =>
  source.isBuiltin ? 'a built-in tool' : `${labelOf(tool)} of ${quote(source.id)}`;

const isStrictId = ({ source, tool }: Draft): boolean =>
  source.selection.naming === 'strict' && tool.original !== undefined;

/** Whether the rules could give a tool this name, given the right rivals. */
function couldHave(
  draft: Draft,
  name: string,
  record: NameRecord,
  { prefix, separator }: CatalogSettings,
): boolean {
  const { stem, local, limit, source } = draft;
  if (prefix !== 'always' && (isStrictId(draft) ? name === local : stemsFrom(name, stem, limit))) return true;
  return [source.id, record.formerSource ?? record.source].some((id) =>
    [stem, local].some((own) => stemsFrom(name, prefixed(id, separator, own), limit)),
  );
}

/** The names given so far. */
class Table {
  readonly names = new Map<Draft, string>();
  readonly holders = new Map<string, Draft | 'reserved'>();
  readonly #records: Records;
  readonly #promised: ReadonlySet<string | undefined>;

  constructor({ settings, records, unheard }: Naming) {
    for (const name of settings.reserved) this.holders.set(name, 'reserved');
    this.#records = records;
    this.#promised = new Set(
      unheard.flatMap(({ selection }) => selection.primitives.map(({ name }) => name)),
    );
  }

  /** Whether a newcomer must do without this name. */
  has(name: string): boolean {
    return this.holders.has(name) || this.#records.has(name) || this.#promised.has(name);
  }

  give(draft: Draft, name: string): void {
    this.names.set(draft, name);
    this.holders.set(name, draft);
  }

  firstFree({ source, tool, limit }: Draft, stem: string): string {
    return firstFree(stem, () => hashOf(source.id, tool), limit, this);
  }

  unnamed(drafts: readonly Draft[]): Draft[] {
    return drafts.filter((draft) => !this.names.has(draft));
  }
}

function placePinned(
  drafts: readonly Draft[],
  table: Table,
  { settings }: Naming,
  diagnostics: Diagnostic[],
): void {
  for (const draft of drafts) {
    const { pinned, source } = draft;
    if (pinned === undefined) continue;
    const holder = table.holders.get(pinned);
    // A host may both reserve a name and supply the tool. Collisions within a source are already reported.
    if (holder && (holder === 'reserved' ? !source.isBuiltin : holder.source !== source)) {
      const found = duplicateName(
        pinned,
        holder === 'reserved' ? 'a reserved name' : fullLabel(holder),
        fullLabel(draft),
      );
      const name = table.firstFree(draft, prefixed(source.id, settings.separator, pinned));
      diagnostics.push(about(draft, found, true, { name }));
    }
    table.give(draft, pinned);
  }
}

function placeRecorded(drafts: readonly Draft[], table: Table, { settings, records, owners }: Naming): void {
  const owned = Map.groupBy(owners.keys(), (name) => owners.get(name));
  function keptName(draft: Draft): string | undefined {
    const isUsable = (name: string) =>
      !table.holders.has(name) && couldHave(draft, name, records.get(name)!, settings);
    const usable = owned.get(draft)?.filter(isUsable);
    return usable?.find((name) => !records.get(name)!.retired) ?? usable?.[0];
  }
  // In a strict source an operationId is the owner's word too, and takes its name from any other operation.
  for (const draft of settings.prefix === 'always' ? [] : drafts.filter(isStrictId)) {
    const isClaimed = records.get(draft.local)?.source === draft.source.id && !table.holders.has(draft.local);
    if (isClaimed && keptName(draft) === undefined) table.give(draft, draft.local);
  }
  for (const draft of table.unnamed(drafts)) {
    const name = keptName(draft);
    if (name !== undefined) table.give(draft, name);
  }
}

/** One source's newcomers. Those whose own name is free go first, so that no prefix or hash takes it from them. */
function placeNew(drafts: readonly Draft[], table: Table, { settings, records }: Naming): void {
  const isAlways = settings.prefix === 'always';
  // A tool made from a resource or a prompt yields by a prefix even to its own source, and so needs no hash.
  const ownOf = ({ tool, stem, local, limit }: Draft) =>
    tool.standsFor && stem.length <= limit ? stem : local;
  const prefixedOf = (draft: Draft) => prefixed(draft.source.id, settings.separator, ownOf(draft));
  for (const draft of drafts) {
    const name = isAlways ? prefixedOf(draft) : ownOf(draft);
    if (!table.has(name) && (name.length <= draft.limit || name === draft.tool.original))
      table.give(draft, name);
  }
  for (const draft of table.unnamed(drafts)) {
    const holder = table.holders.get(draft.local);
    const rival = holder === 'reserved' ? undefined : (holder?.source.id ?? records.get(draft.local)?.source);
    const isWithinSource = rival === draft.source.id && !isAlways && !draft.tool.standsFor;
    table.give(draft, table.firstFree(draft, isWithinSource ? draft.stem : prefixedOf(draft)));
  }
}

/** Gives each exposed tool its name across sources: the owner's word first, then the lock, then the order of sources. */
export function assignNames(
  drafts: readonly Draft[],
  naming: Naming,
  diagnostics: Diagnostic[],
): Map<Draft, string> {
  const table = new Table(naming);
  const exposed = drafts.filter((draft) => draft.exposed);
  placePinned(exposed, table, naming, diagnostics);
  placeRecorded(table.unnamed(exposed), table, naming);
  for (const own of Map.groupBy(table.unnamed(exposed), ({ source }) => source).values())
    placeNew(own, table, naming);
  return new Map(exposed.map((draft) => [draft, table.names.get(draft)!]));
}
