import { type Diagnostic, isBlocking } from '../model/diagnostic.ts';
import type { Entry } from '../model/gateway.ts';
import { quote } from '../model/quote.ts';
import type { CatalogSettings } from '../model/selection.ts';
import { assignNames } from './assign.ts';
import { about, draftSource, type CatalogSource } from './draft.ts';
import { CatalogEntry } from './entry.ts';
import { judgeNames } from './judge-names.ts';
import type { Records } from './lock.ts';
import { ownershipOf } from './owners.ts';
import { type Difference, differencesOf, isApproved, movesOf, nextRecords, type Renewal } from './records.ts';

export interface Catalog {
  /** Every tool of every source, exposed or not, in the order of the list. */
  readonly entries: readonly Entry[];
  readonly diagnostics: readonly Diagnostic[];
  /** The new id of each source that has been renamed since the lock. */
  readonly successors: ReadonlyMap<string, string>;
  differences(): Difference[];
  records(renewal: Renewal): Records;
}

/** The one naming engine: a pure function from the sources' tools, their overrides and the lock to a table of names. */
export function buildCatalog(
  sources: readonly CatalogSource[],
  settings: CatalogSettings,
  records: Records,
  isFrozen = false,
): Catalog {
  const diagnostics: Diagnostic[] = [];
  // Stand-ins come last, so that they take no name from a real tool.
  const drafts = sources
    .flatMap((source) => draftSource(source, settings, diagnostics))
    .sort((a, b) => Number('standsFor' in a.tool) - Number('standsFor' in b.tool));
  judgeNames(drafts, settings, diagnostics);
  const { owners, successors } = ownershipOf(records, sources, drafts);
  const naming = { settings, records, owners, unheard: sources.filter(({ tools }) => !tools) };
  const names = assignNames(drafts, naming, diagnostics);

  // A catalog with a hard error is never served, so nothing in it has been moved or adjusted.
  const isSound = !diagnostics.some(isBlocking);
  for (const { name, detail } of isSound ? movesOf(names, naming) : []) {
    diagnostics.push({
      severity: 'warning',
      code: 'moved-name',
      message: `the name ${quote(name)} ${detail}.`,
    });
  }
  const entries = drafts.map((draft) => {
    const name = names.get(draft);
    if (name === undefined) return new CatalogEntry(draft, draft.pinned ?? draft.local, false);
    const isWithheld = isFrozen && !isApproved(draft, name, naming);
    const entry = new CatalogEntry(draft, name, !isWithheld);
    const { original } = draft.tool;
    if (isWithheld) {
      const message = `${quote(name)} is withheld: it is new or has changed since the lock.`;
      diagnostics.push(
        about(draft, {
          severity: 'warning',
          code: 'withheld-tool',
          message,
          hint: 'Review it, then run `pegboard lock`.',
        }),
      );
    } else if (
      isSound &&
      name !== (original ?? draft.stem) &&
      draft.pinned === undefined &&
      settings.prefix !== 'always'
    ) {
      const message = `${quote(original ?? draft.stem)} is the tool ${name} (${entry.reason})`;
      diagnostics.push(about(draft, { severity: 'note', code: 'repaired-name', message }));
    }
    return entry;
  });
  return {
    entries,
    diagnostics,
    successors,
    differences: () => differencesOf(names, naming),
    records: (renewal) => nextRecords(names, naming, renewal),
  };
}
