import type { Selection } from '../model/selection.ts';
import type { SourceTool } from '../model/source.ts';
import {
  derive,
  firstFree,
  hashOf,
  isPortableName,
  isStrictName,
  repair,
  STRICT_LENGTH,
} from './spelling.ts';

/** A tool's name within its own source, before overrides. */
export interface LocalName {
  readonly name: string;
  /** The name before any hash. */
  readonly stem: string;
}

/** The one proposer of replacement names: a repairing source uses them, and a strict one is offered them as fixes. */
export function proposeName(
  source: string,
  tool: SourceTool,
  wanted: string | undefined,
  limit: number,
  taken: Set<string>,
): LocalName {
  const stem = (wanted === undefined ? undefined : repair(wanted)) ?? derive(tool);
  const name = firstFree(stem, () => hashOf(source, tool), limit, taken);
  taken.add(name);
  return { name, stem };
}

export const limitOf = (naming: Selection['naming'], maxNameLength: number): number =>
  naming === 'repairing' ? maxNameLength : STRICT_LENGTH;

/** Names every tool of a source, exposed or not, so that all slices of one API agree. */
export function localNames(
  source: string,
  tools: readonly SourceTool[],
  naming: Selection['naming'],
  limit: number,
): LocalName[] {
  const taken = new Set<string>();
  const own = tools.map(({ original }) => {
    if (original === undefined) return undefined;
    if (naming === 'repairing' && (taken.has(original) || !isPortableName(original, limit))) return undefined;
    taken.add(original);
    return { name: original, stem: original };
  });
  return tools.map((tool, index) => own[index] ?? proposeName(source, tool, tool.original, limit, taken));
}

/** Replacements for the names that a strict source refuses. Hidden tools get theirs too, so that slices agree. */
export function replacements(
  source: string,
  tools: readonly SourceTool[],
  limit: number,
  taken: Set<string>,
): Map<SourceTool, string> {
  const seen = new Set<string>();
  const proposed = new Map<SourceTool, string>();
  for (const tool of tools) {
    const { original } = tool;
    if (original === undefined) continue;
    if (seen.has(original) || !isStrictName(original))
      proposed.set(tool, proposeName(source, tool, original, limit, taken).name);
    seen.add(original);
  }
  return proposed;
}
