import { canonicalJson } from '../../io/json.ts';
import { memoize } from '../../io/lazy.ts';
import { asList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { MAX_DEPTH } from '../../model/limits.ts';
import { cycleAt, leniently, objectAt, perDocument, refOf, targetOf } from '../refs.ts';
import { withNumericBounds } from './keywords.ts';

export const UNIONS = ['oneOf', 'anyOf'] as const;

const MAX_BRANCHES = 10_000;
const ANYTHING: JsonObject = {};
const NOTES = new Set(['title', 'description', 'default', 'deprecated', 'examples', 'readOnly', 'writeOnly']);
const IGNORED = new Set(['example', 'summary', 'xml', 'externalDocs', '$comment']);

/** The one schema that this one stands for, if it adds only notes to it. */
function wrapped(document: JsonObject, schema: JsonObject): Json | undefined {
  const ref = refOf(schema);
  const parts = schema.allOf;
  if (ref === undefined ? asList(parts).length !== 1 : parts !== undefined) return undefined;
  for (const key in schema) {
    const isNote = NOTES.has(key) || IGNORED.has(key) || (key.startsWith('x-') && key !== 'x-nullable');
    if (!isNote && key !== '$ref' && key !== 'allOf') return undefined;
  }
  return ref === undefined ? asList(parts)[0] : targetOf(document, ref);
}

/** One use of a schema. All uses of a component share its `core`, whatever notes each adds. */
export interface Use {
  readonly core: JsonObject;
  readonly notes?: JsonObject;
  /** The last reference on the way. */
  readonly ref?: string;
}

function unwrap(document: JsonObject, schema: Json | undefined): Use {
  let notes: JsonObject | undefined;
  let ref: string | undefined;
  for (let hops = 0; isObject(schema); hops++) {
    const inner = wrapped(document, schema);
    if (inner === undefined) return { core: schema, notes, ref };
    if (hops === MAX_DEPTH) throw cycleAt(ref ?? 'allOf');
    ref = refOf(schema) ?? ref;
    for (const key in schema) if (NOTES.has(key)) (notes ??= {})[key] ??= schema[key];
    schema = inner;
  }
  return { core: ANYTHING, notes, ref };
}

const pairedWith = memoize((a: JsonObject) => memoize((b: JsonObject): JsonObject => ({ allOf: [a, b] })));

/** The same object for the same two, or merging recursive schemas would never come round. */
const both = (a: JsonObject, b: JsonObject): JsonObject => (a === b ? a : pairedWith(a)(b));

function mergeProperties(document: JsonObject, parts: readonly JsonObject[]): JsonObject {
  const merged = new Map<string, Json | undefined>();
  for (const [name, schema] of parts.flatMap(({ properties }) =>
    Object.entries(objectAt(document, properties)),
  )) {
    if (schema === undefined) continue;
    const known = merged.get(name);
    merged.set(name, isObject(known) && isObject(schema) ? both(known, schema) : schema);
  }
  return Object.fromEntries(merged);
}

/** What both lists hold. Where that is nothing, the later list overrides the earlier. */
function common(earlier: readonly Json[], later: readonly Json[]): readonly Json[] {
  const known = new Set(earlier.map(canonicalJson));
  const shared = later.filter((value) => known.has(canonicalJson(value)));
  return shared.length > 0 ? shared : later;
}

function mergeKeyword(key: string, earlier: Json, later: Json): Json {
  if (key === 'enum') return common(asList(earlier), asList(later));
  if (key === 'type')
    return earlier === 'integer' && later === 'number' ? earlier : common([earlier].flat(), [later].flat());
  if (/^(?:items|additionalProperties)$/.test(key) && isObject(earlier) && isObject(later))
    return both(earlier, later);
  if (typeof earlier !== 'number' || typeof later !== 'number') return later;
  if (/^min|Minimum$/.test(key)) return Math.max(earlier, later);
  return /^max|Maximum$/.test(key) ? Math.min(earlier, later) : later;
}

/** Every schema that `schema` is made of, each once, with bases first and itself last. */
function partsOf(document: JsonObject, schema: JsonObject): JsonObject[] {
  const seen = new Set<JsonObject>();
  const parts: JsonObject[] = [];
  function add(part: Json | undefined, depth: number): void {
    if (!isObject(part) || seen.has(part) || depth > MAX_DEPTH) return;
    seen.add(part);
    const ref = refOf(part);
    if (ref !== undefined) add(targetOf(document, ref), depth + 1);
    for (const base of asList(part.allOf)) add(base, depth + 1);
    parts.push(part);
  }
  add(schema, 0);
  return parts;
}

/** Constraints of which one schema can hold only one. Further ones stay behind in `allOf`. */
const SINGULAR = [['oneOf'], ['anyOf'], ['not'], ['pattern'], ['if', 'then', 'else']] as const;

const merge = perDocument((document, schema: JsonObject): JsonObject => {
  const merged = new Map<string, Json>();
  const rest: JsonObject[] = [];
  const parts = partsOf(document, schema);
  for (const part of parts) {
    const apart: string[] = SINGULAR.filter(([key]) => key in part && merged.has(key)).flat();
    if (apart.length > 0) rest.push(Object.fromEntries(apart.map((key) => [key, part[key]])));
    for (const [key, value] of Object.entries(withNumericBounds(part))) {
      if (value === undefined || key === '$ref' || key === 'allOf' || apart.includes(key)) continue;
      // A subtype is one case of its base's discriminator, not a choice among them.
      if (key === 'discriminator' && part !== schema && !UNIONS.some((union) => union in part)) continue;
      const earlier = merged.get(key);
      if (earlier === undefined) merged.set(key, value);
      // OpenAPI 3.0 ignores what stands beside a reference, so in a clash of types the target's holds.
      else if (key === 'type' && '$ref' in part) merged.set(key, mergeKeyword(key, value, earlier));
      else merged.set(key, mergeKeyword(key, earlier, value));
    }
  }
  if (merged.has('properties')) merged.set('properties', mergeProperties(document, parts));
  if (merged.has('required'))
    merged.set(
      'required',
      parts.flatMap(({ required }) => asList(required)),
    );
  if (rest.length > 0) merged.set('allOf', rest);
  return Object.fromEntries(merged);
});

const merged = (document: JsonObject, core: JsonObject): JsonObject =>
  core.allOf === undefined && core.$ref === undefined && refOf(core.properties) === undefined
    ? core
    : merge(document, core);

export const branchesOf = (schema: JsonObject): readonly Json[] => [
  ...asList(schema.oneOf),
  ...asList(schema.anyOf),
];

/** The keywords whose schemas apply to the very value that their holder applies to. */
const LOGIC = new Set<string>([...UNIONS, 'allOf', 'not', 'if', 'then', 'else']);

export function hasLogic(schema: JsonObject): boolean {
  for (const key in schema) if (LOGIC.has(key)) return true;
  return false;
}

/** Drops logic that leads back to its own schema, as when a subtype inherits the union that lists it. No check of it would end. */
const withoutLoop = perDocument((document, schema: JsonObject): JsonObject => {
  const reached = new Set([schema]);
  for (const holder of reached) {
    for (const inner of [...LOGIC].flatMap((key) => holder[key] ?? [])) {
      const next = leniently(() => merged(document, unwrap(document, inner).core));
      if (next === schema)
        return Object.fromEntries(
          Object.entries(schema).filter(([key]) => !LOGIC.has(key) && key !== 'discriminator'),
        );
      if (next && hasLogic(next) && reached.size < MAX_DEPTH) reached.add(next);
    }
  }
  return schema;
});

/** A schema with its references followed and its `allOf` merged, one level deep. Throws an Unreadable. */
export function flatten(document: JsonObject, schema: Json | undefined): Use {
  const use = unwrap(document, schema);
  const flat = merged(document, use.core);
  const core = hasLogic(flat) ? withoutLoop(document, flat) : flat;
  return core === use.core ? use : { core, notes: use.notes, ref: use.ref };
}

/** The same, where a broken reference stands for any value. */
export function flattenLeniently(document: JsonObject, schema: Json | undefined): Use {
  return leniently(() => flatten(document, schema)) ?? { core: ANYTHING };
}

/** A flattened schema and the branches of its unions, however deep. */
export function withBranches(document: JsonObject, schema: JsonObject): JsonObject[] {
  const found = new Set([schema]);
  for (const holder of found) {
    for (const branch of [...branchesOf(holder), ...asList(holder.allOf)])
      if (found.size < MAX_BRANCHES) found.add(flattenLeniently(document, branch).core);
  }
  return [...found];
}

export const noteOf = ({ core, notes }: Use, key: string): Json | undefined => notes?.[key] ?? core[key];
