import type { Diagnostic } from '../model/diagnostic.ts';
import type { CatalogSettings } from '../model/selection.ts';
import { about, type Draft, duplicateName } from './draft.ts';
import type { NameRecord, Records } from './lock.ts';
import { groupBy } from '../model/group-by.ts';
import { firstFree, hashOf, labelOf, prefixed, stemsFrom } from './spelling.ts';

export interface Naming {
  readonly settings: CatalogSettings;
  readonly records: Records;
  readonly owners: ReadonlyMap<string, Draft>;
}

const fullLabel = ({ tool, supply }: Draft): string =>
  supply.isBuiltin ? 'a built-in tool' : `${labelOf(tool)} of ${JSON.stringify(supply.id)}`;

const isStrictId = ({ supply, tool }: Draft): boolean =>
  supply.selection.naming === 'strict' && tool.original !== undefined;

/** Whether the rules could give a tool this name, given the right rivals. */
function couldHave(
  draft: Draft,
  name: string,
  { source, formerSource = source }: NameRecord,
  { prefix, separator }: CatalogSettings,
): boolean {
  const { stem, local, limit, supply } = draft;
  if (prefix !== 'always' && (isStrictId(draft) ? name === local : stemsFrom(name, stem, limit))) return true;
  return [supply.id, formerSource].some((id) =>
    [stem, local].some((own) => stemsFrom(name, prefixed(id, separator, own), limit)),
  );
}

/** Gives each exposed tool its name across sources: the owner's word first, then the lock, then the order of sources. */
export function assignNames(
  drafts: readonly Draft[],
  { settings, records, owners }: Naming,
  diagnostics: Diagnostic[],
): Map<Draft, string> {
  const names = new Map<Draft, string>();
  const holders = new Map<string, Draft | 'reserved'>();
  const give = (draft: Draft, name: string) => names.set(draft, name) && holders.set(name, draft);
  const isOpen = (draft: Draft) => draft.exposed && !names.has(draft);
  const taken = { has: (name: string) => holders.has(name) || records.has(name) };
  const exposed = drafts.filter(isOpen);

  for (const name of settings.reserved) holders.set(name, 'reserved');
  for (const draft of exposed) {
    const { pinned, supply, tool, limit } = draft;
    if (pinned === undefined) continue;
    const holder = holders.get(pinned);
    // A host may both reserve a name and supply the tool. Collisions within a source are already reported.
    if (holder && (holder === 'reserved' ? !supply.isBuiltin : holder.supply !== supply)) {
      const found = duplicateName(
        pinned,
        holder === 'reserved' ? 'a reserved name' : fullLabel(holder),
        fullLabel(draft),
      );
      const name = firstFree(
        prefixed(supply.id, settings.separator, pinned),
        () => hashOf(supply.id, tool),
        limit,
        taken,
      );
      diagnostics.push(about(draft, found, true, { name }));
    }
    give(draft, pinned);
  }

  const owned = groupBy(owners.keys(), (name) => owners.get(name));
  function keptName(draft: Draft): string | undefined {
    const usable = owned
      .get(draft)
      ?.filter((name) => !holders.has(name) && couldHave(draft, name, records.get(name)!, settings));
    return usable?.find((name) => !records.get(name)!.retired) ?? usable?.[0];
  }
  for (const draft of settings.prefix === 'always' ? [] : exposed.filter(isStrictId)) {
    const isClaimed = records.get(draft.local)?.source === draft.supply.id && !holders.has(draft.local);
    if (isClaimed && isOpen(draft) && keptName(draft) === undefined) give(draft, draft.local);
  }
  for (const draft of exposed.filter(isOpen)) {
    const name = keptName(draft);
    if (name !== undefined) give(draft, name);
  }

  for (const [{ id }, own] of groupBy(exposed.filter(isOpen), ({ supply }) => supply)) {
    const wanted = ({ local }: Draft) =>
      settings.prefix === 'always' ? prefixed(id, settings.separator, local) : local;
    for (const draft of own) {
      const name = wanted(draft);
      if (!taken.has(name) && (name.length <= draft.limit || name === draft.tool.original)) give(draft, name);
    }
    for (const draft of own.filter(isOpen)) {
      const holder = holders.get(draft.local);
      const rival =
        holder === 'reserved' ? undefined : (holder?.supply.id ?? records.get(draft.local)?.source);
      const stem =
        rival === id && settings.prefix !== 'always'
          ? draft.stem
          : prefixed(id, settings.separator, draft.local);
      give(
        draft,
        firstFree(stem, () => hashOf(id, draft.tool), draft.limit, taken),
      );
    }
  }
  return new Map(exposed.map((draft) => [draft, names.get(draft)!]));
}
