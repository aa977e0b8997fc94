import { quote } from '../model/quote.ts';
import type { Naming } from './assign.ts';
import type { Draft } from './draft.ts';
import type { NameRecord, Records } from './lock.ts';
import { fingerprintOf, identityOf } from './owners.ts';

/** One way in which a catalog differs from the lock. */
export interface Difference {
  /** `moved`: the owner's word has given a recorded name to another tool. */
  readonly kind: 'added' | 'removed' | 'renamed' | 'changed' | 'moved';
  readonly name: string;
  readonly detail: string;
  readonly breaksCallers: boolean;
}

/** `record` adds new names. `renew` also takes today's fingerprints and retires what is gone. `prune` also releases that. */
export type Renewal = 'record' | 'renew' | 'prune';

function argumentsOf(draft: Draft, areRequired: boolean): string[] | undefined {
  const names = draft.arguments
    .filter((_, index) => draft.tool.inputs[index]!.required === areRequired)
    .map(({ name }) => name);
  return names.length > 0 ? names.sort() : undefined;
}

const contentOf = (draft: Draft) => ({
  fingerprint: fingerprintOf(draft),
  required: argumentsOf(draft, true),
  optional: argumentsOf(draft, false),
});

const isUnheard = ({ source }: NameRecord, { unheard }: Naming): boolean =>
  unheard.some(({ id }) => id === source);

/** The records once these names are in use. Gives the same map if nothing changes. */
export function nextRecords(names: ReadonlyMap<Draft, string>, naming: Naming, renewal: Renewal): Records {
  const { records, owners } = naming;
  const next = new Map(records);
  let isChanged = false;
  function put(name: string, record: NameRecord): void {
    next.set(name, record);
    isChanged = true;
  }
  for (const [name, record] of records) {
    if (isUnheard(record, naming)) continue;
    const owner = owners.get(name);
    const current = owner && names.get(owner);
    // A record follows its tool, so that a later operation cannot claim it by an id or a path left behind.
    const { source, origin, operationId } = owner ? identityOf(owner) : record;
    const retired =
      current === name
        ? undefined
        : current !== undefined || renewal !== 'record' || record.retired || undefined;
    const content = owner && current === name && renewal !== 'record' ? contentOf(owner) : undefined;
    if (retired && renewal === 'prune') isChanged = next.delete(name);
    else if (
      content ||
      source !== record.source ||
      origin !== record.origin ||
      operationId !== record.operationId ||
      retired !== record.retired
    ) {
      const formerSource = record.formerSource ?? (source === record.source ? undefined : record.source);
      put(name, { ...record, source, origin, operationId, formerSource, retired, ...content });
    }
  }
  for (const [draft, name] of names)
    if (owners.get(name) !== draft) put(name, { ...identityOf(draft), ...contentOf(draft) });
  return isChanged ? next : records;
}

/** Whether the lock has this very tool under this name. */
export function isApproved(draft: Draft, name: string, { records, owners }: Naming): boolean {
  const record = records.get(name);
  return owners.get(name) === draft && !record?.retired && record?.fingerprint === fingerprintOf(draft);
}

function changeOf(draft: Draft, name: string, { required = [], optional = [] }: NameRecord): Difference {
  const now = new Set(draft.arguments.map((argument) => argument.name));
  const lost = [...required, ...optional].filter((argument) => !now.has(argument));
  const demanded = argumentsOf(draft, true)?.filter((argument) => !required.includes(argument)) ?? [];
  const faults = [
    ...lost.map((argument) => `lost the argument ${argument}`),
    ...demanded.map((argument) => `now requires ${argument}`),
  ];
  return {
    kind: 'changed',
    name,
    detail: faults.join(', ') || 'its definition differs',
    breaksCallers: faults.length > 0,
  };
}

const originOf = ({ origin, source }: Pick<NameRecord, 'origin' | 'source'>): string =>
  `${origin} of ${quote(source)}`;

/** The recorded names that now mean something else. */
export function movesOf(
  names: ReadonlyMap<Draft, string>,
  { records, owners, settings }: Naming,
): Difference[] {
  const moved = (name: string, now: string): Difference => ({
    kind: 'moved',
    name,
    detail: `was ${originOf(records.get(name)!)}, is now ${now}`,
    breaksCallers: true,
  });
  const given = [...names].filter(([draft, name]) => records.has(name) && owners.get(name) !== draft);
  const inUse = new Set(settings.reserved.length > 0 ? names.values() : []);
  const reserved = settings.reserved.filter(
    (name) => records.has(name) && !records.get(name)!.retired && !inUse.has(name),
  );
  return [
    ...given.map(([draft, name]) => moved(name, originOf(identityOf(draft)))),
    ...reserved.map((name) => moved(name, 'reserved')),
  ];
}

export function differencesOf(names: ReadonlyMap<Draft, string>, naming: Naming): Difference[] {
  const { records, owners } = naming;
  const differences = movesOf(names, naming);
  const inUse = [...records.keys()].filter((name) => !records.get(name)!.retired);
  const owned = Map.groupBy(inUse, (name) => owners.get(name));
  for (const [draft, name] of names) {
    const former = owned.get(draft) ?? [];
    if (former.includes(name)) {
      if (!isApproved(draft, name, naming)) differences.push(changeOf(draft, name, records.get(name)!));
    } else if (former[0] === undefined)
      differences.push({ kind: 'added', name, detail: originOf(identityOf(draft)), breaksCallers: false });
    else differences.push({ kind: 'renamed', name, detail: `was ${former[0]}`, breaksCallers: true });
  }
  for (const name of inUse) {
    const [owner, record] = [owners.get(name), records.get(name)!];
    if (!(owner ? names.has(owner) : isUnheard(record, naming)))
      differences.push({ kind: 'removed', name, detail: originOf(record), breaksCallers: true });
  }
  return differences;
}
