import { parseJson } from '../../io/json.ts';
import { memoize } from '../../io/lazy.ts';
import { isList, isObject, type Json, type JsonObject, mapValues } from '../../model/json.ts';
import type { RestUpstream } from '../../model/upstream.ts';
import { innerFields } from '../../openapi/body.ts';
import type { Operation, Slot } from '../../openapi/model.ts';
import { ownValue } from '../../openapi/refs.ts';
import { flattenLeniently, withBranches } from '../../openapi/schema/flatten.ts';
import { typesOf } from '../../openapi/schema/keywords.ts';
import { requirementOf, schemesOf } from '../../openapi/security.ts';
import type { Api } from './api.ts';
import { isPlaceOf, placedKey } from './keys.ts';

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
    ? fixed.keys().find((name) => name.toLowerCase() === slot.name.toLowerCase())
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
  if (key && isPlaceOf(key, slot)) return true;
  for (const [schemeName, scheme] of schemesOf(document)) {
    if (!isPlaceOf(scheme, slot)) continue;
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

/** The fields that `fixed` sets inside a body of one argument. */
export const fixedWithin = ({ document, upstream: { fixed } }: Api, { body }: Operation): Slot[] =>
  fixed.size === 0 ? [] : innerFields(document, body).filter(({ name }) => fixed.has(name));

/** A variable is always text, and so is a number such as 1.10. Where the schema takes no text, it is read as JSON. */
function typed(document: JsonObject, value: Json, schema: Json | undefined): Json {
  const choices = withBranches(document, flattenLeniently(document, schema).core);
  const inner = (pick: (choice: JsonObject) => Json | undefined) => choices.map(pick).find(isObject);
  if (isList(value))
    return value.map((item) =>
      typed(
        document,
        item,
        inner(({ items }) => items),
      ),
    );
  if (isObject(value)) {
    const schemaOf = (key: string) =>
      inner(({ properties, additionalProperties }) => ownValue(properties, key) ?? additionalProperties);
    return mapValues(value, (member, key) => member && typed(document, member, schemaOf(key)));
  }
  const types = choices.flatMap(typesOf);
  if (typeof value !== 'string' || types.length === 0 || types.includes('string')) return value;
  try {
    return parseJson(value);
  } catch {
    return /^[-+]?\d*\.?\d+$/.test(value) ? Number(value) : value;
  }
}

/** The inputs that get a value, in the order given. */
export function bindSlots<S extends Slot>(
  { document, upstream }: Api,
  slots: readonly S[],
  names: ReadonlyMap<Slot, string>,
): Binding<S>[] {
  return slots.flatMap((slot): Binding<S>[] => {
    const fixedName = fixedNameOf(upstream, slot);
    const argument = names.get(slot);
    if (fixedName === undefined) return argument === undefined ? [] : [{ slot, argument }];
    const value = upstream.fixed.get(fixedName)!;
    // Outside the body all is text, so the spelling stays.
    const isInBody = slot.in === 'field' || slot.in === 'body';
    return [{ slot, argument, fixed: isInBody ? typed(document, value, slot.schema) : value }];
  });
}
