import { once } from '../io/lazy.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import { quote } from '../model/quote.ts';
import type { CatalogSettings } from '../model/selection.ts';
import { about, type CatalogSource, type Draft, duplicateName } from './draft.ts';
import { isPortableName, isStrictName, labelOf, prefixed } from './spelling.ts';
import { proposeName, replacements } from './tool-names.ts';

function judgeSource(
  { id, tools, selection }: CatalogSource,
  drafts: readonly Draft[],
  settings: CatalogSettings,
  taken: () => Set<string>,
  diagnostics: Diagnostic[],
): void {
  const proposed = once(() => replacements(id, tools!, settings.maxNameLength, taken()));
  function refuse(draft: Draft, found: Omit<Diagnostic, 'fix'>): void {
    const { tool, pinned, local } = draft;
    const name =
      (pinned === undefined && proposed().get(tool)) ||
      proposeName(id, tool, pinned ?? local, settings.maxNameLength, taken()).name;
    diagnostics.push(about(draft, found, pinned !== undefined, { name }));
  }

  const holders = new Map<string, Draft>();
  const exposed = drafts.filter((draft) => draft.exposed);
  // Overrides go last, so that a collision is laid at the door of the override that caused it.
  for (const draft of [
    ...exposed.filter(({ pinned }) => pinned === undefined),
    ...exposed.filter(({ pinned }) => pinned !== undefined),
  ]) {
    const { tool, pinned, local } = draft;
    const name = pinned ?? local;
    const isJudged = pinned !== undefined || selection.naming === 'strict';
    const asListed =
      pinned === undefined && settings.prefix === 'always' ? prefixed(id, settings.separator, name) : name;
    const first = holders.get(asListed);
    if (isJudged && !isStrictName(name)) {
      refuse(draft, {
        severity: 'error',
        code: 'invalid-tool-name',
        message: `invalid tool name ${quote(name)}: a name is 1 to 128 of A-Z, a-z, 0-9, "_", "-" and ".".`,
      });
    } else if (first) {
      refuse(draft, duplicateName(name, labelOf(first.tool), labelOf(tool)));
    } else if (isJudged && !isPortableName(name, settings.maxNameLength)) {
      const message = `some model providers refuse the tool name ${quote(name)}.`;
      const hint = `Give it a name of at most ${settings.maxNameLength} characters, with no dot.`;
      diagnostics.push(
        about(draft, { severity: 'warning', code: 'unportable-name', message, hint }, pinned !== undefined),
      );
    }
    if (!first) holders.set(asListed, draft);
  }
}

/** Reports the names that their own source cannot have, each with a replacement that is free in the whole catalog. */
export function judgeNames(
  drafts: readonly Draft[],
  settings: CatalogSettings,
  diagnostics: Diagnostic[],
): void {
  const taken = once(
    () => new Set([...settings.reserved, ...drafts.flatMap(({ local, pinned }) => [local, pinned ?? local])]),
  );
  for (const [source, own] of Map.groupBy(drafts, (draft) => draft.source))
    judgeSource(source, own, settings, taken, diagnostics);
}
