import type { Diagnostic } from '../model/diagnostic.ts';
import { USUAL_METHODS } from '../model/http.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import type { Filter, Primitive, Selection } from '../model/selection.ts';
import type { SourceTool } from '../model/source.ts';
import type { Hints } from '../model/tool.ts';
import { hasAllowList } from './overrides.ts';

export interface Candidate {
  readonly tool: SourceTool;
  /** Its name within the source, before overrides. */
  readonly local: string;
  readonly override?: Primitive;
  readonly hints: Hints;
}

/** An API need not use them all, so a filter on one of these is no slip. */
const METHODS = [...USUAL_METHODS, 'QUERY'];

const VALUES = {
  names: ({ tool, local, override }) =>
    [local, tool.original, override?.name].filter((name) => name !== undefined),
  tags: ({ tool }) => tool.tags,
  methods: ({ tool }) => (tool.route ? [tool.route.method] : []),
  // A path key may end in a query or a fragment, and still leads to the same path.
  paths: ({ tool }) => (tool.route ? [tool.route.path, tool.route.path.replace(/\{?[?#].*/s, '')] : []),
} satisfies Record<keyof Filter, (candidate: Candidate) => readonly string[]>;

/** In a path `*` stays within a segment, and a final `/**` also matches the folder itself. */
function matcherOf(key: keyof Filter, pattern: string): (value: string) => boolean {
  if (key === 'tags' || key === 'methods') return (value) => value === pattern;
  const source = pattern.replaceAll(/\/\*\*(?=\/|$)|\*+|[^\w/]/g, (part) => {
    if (!part.includes('*')) return RegExp.escape(part);
    if (part.startsWith('/')) return '(?:/.*)?';
    return key === 'paths' && part === '*' ? '[^/]*' : '.*';
  });
  const glob = new RegExp(`^${source}$`, 's');
  return (value) => glob.test(value);
}

/** For each key of the filter, the candidates that match it. A value that matches nothing is likely a slip. */
function matchesOf(
  filter: Filter,
  candidates: readonly Candidate[],
  warn: (message: string) => void,
): Set<Candidate>[] {
  const keys = (Object.keys(VALUES) as (keyof Filter)[]).filter((key) => filter[key]);
  return keys.map((key) => {
    const valuesOf = VALUES[key];
    const found = filter[key]!.flatMap((pattern) => {
      const matches = matcherOf(key, pattern);
      const hits = candidates.filter((candidate) => valuesOf(candidate).some(matches));
      if (hits.length === 0 && !(key === 'methods' && METHODS.includes(pattern))) {
        warn(
          `the ${key.slice(0, -1)} ${quote(pattern)} matches no tool.${didYouMean(pattern, new Set(candidates.flatMap(valuesOf)))}`,
        );
      }
      return hits;
    });
    return new Set(found);
  });
}

/** Tells which tools of a source are exposed. Every rule can only narrow. */
export function exposureOf(
  selection: Selection,
  candidates: readonly Candidate[],
  diagnostics: Diagnostic[],
): (candidate: Candidate) => boolean {
  const warn = (message: string) =>
    diagnostics.push({ severity: 'warning', code: 'invalid-setting', message });
  const included = selection.include.flatMap((filter) => matchesOf(filter, candidates, warn));
  const excluded = matchesOf(selection.exclude ?? {}, candidates, warn);
  const isClosed = hasAllowList(selection);
  const allowed = selection.marks?.allowed && new Set<string | undefined>(selection.marks.allowed);
  const hidden = new Set<string | undefined>(selection.marks?.hidden);
  const ids = new Set(hidden.size > 0 ? candidates.flatMap(({ tool }) => tool.original ?? []) : []);
  for (const id of selection.marks?.hidden ?? []) {
    if (!ids.has(id))
      warn(`the API blocks the operation ${quote(id)}, which it does not have.${didYouMean(id, ids)}`);
  }
  return (candidate) =>
    (candidate.override?.allow ?? !isClosed) &&
    (allowed?.has(candidate.tool.original) ?? true) &&
    !hidden.has(candidate.tool.original) &&
    (!selection.readOnly || candidate.hints.readOnlyHint === true) &&
    included.every((matches) => matches.has(candidate)) &&
    !excluded.some((matches) => matches.has(candidate));
}
