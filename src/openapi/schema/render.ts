import { asList, asText, type Json, type JsonObject } from '../../model/json.ts';
import { descends, type Explored, type Node } from './explore.ts';
import { addNotes } from './keywords.ts';
import type { Link, Shape } from './shape.ts';

/** A schema of this many values, used more than once, goes under `$defs`. */
const LARGE = 24;
/** Past this nesting a schema goes under `$defs` too, since parsers and stacks have limits. */
const MAX_NESTING = 24;
const SHED_NOTE = 'Fields not shown.';

/** The keywords that could refuse more if the schema inside them were loosened. */
const NEGATING = new Set(['not', 'if', 'then', 'else']);

export interface Detail {
  /** Objects on this level and below lose their fields. */
  readonly cutAt: number;
  readonly hasNestedNotes: boolean;
}

interface Written {
  readonly schema: JsonObject;
  /** Roughly, how many values it holds. */
  readonly size: number;
}

function put(into: JsonObject, keyword: string, key: Link['key'], schema: JsonObject): void {
  if (key === undefined) into[keyword] = schema;
  else if (key === true) ((into[keyword] ??= []) as Json[]).push(schema);
  else if (key !== '__proto__') ((into[keyword] ??= {}) as JsonObject)[key] = schema;
  else into[keyword] = { ...(into[keyword] as JsonObject), [key]: schema };
}

/** The last key of a reference, in characters that no pointer needs to escape. */
function nameFor(ref = ''): string {
  const key = ref.slice(ref.lastIndexOf('/') + 1);
  return (
    key
      .replaceAll(/[^\w.-]/g, '')
      .slice(-48)
      .replace(/^_+/, '') || 'Schema'
  );
}

/** What is left of a shape that is shed. */
function opened({ constraints: { type }, links }: Shape): JsonObject {
  if ([type].flat().includes('array')) return { type, items: {} };
  return type !== undefined || links.some(({ keyword }) => keyword === 'properties')
    ? { type: type ?? 'object' }
    : {};
}

/** Writes a schema out. Each shape is written once, so the work is linear however much is shared. */
export function render({ root, nodes }: Explored, { cutAt, hasNestedNotes }: Detail): JsonObject {
  // A node that is being written is here without a value: to meet it again is recursion.
  const written = new Map<Node, Written | undefined>();
  const names = new Map<Node, string>();
  const taken = new Set<string>();
  const isLoosened = cutAt !== Infinity;

  function refer(node: Node, isArgument: boolean): JsonObject {
    if (!names.has(node)) {
      const name = nameFor(node.ref);
      names.set(node, taken.has(name) ? `_${names.size}_${name}` : name);
      taken.add(name);
    }
    const $ref = `#/$defs/${names.get(node)}`;
    // Some clients send an argument as a string unless they see its type.
    return isArgument && node.shape.constraints.type === 'object' ? { type: 'object', $ref } : { $ref };
  }

  function write(node: Node, nesting: number): Written {
    const { constraints, links } = node.shape;
    const hasNotes = hasNestedNotes || node === root;
    const schema: JsonObject = Object.assign({}, constraints);
    let size = 1 + asList(constraints.enum).length / 2;
    let shedBranches: Set<string> | undefined;
    written.set(node, undefined);

    for (const { keyword, key, use } of links) {
      if (isLoosened && NEGATING.has(keyword)) continue;
      const holder = isLoosened && keyword === 'oneOf' ? 'anyOf' : keyword;
      const child = nodes.get(use.core)!;
      const { shape } = child;
      const isShed = child.level >= cutAt && shape.links.some(descends);
      let inner: JsonObject;
      if (isShed) {
        inner = opened(shape);
        const type = JSON.stringify(inner);
        if (holder === 'anyOf' && shedBranches?.has(type)) continue;
        if (holder === 'anyOf') (shedBranches ??= new Set()).add(type);
      } else if (shape.links.length === 0 && shape.constraints.enum === undefined) {
        inner = Object.assign({}, shape.constraints);
      } else {
        const done =
          written.has(child) || nesting > MAX_NESTING ? written.get(child) : write(child, nesting + 1);
        const isInline = done && !names.has(child) && (child.uses === 1 || done.size < LARGE);
        inner = isInline ? Object.assign({}, done.schema) : refer(child, node === root);
        if (isInline) size += done.size - 1;
      }
      if (hasNotes) addNotes(use.core, inner);
      if (hasNotes && use.notes) addNotes(use.notes, inner);
      const description = asText(inner.description);
      if (isShed) inner.description = description ? `${description} (${SHED_NOTE})` : SHED_NOTE;
      size += description ? 3 : 1;
      put(schema, holder, key, inner);
    }
    const done = { schema, size };
    written.set(node, done);
    return done;
  }

  const { schema } = write(root, 0);
  // Writing one definition may add others, which the iterator then yields too.
  for (const [node, name] of names) put(schema, '$defs', name, (written.get(node) ?? write(node, 0)).schema);
  return schema;
}
