import { memoize } from '../../io/lazy.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import type { Operation, Slot } from '../../openapi/model.ts';
import { requirementOf, schemesOf } from '../../openapi/security.ts';
import { placedKey } from './keys.ts';

/** An input and where its value comes from: an argument, or else the `fixed` setting. */
export interface Binding<S extends Slot = Slot> {
  readonly slot: S;
  readonly argument?: string;
  readonly fixed?: Json;
}

const ORDER = ['path', 'query', 'header', 'cookie', 'field', 'body'];

export const slotsOf = ({ parameters, body }: Operation): readonly Slot[] => [
  ...parameters,
  ...(body?.slots ?? []),
];

/** The name under which `fixed` sets an input, if it does. Headers have no case. */
export function fixedNameOf({ fixed }: RestUpstream, slot: Slot): string | undefined {
  if (fixed.size === 0) return undefined;
  if (fixed.has(slot.name)) return slot.name;
  return slot.in === 'header'
    ? [...fixed.keys()].find((name) => name.toLowerCase() === slot.name.toLowerCase())
    : undefined;
}

/** Whether a credential or a configured header takes the place of a parameter. */
function isSupplied(document: JsonObject, upstream: RestUpstream, operation: Operation, slot: Slot): boolean {
  const { headers, forwardHeaders, auth } = upstream;
  const name = slot.in === 'header' ? slot.name.toLowerCase() : slot.name;
  if (slot.in === 'header' && (headers.has(name) || forwardHeaders.includes(name))) return true;
  if (slot.in === 'cookie' && `; ${headers.get('cookie')}`.replaceAll(/; */g, ';').includes(`;${name}=`))
    return true;
  const key = placedKey(auth);
  if (key?.in === slot.in && key.name === name) return true;
  for (const [schemeName, scheme] of schemesOf(document)) {
    if (scheme.in !== slot.in || scheme.name !== name) continue;
    if (requirementOf(document, operation)?.some((choice) => choice.includes(schemeName)) ?? true)
      return true;
  }
  return false;
}

const byLocation = memoize((operation: Operation): readonly Slot[] =>
  slotsOf(operation).toSorted((a, b) => ORDER.indexOf(a.in) - ORDER.indexOf(b.in)),
);

/** The inputs that a caller gives: path, query, header and cookie parameters, then the body. */
export function argumentSlots(
  document: JsonObject,
  upstream: RestUpstream,
  operation: Operation,
): readonly Slot[] {
  const slots = byLocation(operation);
  const isOpen = (slot: Slot): boolean =>
    fixedNameOf(upstream, slot) === undefined &&
    (slot.in === 'field' || !isSupplied(document, upstream, operation, slot));
  return slots.every(isOpen) ? slots : slots.filter(isOpen);
}

/** The inputs that get a value, in the order given. */
export function bindSlots<S extends Slot>(
  upstream: RestUpstream,
  slots: readonly S[],
  names: ReadonlyMap<Slot, string>,
): Binding<S>[] {
  return slots.flatMap((slot) => {
    const fixedName = fixedNameOf(upstream, slot);
    const binding = {
      slot,
      argument: names.get(slot),
      fixed: fixedName === undefined ? undefined : upstream.fixed.get(fixedName),
    };
    return binding.argument === undefined && fixedName === undefined ? [] : [binding];
  });
}
