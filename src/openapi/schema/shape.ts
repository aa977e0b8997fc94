import { asList, asObject, isList, isObject, type Json, type JsonObject } from '../../model/json.ts';
import { leniently, ownValue, perDocument, refOf, targetOf } from '../refs.ts';
import { branchesOf, flattenLeniently, hasLogic, noteOf, UNIONS, type Use } from './flatten.ts';
import { constraintsOf, type Direction, isNullable, namesIn, portablePattern } from './keywords.ts';

/** A schema inside another: `keyword` holds it directly, in a list (`true`), or under a name. */
export interface Link {
  readonly keyword: string;
  readonly key?: string | true;
  readonly use: Use;
}

/** One schema, converted once for its document. The schemas inside it are converted when they are reached. */
export interface Shape {
  readonly constraints: JsonObject;
  readonly links: readonly Link[];
}

type Add = (keyword: string, schema: Json | undefined, key?: string | true) => void;

const NULL: JsonObject = { type: 'null' };

/** A property that does not travel in this direction, or that no value satisfies. */
export const isWithheld = (schema: Json | undefined, use: Use, direction: Direction): boolean =>
  schema === false || noteOf(use, direction === 'input' ? 'readOnly' : 'writeOnly') === true;

function addItems(schema: JsonObject, constraints: JsonObject, add: Add, direction: Direction): void {
  const { items, prefixItems, additionalItems, contains } = schema;
  const tuple = asList(isList(items) ? items : prefixItems);
  const rest = isList(items) ? additionalItems : items;
  for (const item of tuple) add('prefixItems', item, true);
  if (rest === false) constraints.maxItems = tuple.length;
  // Draft-07 knows no prefixItems, and would hold a result's first items to the schema of the rest.
  if (isObject(rest) && (tuple.length === 0 || direction === 'input')) add('items', rest);
  else if ([constraints.type].flat().includes('array')) constraints.items = {};
  if (isObject(contains)) add('contains', contains);
}

/**
 * Whether each branch requires a property that no other mentions. Most other uses of `oneOf` have branches that
 * overlap by accident, which would refuse every value that fits two.
 */
function isExclusive(document: JsonObject, branches: readonly Json[]): boolean {
  const cores = branches.map((branch) => flattenLeniently(document, branch).core);
  const mentions = new Map<string, number>();
  for (const { properties, required } of cores) {
    for (const name of new Set([...Object.keys(asObject(properties)), ...namesIn(required)]))
      mentions.set(name, (mentions.get(name) ?? 0) + 1);
  }
  const isSent = (schema: Json | undefined): boolean =>
    !isWithheld(schema, flattenLeniently(document, schema), 'input');
  return cores.every(({ properties, required }) =>
    namesIn(required).some((name) => mentions.get(name) === 1 && isSent(asObject(properties)[name])),
  );
}

/** A branch with what its holder says of properties: a withheld one is withheld there too, and the others are admitted. */
function under(document: JsonObject, holder: JsonObject, branch: Json, direction: Direction): Json {
  if (!holder.properties) return branch;
  const { core, notes } = flattenLeniently(document, branch);
  const own = asObject(core.properties);
  const required = namesIn(core.required);
  const isClosed = (core.additionalProperties ?? core.unevaluatedProperties) === false;
  const changes = Object.entries(asObject(holder.properties)).flatMap(([name, child]): [string, Json][] => {
    const isOwn = Object.hasOwn(own, name);
    if (!isWithheld(child, flattenLeniently(document, child), direction))
      return isClosed && !isOwn ? [[name, {}]] : [];
    return isOwn || required.includes(name) || hasLogic(core) ? [[name, false]] : [];
  });
  return changes.length === 0
    ? branch
    : { ...core, ...notes, properties: { ...own, ...Object.fromEntries(changes) } };
}

