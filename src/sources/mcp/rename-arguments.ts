import { asList, asObject, isList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { quote } from '../../model/quote.ts';
import type { Argument } from '../../model/source.ts';
import { moveReferences } from '../../protocol/schema-walk.ts';

/** By the upstream's name. */
export type Changes = ReadonlyMap<string, Argument>;

/** The keywords whose schemas describe the same object as their parent does. */
const IN_PLACE = new Set(['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else']);
const DEPENDENT = new Set(['dependencies', 'dependentRequired', 'dependentSchemas']);

type Entry = [string, Json | undefined];
const mapEntries = (object: JsonObject, change: (entry: Entry) => Entry): JsonObject =>
  Object.fromEntries(Object.entries(object).map(change));

/** Takes a schema, or a list of schemas or of names. */
function rename(value: Json | undefined, changes: Changes): Json {
  const nameOf = (name: string): string => changes.get(name)?.name ?? name;
  if (typeof value === 'string') return nameOf(value);
  if (!isObject(value)) return isList(value) ? value.map((item) => rename(item, changes)) : (value ?? null);

  function changeProperty([name, schema]: Entry): Entry {
    const description = changes.get(name)?.description;
    return [nameOf(name), description === undefined ? schema : { ...asObject(schema), description }];
  }
  const changeDependent = ([name, needs]: Entry): Entry => [nameOf(name), rename(needs, changes)];
  return mapEntries(value, ([key, inner]) => {
    if (key === 'properties') return [key, mapEntries(asObject(inner), changeProperty)];
    if (DEPENDENT.has(key)) return [key, mapEntries(asObject(inner), changeDependent)];
    if (key === 'required') return [key, rename(asList(inner), changes)];
    return [key, IN_PLACE.has(key) ? rename(inner, changes) : inner];
  });
}

/** An input schema with its top-level properties under their exposed names and descriptions. */
export function exposeSchema({ $id, ...schema }: JsonObject, changes: Changes): JsonObject {
  // Generators write a repeated schema as a reference to the first property that has it.
  const move = (reference: string) =>
    reference.replace(/(?<=^#\/properties\/)[^/]+/, (name) => changes.get(name)?.name ?? name);
  return { ...($id !== undefined && { $id }), ...asObject(moveReferences(rename(schema, changes), move)) };
}

/** Gives a call's arguments the upstream's names back. For a name that was replaced, it gives the message for the model. */
export function createRestorer(changes: Changes): (args: JsonObject) => JsonObject | string {
  const originals = new Map([...changes].map(([original, { name }]) => [name, original]));
  return (args) => {
    const stale = Object.keys(args).find((name) => changes.has(name) && !originals.has(name));
    if (stale !== undefined)
      return `Invalid arguments: ${quote(stale)} is called ${quote(changes.get(stale)!.name)} here.`;
    return mapEntries(args, ([name, value]) => [originals.get(name) ?? name, value]);
  };
}
