import { digest } from '../io/digest.ts';
import { canonicalJson } from '../io/json.ts';
import { memoize } from '../io/lazy.ts';
import { groupBy } from '../model/group-by.ts';
import type { Draft, Supply } from './draft.ts';
import type { NameRecord, Records } from './lock.ts';
import { labelOf, prefixed } from './spelling.ts';
import { selectorOf } from './overrides.ts';

/** What a tool was made from, with the overrides that shape it. */
export const fingerprintOf = memoize(({ tool, override }: Draft): string => {
  const { name, description, annotations, parameters } = override ?? {};
  const shaping = canonicalJson({ name, description, annotations, parameters });
  return shaping === '{}' ? tool.fingerprint() : digest(tool.fingerprint() + shaping);
});

export const identityOf = ({
  supply,
  tool,
}: Draft): Pick<NameRecord, 'source' | 'origin' | 'operationId'> => ({
  source: supply.id,
  origin: labelOf(tool),
  operationId: tool.route && selectorOf(tool, supply.tools!).operationId,
});

/** Hands the records of sources that have left to the same tools elsewhere, so that renaming a source renames no tool. */
function inherit(
  orphans: [string, NameRecord][],
  heirs: readonly Draft[],
  isComplete: boolean,
  owners: Map<string, Draft>,
): void {
  const isPrefixed = ([name, { source, formerSource = source }]: [string, NameRecord]) =>
    Number(name.startsWith(prefixed(formerSource, '', '')));
  const byFingerprint = groupBy(heirs, fingerprintOf);
  for (const [fingerprint, records] of groupBy(orphans, ([, record]) => record.fingerprint)) {
    const takers = byFingerprint.get(fingerprint) ?? [];
    // Among identical servers only their order tells who is who, and that needs all of them.
    if (records.length > 1 && (!isComplete || takers.length !== records.length)) continue;
    records.sort((a, b) => isPrefixed(a) - isPrefixed(b));
    records.slice(0, takers.length).forEach(([name], index) => owners.set(name, takers[index]!));
  }
}

/** The present tool that each recorded name belongs to. A name whose owner is down or gone has none. */
export function ownersOf(
  records: Records,
  supplies: readonly Supply[],
  drafts: readonly Draft[],
): Map<string, Draft> {
  const owners = new Map<string, Draft>();
  if (records.size === 0) return owners;
  const bySource = new Map(
    supplies.map(({ id }) => [
      id,
      { byId: new Map<string | undefined, Draft>(), byOrigin: new Map<string, Draft>() },
    ]),
  );
  for (const draft of drafts) {
    const { source, origin, operationId } = identityOf(draft);
    bySource.get(source)!.byOrigin.set(origin, draft);
    if (operationId !== undefined) bySource.get(source)!.byId.set(operationId, draft);
  }
  const orphans: [string, NameRecord][] = [];
  const settled = new Set<Draft>();
  for (const [name, record] of records) {
    const source = bySource.get(record.source);
    const owner = source?.byId.get(record.operationId) ?? source?.byOrigin.get(record.origin);
    if (owner) settled.add(owner);
    if (owner) owners.set(name, owner);
    else if (!source && !record.retired) orphans.push([name, record]);
  }
  if (orphans.length > 0) {
    const heirs = drafts.filter((draft) => draft.exposed && !settled.has(draft));
    inherit(
      orphans,
      heirs,
      supplies.every(({ tools }) => tools),
      owners,
    );
  }
  return owners;
}
