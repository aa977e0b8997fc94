import { once } from '../io/lazy.ts';
import type { Diagnostic, Place } from '../model/diagnostic.ts';
import { quote } from '../model/quote.ts';
import type { CatalogSettings, Primitive, Selection } from '../model/selection.ts';
import type { Argument, SourceTool } from '../model/source.ts';
import { nameArguments } from './argument-names.ts';
import { type Candidate, exposureOf } from './exposure.ts';
import { matchOverrides, selectorOf } from './overrides.ts';
import { isPortableName, isStrictName, labelOf, prefixed } from './spelling.ts';
import { limitOf, localNames, proposeName, replacements } from './tool-names.ts';

/** A source as the catalog sees it. */
export interface CatalogSource {
  readonly id: string;
  readonly at?: Place;
  readonly selection: Selection;
  /** Undefined for a source that has not listed yet. */
  readonly tools: readonly SourceTool[] | undefined;
  /** Its names are the owner's explicit word, like overrides. */
  readonly isBuiltin?: boolean;
}

/** A tool with all that its own source decides. Only its name across sources is still open. */
export interface Draft extends Candidate {
  readonly source: CatalogSource;
  readonly stem: string;
  readonly limit: number;
  /** The name that the owner gave it. */
  readonly pinned: string | undefined;
  readonly overrideAt: Place | undefined;
  exposed: boolean;
  arguments: readonly Argument[];
}

export const selectorFor = ({ tool, source }: Draft): Primitive['source'] => selectorOf(tool, source.tools!);

/** A diagnostic about one tool. It points at the override if that is at fault, and else at the operation. */
export function about(
  draft: Draft,
  found: Omit<Diagnostic, 'fix'>,
  byOverride = false,
  fix?: Omit<Primitive, 'source'>,
): Diagnostic {
  const { tool, source, overrideAt } = draft;
  const at = (byOverride ? overrideAt : tool.at) ?? source.at;
  const list = byOverride ? undefined : source.selection.primitivesAt;
  const selector = draft.override?.source ?? (fix && selectorFor(draft));
  return {
    ...found,
    at,
    subject: labelOf(tool),
    fix: fix && selector && !source.isBuiltin ? { primitive: { source: selector, ...fix }, list } : undefined,
  };
}

export const duplicateName = (name: string, first: string, second: string): Omit<Diagnostic, 'fix'> => ({
  severity: 'error',
  code: 'duplicate-tool-name',
  message: `duplicate tool name ${quote(name)}: ${first} and ${second} share it.`,
});

function judgeNames(
  source: CatalogSource,
  drafts: readonly Draft[],
  settings: CatalogSettings,
  diagnostics: Diagnostic[],
): void {
  const { id, selection } = source;
  const taken = once(
    () => new Set([...settings.reserved, ...drafts.flatMap(({ local, pinned }) => [local, pinned ?? local])]),
  );
  const proposed = once(() => replacements(id, source.tools!, settings.maxNameLength, taken()));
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

/** Applies one source's naming rules, overrides and filters. Errors are judged among exposed tools only. */
export function draftSource(
  source: CatalogSource,
  settings: CatalogSettings,
  diagnostics: Diagnostic[],
): Draft[] {
  const { id, tools, selection } = source;
  if (!tools) return [];
  const limit = limitOf(selection.naming, settings.maxNameLength);
  const names = localNames(id, tools, selection.naming, limit);
  const found: Diagnostic[] = [];
  const overrides = matchOverrides(tools, selection, found);
  const drafts = tools.map((tool, index): Draft => {
    const { primitive: override, at: overrideAt } = overrides.get(tool) ?? {};
    const { name: local, stem } = names[index]!;
    const hints = override?.annotations ? { ...tool.hints, ...override.annotations } : tool.hints;
    const pinned = source.isBuiltin ? local : override?.name;
    return {
      source,
      tool,
      local,
      stem,
      limit,
      override,
      overrideAt,
      pinned,
      hints,
      exposed: false,
      arguments: [],
    };
  });
  const isExposed = exposureOf(selection, drafts, found);
  for (const draft of drafts) {
    const { args, findings } = nameArguments(draft.tool, draft.override, selection.naming);
    draft.exposed = isExposed(draft);
    draft.arguments = args;
    for (const { renames, byOverride, ...finding } of draft.exposed ? findings : []) {
      found.push(about(draft, finding, byOverride, renames && { parameters: renames }));
    }
  }
  judgeNames(source, drafts, settings, found);
  for (const diagnostic of found)
    diagnostics.push(diagnostic.at ? diagnostic : { ...diagnostic, at: source.at });
  return drafts;
}
