import type { Diagnostic } from '../model/diagnostic.ts';
import { didYouMean } from '../model/nearest.ts';
import { quote } from '../model/quote.ts';
import type { Primitive, Selection } from '../model/selection.ts';
import type { Argument, Input, SourceTool } from '../model/source.ts';
import { joinLegal } from './spelling.ts';

type Rename = NonNullable<Primitive['parameters']>[number];

/** A diagnostic that has yet to be told its place. `renames` would resolve it. */
export interface Finding extends Pick<Diagnostic, 'severity' | 'code' | 'message' | 'hint'> {
  renames?: Rename[];
  /** The user's own override is at fault, so no fix is written over it. */
  byOverride?: boolean;
}

const LIMIT = 64;
const ORDER = ['path', 'query', 'header', 'cookie', 'body'];

const isPortable = (name: string): boolean => /^[\w.-]{1,64}$/.test(name);
const placeOf = (input: Input): string => (input.in === 'field' ? 'body' : input.in);
const byPlace = (a: Input, b: Input): number => ORDER.indexOf(placeOf(a)) - ORDER.indexOf(placeOf(b));
const isInBody = (input: Input): boolean => placeOf(input) === 'body';
const describe = ({ in: place, name }: Input): string =>
  place === 'body'
    ? 'the request body'
    : `the ${place === 'field' ? 'body field' : `${place} parameter`} ${quote(name)}`;

const repair = (name: string): string =>
  isPortable(name)
    ? name
    : joinLegal(name.replaceAll('<', '_lt').replaceAll('>', '_gt'), /[^\w.-]+/) || 'argument';

/** The input that a `param` selects. `query:id` is for when another input is really named `query_id`. */
export function select(inputs: readonly Input[], param: string): Input | undefined {
  const holders = inputs.filter(({ name }) => name === param);
  holders.sort(byPlace);
  return (
    holders[0] ??
    inputs.find((input) => ['_', ':'].some((mark) => placeOf(input) + mark + input.name === param))
  );
}

export const paramOf = (inputs: readonly Input[], input: Input): string =>
  [input.name, `${placeOf(input)}_${input.name}`].find((param) => select(inputs, param) === input) ??
  `${placeOf(input)}:${input.name}`;

function matchRenames(
  inputs: readonly Input[],
  written: readonly Rename[],
  findings: Finding[],
): Map<Input, Rename> {
  const renames = new Map<Input, Rename>();
  const refuse = (message: string, hint: string) =>
    findings.push({ severity: 'error', code: 'invalid-override', message, hint, byOverride: true });
  for (const rename of written) {
    const input = select(inputs, rename.param);
    const known = inputs.map(({ name }) => name);
    if (!input)
      refuse(
        `unknown param ${quote(rename.param)}.${didYouMean(rename.param, known)}`,
        `Use an original name: ${known.slice(0, 20).join(', ') || 'there is none'}.`,
      );
    else if (renames.has(input))
      refuse(
        `two entries of parameters select ${describe(input)}`,
        'Merge them, or put a location in front, as in query_id.',
      );
    else renames.set(input, rename);
  }
  return renames;
}

/** The first two inputs that want one name. */
function clashOf(
  inputs: readonly Input[],
  nameOf: (input: Input) => string,
  counts: (a: Input, b: Input) => boolean,
) {
  const holders = new Map<string, Input>();
  for (const second of inputs) {
    const name = nameOf(second);
    const first = holders.get(name);
    if (first && counts(first, second)) return { name, first, second };
    if (!first) holders.set(name, second);
  }
  return undefined;
}

/** Makes names unique. Unaltered names choose first, so only an altered one gets a number, whatever the order of keys. */
function numbered(
  inputs: readonly Input[],
  wanted: Map<Input, string>,
  isRenamed: (input: Input) => boolean,
): Map<Input, string> {
  const rankOf = (input: Input) => (isRenamed(input) ? 1 : wanted.get(input) === input.name ? 0 : 2);
  const names = new Map<Input, string>();
  const taken = new Set<string>();
  const counts = new Map<string, number>();
  for (const input of inputs.toSorted(
    (a, b) => rankOf(a) - rankOf(b) || byPlace(a, b) || (a.name < b.name ? -1 : 1),
  )) {
    const stem = wanted.get(input)!;
    let name = stem;
    let count = counts.get(stem) ?? 1;
    while (taken.has(name)) name = `${stem.slice(0, LIMIT - 1 - `${++count}`.length)}_${count}`;
    counts.set(stem, count);
    taken.add(name);
    names.set(input, name);
  }
  return names;
}

/** Names the arguments of one tool. They are unique even where the findings hold an error. */
export function nameArguments(
  tool: SourceTool,
  override: Primitive | undefined,
  naming: Selection['naming'],
): { args: readonly Argument[]; findings: Finding[] } {
  const { inputs, route } = tool;
  const findings: Finding[] = [];
  const renames = matchRenames(inputs, override?.parameters ?? [], findings);
  const isRenamed = (input: Input) => renames.get(input)?.name !== undefined;
  const isRepairing = route !== undefined && naming === 'repairing';

  const kept = inputs.filter((input) => !isRenamed(input));
  const holders = new Map<string, number>();
  for (const { name } of kept) holders.set(name, (holders.get(name) ?? 0) + 1);
  function want(input: Input): string {
    const prefix = !isInBody(input) && holders.get(input.name)! > 1 ? `${input.in}_` : '';
    return isRepairing ? (prefix + repair(input.name)).slice(0, LIMIT) : prefix + input.name;
  }
  const wanted = new Map(inputs.map((input) => [input, renames.get(input)?.name ?? want(input)]));
  const wantedOf = (input: Input) => wanted.get(input)!;
  const names =
    new Set(wanted.values()).size === inputs.length ? wanted : numbered(inputs, wanted, isRenamed);
  const renameOf = (input: Input) => ({
    param: renames.get(input)?.param ?? paramOf(inputs, input),
    name: names.get(input)!,
  });

  const byOverride =
    names === wanted ? undefined : clashOf(inputs, wantedOf, (a, b) => isRenamed(a) || isRenamed(b));
  const withBody =
    holders.size < kept.length
      ? clashOf(
          kept,
          ({ name }) => name,
          (a, b) => isInBody(a) || isInBody(b),
        )
      : undefined;
  const clash =
    byOverride ??
    (isRepairing
      ? undefined
      : (withBody ?? (names === wanted ? undefined : clashOf(inputs, wantedOf, () => true))));
  if (clash) {
    const moved = inputs.filter((input) => names.get(input) !== (renames.get(input)?.name ?? input.name));
    const message = `duplicate exposed parameter name ${quote(clash.name)}: ${describe(clash.first)} and ${describe(clash.second)} share it.`;
    findings.push({
      severity: 'error',
      code: 'duplicate-parameter',
      message,
      renames: moved.map(renameOf),
      byOverride: clash === byOverride,
    });
  }
  for (const input of route ? inputs : []) {
    const name = names.get(input)!;
    if (!isPortable(name)) {
      const message = `some model providers refuse the argument name ${quote(name)}.`;
      findings.push({
        severity: 'warning',
        code: 'unportable-name',
        message,
        hint: `Rename it under parameters, say to ${quote(repair(name).slice(0, LIMIT))}.`,
      });
    } else if (isRepairing && name !== input.name && !isRenamed(input)) {
      findings.push({
        severity: 'note',
        code: 'repaired-name',
        message: `${describe(input)} is the argument ${name}`,
      });
    }
  }
  return {
    args: inputs.map((input) => ({ name: names.get(input)!, description: renames.get(input)?.description })),
    findings,
  };
}