/** Look-arounds and back-references, which a check in linear time passes over. */
const BACKTRACKS = /\(\?<?[=!]|\\[1-9k]/;

/** Whether all of a schema is enforced. Under `not` or `if`, a part that passes unchecked would refuse valid values. */
function isEnforced(document: JsonObject, schema: JsonObject): boolean {
  const target = Object.keys(schema).length === 1 && refOf(schema);
  return enforces(document, target ? leniently(() => targetOf(document, target)) : schema);
}

const enforces = perDocument((document, schema: Json | undefined): boolean => {
  if (schema === undefined) return false;
  const reached = new Set<Json | undefined>([schema]);
  for (const value of reached) {
    if (typeof value !== 'object' || value === null) continue;
    const { format, pattern } = value as JsonObject;
    if (typeof format === 'string' && !/^(?:int\d+|float|double)$/.test(format)) return false;
    if (typeof pattern === 'string' && (portablePattern(pattern) === undefined || BACKTRACKS.test(pattern)))
      return false;
    const ref = refOf(value);
    const target = ref === undefined ? null : leniently(() => targetOf(document, ref));
    if (target === undefined) return false;
    for (const inner of [target, ...Object.values(value as JsonObject)]) reached.add(inner);
  }
  return true;
});

function addLogic(document: JsonObject, schema: JsonObject, add: Add, direction: Direction): void {
  const partsAt = (keyword: string): Json[] =>
    asList(schema[keyword])
      .filter((part) => part !== false)
      .map((part) => under(document, schema, part, direction));
  for (const union of UNIONS) {
    const branches = partsAt(union);
    if (branches.length === 0) continue;
    if (union === 'oneOf' && asList(schema.anyOf).length > 0) {
      add('allOf', { oneOf: branches, nullable: isNullable(schema) }, true);
      continue;
    }
    const mayBeExclusive =
      union === 'oneOf' && direction === 'input' && !isNullable(schema) && !schema.discriminator;
    const keyword = mayBeExclusive && isExclusive(document, branches) ? 'oneOf' : 'anyOf';
    for (const branch of branches) add(keyword, branch, true);
    if (isNullable(schema)) add(keyword, NULL, true);
  }
  for (const part of partsAt('allOf')) add('allOf', part, true);
  // A result's schema is loosened, and the negation of something looser is stricter.
  if (direction === 'output') return;
  if (isObject(schema.not) && Object.keys(schema.not).length > 0 && isEnforced(document, schema.not))
    add('not', schema.not);
  if (!isObject(schema.if)) return;
  if (isEnforced(document, schema.if)) {
    for (const keyword of ['if', 'then', 'else'])
      if (isObject(schema[keyword])) add(keyword, schema[keyword]);
  } else add('allOf', { anyOf: [schema.then ?? {}, schema.else ?? {}] }, true);
}

const SCALARS = new Set<Json | undefined>(['string', 'integer', 'number', 'boolean']);

function convert(document: JsonObject, schema: JsonObject, direction: Direction): Shape {
  const constraints = constraintsOf(schema, direction);
  // Most schemas are scalars with no other schema inside.
  if (SCALARS.has(schema.type) && !hasLogic(schema)) return { constraints, links: [] };
  const links: Link[] = [];
  const add: Add = (keyword, child, key) =>
    links.push({ keyword, key, use: flattenLeniently(document, child) });
  const { properties, required, patternProperties, propertyNames } = schema;

  const isSent = new Map<string, boolean>();
  for (const [name, child] of Object.entries(asObject(properties))) {
    const use = flattenLeniently(document, child);
    isSent.set(name, !isWithheld(child, use, direction));
    if (isSent.get(name)) links.push({ keyword: 'properties', key: name, use });
  }
  const others = schema.additionalProperties ?? schema.unevaluatedProperties;
  // Branches and subtypes bring properties of their own.
  const isClosed =
    others === false && !schema.discriminator && !patternProperties && branchesOf(schema).length === 0;
  const isWithheldBelow = (name: string): boolean =>
    branchesOf(schema).some((branch) => {
      const child = ownValue(flattenLeniently(document, branch).core.properties, name);
      return isWithheld(child, flattenLeniently(document, child), direction);
    });
  const needed = required
    ? namesIn(required).filter((name) => isSent.get(name) ?? !(isClosed || isWithheldBelow(name)))
    : [];
  if (needed.length > 0) constraints.required = needed;
  if (isClosed || others === true) constraints.additionalProperties = others;
  if (isObject(others)) add('additionalProperties', others);
  for (const [pattern, child] of Object.entries(asObject(patternProperties))) {
    const portable = portablePattern(pattern);
    if (portable !== undefined) add('patternProperties', child, portable);
  }
  if (isObject(propertyNames)) add('propertyNames', propertyNames);

  addItems(schema, constraints, add, direction);
  if (hasLogic(schema)) addLogic(document, schema, add, direction);
  return { constraints, links };
}

/** The shape of a flattened schema. */
export const shapeOf = {
  input: perDocument((document, core: JsonObject) => convert(document, core, 'input')),
  output: perDocument((document, core: JsonObject) => convert(document, core, 'output')),
};
