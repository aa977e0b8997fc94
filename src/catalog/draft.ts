import type { Diagnostic, Place } from '../model/diagnostic.ts';
import { quote } from '../model/quote.ts';
import type { CatalogSettings, Primitive, Selection } from '../model/selection.ts';
import type { Argument, SourceTool } from '../model/source.ts';
import { nameArguments } from './argument-names.ts';
import { type Candidate, exposureOf } from './exposure.ts';
import { matchOverrides, type Override, selectorOf } from './overrides.ts';
import { labelOf } from './spelling.ts';
import { limitOf, localNames } from './tool-names.ts';

/** A source as the catalog sees it. */
export interface CatalogSource {
  readonly id: string;
  readonly at?: Place;
  readonly selection: Selection;
  /** Undefined for a source that has not listed yet. */
  readonly tools: readonly SourceTool[] | undefined;
  /** Its resources and prompts in the shape of tools, which its selection governs too. */
  readonly standIns?: readonly SourceTool[] | undefined;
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

/** One source's tools with their names and overrides, none of them exposed yet. */
function draftsOf(
  source: CatalogSource,
  overrides: ReadonlyMap<SourceTool, Override>,
  { maxNameLength }: CatalogSettings,
): Draft[] {
  const { id, tools = [], selection } = source;
  const limit = limitOf(selection.naming, maxNameLength);
  const names = localNames(id, tools, selection.naming, limit);
  return tools.map((tool, index): Draft => {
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
}

/** Applies one source's naming rules, overrides and filters. Errors are judged among exposed tools only. */
export function draftSource(
  source: CatalogSource,
  settings: CatalogSettings,
  diagnostics: Diagnostic[],
): Draft[] {
  const { tools, standIns = [], selection } = source;
  if (!tools) return [];
  const found: Diagnostic[] = [];
  const overrides = matchOverrides(standIns.length > 0 ? [...tools, ...standIns] : tools, selection, found);
  // The names of stand-ins are Pegboard's own work, so no source is strict about them.
  const parts = [
    source,
    { ...source, tools: standIns, selection: { ...selection, naming: 'repairing' as const } },
  ];
  const drafts = parts.flatMap((part) => draftsOf(part, overrides, settings));
  const isExposed = exposureOf(selection, drafts, found);
  for (const draft of drafts) {
    const { args, findings } = nameArguments(draft.tool, draft.override, draft.source.selection.naming);
    draft.exposed = isExposed(draft);
    draft.arguments = args;
    for (const { renames, byOverride, ...finding } of draft.exposed ? findings : []) {
      found.push(about(draft, finding, byOverride, renames && { parameters: renames }));
    }
  }
  for (const diagnostic of found)
    diagnostics.push(diagnostic.at ? diagnostic : { ...diagnostic, at: source.at });
  return drafts;
}
