import { digest } from '../io/digest.ts';
import { canonicalJson } from '../io/json.ts';
import { memoize } from '../io/lazy.ts';
import type { Draft, CatalogSource } from './draft.ts';
import type { NameRecord, Records } from './lock.ts';
import { selectorOf } from './overrides.ts';
import { labelOf } from './spelling.ts';

/** What a tool was made from, with the overrides that shape it. */
export const fingerprintOf = memoize(({ tool, override }: Draft): string => {
  const { name, description, annotations, parameters } = override ?? {};
  const shaping = canonicalJson({ name, description, annotations, parameters });
  return shaping === '{}' ? tool.fingerprint() : digest(tool.fingerprint() + shaping);
});

export const identityOf = ({
  source,
  tool,
}: Draft): Pick<NameRecord, 'source' | 'origin' | 'operationId'> => ({
  source: source.id,
  origin: labelOf(tool),
  operationId: tool.route && selectorOf(tool, source.tools!).operationId,
});

export interface Ownership {
  /** The present tool that each recorded name belongs to. A name whose owner is down or gone has none. */
  readonly owners: Map<string, Draft>;
  /** The new id of each source that has been renamed. */
  readonly successors: Map<string, string>;
}

/**
 * Hands the records of sources that have left to the same tools elsewhere, so that renaming a source renames no tool.
 * Where identical tools leave it open who is who, nothing passes: a guess could send a call to the wrong system.
 */
function inherit(
  orphans: [string, NameRecord][],
  heirs: readonly Draft[],
  { owners, successors }: Ownership,
): void {
  const takersOf = Map.groupBy(heirs, fingerprintOf);
  const leftBehind = Map.groupBy(orphans, ([, record]) => record.fingerprint);
  for (const [fingerprint, [left, ...twins]] of leftBehind) {
    const [taker, ...rivals] = takersOf.get(fingerprint) ?? [];
    if (!taker || twins.length + rivals.length > 0) continue;
    owners.set(left![0], taker);
    successors.set(left![1].source, taker.source.id);
  }
  for (const [name, record] of orphans) {
    const taker = takersOf
      .get(record.fingerprint)
      ?.find(({ source }) => source.id === successors.get(record.source));
    if (taker && !owners.has(name)) owners.set(name, taker);
  }
}

export function ownershipOf(
  records: Records,
  sources: readonly CatalogSource[],
  drafts: readonly Draft[],
): Ownership {
  const owners = new Map<string, Draft>();
  const ownership = { owners, successors: new Map<string, string>() };
  if (records.size === 0) return ownership;
  const bySource = new Map(
    sources.map(({ id }) => [
      id,
      { byId: new Map<string | undefined, Draft>(), byOrigin: new Map<string, Draft>() },
    ]),
  );
  for (const draft of drafts) {
    const { source, origin, operationId } = identityOf(draft);
    bySource.get(source)!.byOrigin.set(origin, draft);
    if (operationId !== undefined) bySource.get(source)!.byId.set(operationId, draft);
  }
  const byId = ({ source, operationId }: NameRecord) => bySource.get(source)?.byId.get(operationId);
  const identified = new Set([...records.values()].map(byId));
  const orphans: [string, NameRecord][] = [];
  const settled = new Set<Draft>();
  for (const [name, record] of records) {
    const source = bySource.get(record.source);
    // An operation that has moved onto the path of one that is gone does not become that one too.
    const atOrigin = source?.byOrigin.get(record.origin);
    const owner = byId(record) ?? (identified.has(atOrigin) ? undefined : atOrigin);
    if (owner) settled.add(owner);
    if (owner) owners.set(name, owner);
    else if (!source && !record.retired) orphans.push([name, record]);
  }
  if (orphans.length > 0)
    inherit(
      orphans,
      drafts.filter((draft) => draft.exposed && !settled.has(draft)),
      ownership,
    );
  return ownership;
}
