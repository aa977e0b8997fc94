import { stringifyJson } from '../../io/json.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { type Direction, notesOf } from './keywords.ts';
import { type Link, type Shape, shapeOf } from './shape.ts';

/** A schema of this many values, used more than once, goes under `$defs`. */
const LARGE = 24;
/** Past this nesting a schema goes under `$defs` too, since parsers and stacks have limits. */
const MAX_NESTING = 24;
/** What a property takes besides its name, at the least: `"":{},`. */
const MIN_LINK_BYTES = 6;
const SHED_NOTE = 'Fields left out here; see the API documentation.';

/** The keywords that lead one level down into an object. */
const DESCENDING = new Set(['properties', 'additionalProperties', 'patternProperties']);
/** The keywords that would refuse more if the schema inside them were loosened. */
const NEGATING = new Set(['not', 'if', 'then', 'else']);

/** What a shape is to one tool. */
interface Node {
  readonly shape: Shape;
  /** How many objects lie above its shallowest use. The root is at 0 and arguments at 1. */
  readonly level: number;
  readonly ref: string | undefined;
  uses: number;
}

type Explored = { nodes: Map<JsonObject, Node>; levels: number; isWhole: boolean };

/** Goes down level by level, until the schema is whole or is sure to be over its budget. */
function explore(document: JsonObject, root: Node, direction: Direction, maxBytes: number): Explored {
  const nodes = new Map<JsonObject, Node>();
  let leastBytes = 0;
  let current = [root];
  for (let level = 0; ; level++) {
    const reach = ({ use: { core, ref } }: Link, at: number, into: Node[]): void => {
      let node = nodes.get(core);
      if (!node) {
        nodes.set(core, (node = { shape: shapeOf[direction](document, core), level: at, ref, uses: 0 }));
        into.push(node);
      }
      node.uses++;
    };
    // Items and branches are on the level of what holds them, so the list grows while it is read.
    for (const { shape } of current) {
      for (const link of shape.links) {
        if (!DESCENDING.has(link.keyword)) reach(link, level, current);
        else leastBytes += MIN_LINK_BYTES + (typeof link.key === 'string' ? link.key.length : 0);
      }
    }
    if (level > 0 && leastBytes > maxBytes) return { nodes, levels: level, isWhole: false };
    const next: Node[] = [];
    for (const { shape } of current)
      for (const link of shape.links) if (DESCENDING.has(link.keyword)) reach(link, level + 1, next);
    if (next.length === 0) return { nodes, levels: level + 1, isWhole: true };
    current = next;
  }
}

interface Detail {
  /** Objects on this level and below lose their fields. */
  readonly cutAt: number;
  readonly hasNestedNotes: boolean;
}

function put(into: JsonObject, keyword: string, key: Link['key'], schema: JsonObject): void {
  if (key === undefined) into[keyword] = schema;
  else if (key === true) ((into[keyword] ??= []) as Json[]).push(schema);
  else if (key !== '__proto__') ((into[keyword] ??= {}) as JsonObject)[key] = schema;
  else into[keyword] = { ...(into[keyword] as JsonObject), [key]: schema };
}

function render(root: Node, nodes: Explored['nodes'], { cutAt, hasNestedNotes }: Detail): JsonObject {
  const written = new Map<Node, { schema: JsonObject; size: number } | undefined>();
  const names = new Map<Node, string>();
  const taken = new Set<string>();
  const stubs = new Map<string, JsonObject>();
  const isLoosened = cutAt !== Infinity;

  function define(node: Node, isArgument: boolean): JsonObject {
    if (!names.has(node)) {
      const base =
        /[^/]*$/
          .exec(node.ref ?? '')![0]
          .replaceAll(/[^\w.-]/g, '')
          .replace(/^_+/, '')
          .slice(-48) || 'Schema';
      const name = taken.has(base) ? `_${names.size}_${base}` : base;
      taken.add(name);
      names.set(node, name);
    }
    const $ref = `#/$defs/${names.get(node)}`;
    // Some clients send an argument as a string unless they see its type.
    return isArgument && node.shape.constraints['type'] === 'object' ? { type: 'object', $ref } : { $ref };
  }

  function stub({ constraints: { type = 'object' } }: Shape): JsonObject {
    const key = stringifyJson(type);
    const items = key.includes('array') ? { items: {} } : {};
    if (!stubs.has(key)) stubs.set(key, { type, ...items, description: SHED_NOTE });
    return stubs.get(key)!;
  }

  function write(node: Node, nesting: number): { schema: JsonObject; size: number } {
    const { constraints, links } = node.shape;
    written.set(node, undefined);
    const schema = { ...constraints };
    let size = 1 + ((constraints['enum'] as Json[] | undefined)?.length ?? 0) / 2;
    for (const { keyword, key, use } of links) {
      if (isLoosened && NEGATING.has(keyword)) continue;
      const child = nodes.get(use.core)!;
      const hasNotes = hasNestedNotes || node === root;
      const notes =
        hasNotes && (use.notes ? { ...child.shape.notes, ...notesOf(use.notes) } : child.shape.notes);
      let inner: JsonObject;
      if (child.level >= cutAt && child.shape.links.some((link) => DESCENDING.has(link.keyword))) {
        inner = stub(child.shape);
        if (notes && typeof notes['description'] === 'string')
          inner = { ...inner, ...notes, description: `${notes['description']} (${SHED_NOTE})` };
      } else {
        const done =
          written.has(child) || nesting > MAX_NESTING ? written.get(child) : write(child, nesting + 1);
        const isInline = done && !names.has(child) && (child.uses === 1 || done.size < LARGE);
        inner = isInline ? done.schema : define(child, node === root);
        size += isInline ? done.size : 1;
        if (notes) inner = { ...inner, ...notes };
      }
      size += notes ? 2 : 0;
      const holder = isLoosened && keyword === 'oneOf' ? 'anyOf' : keyword;
      const isRepeat = holder === 'anyOf' && (schema[holder] as Json[] | undefined)?.includes(inner);
      if (!isRepeat) put(schema, holder, key, inner);
    }
    written.set(node, { schema, size });
    return { schema, size };
  }

  const { schema } = write(root, 0);
  const defs: JsonObject = {};
  // Writing one definition may add others, which the iterator then yields too.
  for (const [node, name] of names) defs[name] = (written.get(node) ?? write(node, 0)).schema;
  return names.size > 0 ? { ...schema, $defs: defs } : schema;
}

/**
 * A self-contained JSON Schema that fits `maxBytes` where its top level allows. It sheds nested notes first, and
 * then the deepest levels.
 */
export function publish(
  document: JsonObject,
  shape: Shape,
  direction: Direction,
  maxBytes: number,
): JsonObject {
  const root: Node = { shape, level: 0, ref: undefined, uses: 1 };
  const { nodes, levels, isWhole } = explore(document, root, direction, maxBytes);
  const fitting = (cutAt: number, hasNestedNotes = false): JsonObject | undefined => {
    const schema = render(root, nodes, { cutAt, hasNestedNotes });
    return Buffer.byteLength(stringifyJson(schema)) <= maxBytes ? schema : undefined;
  };
  let best = isWhole ? (fitting(Infinity, true) ?? fitting(Infinity)) : undefined;
  if (best) return best;
  for (let [low, high] = [2, levels]; low <= high;) {
    const middle = (low + high) >> 1;
    const schema = fitting(middle);
    if (schema) [best, low] = [schema, middle + 1];
    else high = middle - 1;
  }
  return best ?? render(root, nodes, { cutAt: 1, hasNestedNotes: false });
}
