import type { JsonObject } from '../../model/json.ts';
import type { Direction } from './keywords.ts';
import { type Link, type Shape, shapeOf } from './shape.ts';

/** What a property takes besides its name, at the least: `"":{},`. */
const MIN_LINK_BYTES = 6;

const DESCENDING = new Set(['properties', 'additionalProperties', 'patternProperties']);

/** Whether a link leads one level down: into an object, or into a list of lists. Other items and branches do not. */
export const descends = ({ keyword, use }: Link): boolean =>
  DESCENDING.has(keyword) || (keyword === 'items' && use.core.items !== undefined);

/** What a shape is to one tool. */
export interface Node {
  readonly shape: Shape;
  /** How many objects lie above its shallowest use. The root is at 0 and arguments are at 1. */
  readonly level: number;
  readonly ref: string | undefined;
  uses: number;
}

export interface Explored {
  readonly root: Node;
  /** By flattened schema. */
  readonly nodes: ReadonlyMap<JsonObject, Node>;
  /** The first level whose fields were not reached. */
  readonly levels: number;
  readonly isWhole: boolean;
}

/** Goes down level by level, until the schema is whole or is sure to be over its budget. */
export function explore(
  document: JsonObject,
  shape: Shape,
  direction: Direction,
  maxBytes: number,
): Explored {
  const root: Node = { shape, level: 0, ref: undefined, uses: 1 };
  const nodes = new Map<JsonObject, Node>();
  function reach({ use: { core, ref } }: Link, level: number, into: Node[]): void {
    let node = nodes.get(core);
    if (!node) {
      nodes.set(core, (node = { shape: shapeOf[direction](document, core), level, ref, uses: 0 }));
      into.push(node);
    }
    node.uses++;
  }

  let leastBytes = 0;
  for (let level = 0, current = [root]; ; level++) {
    const downward: Link[] = [];
    // The list grows while it is read.
    for (const node of current) {
      for (const link of node.shape.links) {
        if (descends(link)) downward.push(link);
        else reach(link, level, current);
      }
    }
    for (const { key } of downward) leastBytes += MIN_LINK_BYTES + (typeof key === 'string' ? key.length : 0);
    if (downward.length === 0) return { root, nodes, levels: level + 1, isWhole: true };
    if (level > 0 && leastBytes > maxBytes) return { root, nodes, levels: level, isWhole: false };
    current = [];
    for (const link of downward) reach(link, level + 1, current);
  }
}
