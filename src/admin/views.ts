import { paramOf, select } from '../catalog/argument-names.ts';
import { expand } from '../catalog/entry.ts';
import { labelOf } from '../catalog/spelling.ts';
import { isError, type Diagnostic, type Place } from '../model/diagnostic.ts';
import type { Entry, Snapshot } from '../model/gateway.ts';
import type { Catalog, Finding, Row, ToolDetail } from './shapes.ts';

const MAX_SUMMARY = 120;
export const MAX_DIAGNOSTICS = 200;

/** Builds no schema, so that 20,000 of these are cheap. */
const rowOf = ({ name, exposed, source, selector, reason, tool }: Entry): Row => ({
  name,
  exposed,
  source,
  selector,
  method: tool.route?.method,
  path: tool.route?.path,
  tags: tool.tags,
  summary: tool.description()?.slice(0, MAX_SUMMARY).split('\n')[0],
  reason,
});

export function detailOf(entry: Entry): ToolDetail {
  const { inputs, hints } = entry.tool;
  const written = new Map(entry.override?.parameters?.map(({ param }) => [select(inputs, param), param]));
  return {
    ...rowOf(entry),
    tool: entry.definition,
    hints,
    inputs: inputs.map((input, index) => ({
      name: input.name,
      in: input.in,
      required: input.required,
      description: input.description,
      param: written.get(input) ?? paramOf(inputs, input),
      argument: entry.arguments[index]!.name,
    })),
    expanded: expand(entry),
  };
}

/** Every error, and as many of the others as anyone would read. */
export const foremost = (diagnostics: readonly Diagnostic[]): Diagnostic[] => [
  ...diagnostics.filter(isError),
  ...diagnostics.filter((each) => !isError(each)).slice(0, MAX_DIAGNOSTICS),
];

/** One source's overrides, and where they are written. */
export type Overrides = Catalog['sources'][number] & { at?: Place };

export const overridesOf = ({ config }: Snapshot): Overrides[] =>
  config.sources.map(({ id, selection }) => ({
    id,
    primitives: selection.primitives,
    at: selection.primitivesAt,
  }));

/** The steps from a list of overrides to a place within it. */
function stepsWithin(list: Place | undefined, place: Place | undefined): readonly (string | number)[] {
  const [start = [], path = []] = [list?.path, place?.path];
  const isWithin = list && list.file === place?.file && start.every((step, index) => step === path[index]);
  return isWithin ? path.slice(start.length) : [];
}

const NAME_CODES = new Set<Diagnostic['code']>([
  'invalid-tool-name',
  'duplicate-tool-name',
  'cross-proxy-name',
]);

/** Ties each diagnostic to the tool and the field that it is about. */
export function findingsOf(
  diagnostics: readonly Diagnostic[],
  entries: readonly Entry[],
  sources: readonly Overrides[],
): Finding[] {
  const byLabel = Map.groupBy(diagnostics.length > 0 ? entries : [], ({ tool }) => labelOf(tool));
  function aboutOf({ code, at, subject }: Diagnostic): Finding['about'] {
    const isName = NAME_CODES.has(code);
    for (const { id: source, primitives, at: list } of sources) {
      const [index, key, parameter] = stepsWithin(list, at);
      const primitive = primitives[Number(index)];
      if (!primitive?.source) continue;
      const param = key === 'parameters' ? primitive.parameters?.[Number(parameter)]?.param : undefined;
      return { source, selector: primitive.source, isName: isName || key === 'name', param };
    }
    const holders = byLabel.get(subject ?? '') ?? [];
    const entry = holders.find(({ tool }) => tool.at?.file === at?.file) ?? holders[0];
    return entry && { source: entry.source, selector: entry.selector, isName };
  }
  return foremost(diagnostics).map((diagnostic) => {
    const about = aboutOf(diagnostic);
    const param = about?.param ?? diagnostic.fix?.primitive.parameters?.[0]?.param;
    return { ...diagnostic, about: about && { ...about, param } };
  });
}

export const catalogOf = (
  entries: readonly Entry[],
  sources: readonly Overrides[],
  diagnostics: readonly Diagnostic[],
): Catalog => ({
  rows: entries.map(rowOf),
  sources: sources.map(({ id, primitives }) => ({ id, primitives })),
  diagnostics: findingsOf(diagnostics, entries, sources),
});
