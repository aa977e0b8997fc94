import { stringifyJson } from '../../io/json.ts';
import type { JsonObject } from '../../model/json.ts';
import { explore } from './explore.ts';
import type { Direction } from './keywords.ts';
import { render } from './render.ts';
import type { Shape } from './shape.ts';

/**
 * A self-contained JSON Schema that fits `maxBytes` where its top level allows. It sheds nested notes first, and
 * then the deepest levels.
 */
export function publish(
  document: JsonObject,
  root: Shape,
  direction: Direction,
  maxBytes: number,
): JsonObject {
  const explored = explore(document, root, direction, maxBytes);
  const fits = (schema: JsonObject): boolean => Buffer.byteLength(stringifyJson(schema)) <= maxBytes;

  if (explored.isWhole) {
    const whole = render(explored, { cutAt: Infinity, hasNestedNotes: true });
    const isFlat = explored.nodes.values().every(({ shape }) => shape.links.length === 0);
    if (isFlat || fits(whole)) return whole;
    const terse = render(explored, { cutAt: Infinity, hasNestedNotes: false });
    if (fits(terse)) return terse;
  }
  let best: JsonObject | undefined;
  for (let [low, high] = [2, explored.levels]; low <= high;) {
    const cutAt = (low + high) >> 1;
    const schema = render(explored, { cutAt, hasNestedNotes: false });
    if (fits(schema)) [best, low] = [schema, cutAt + 1];
    else high = cutAt - 1;
  }
  return best ?? render(explored, { cutAt: 1, hasNestedNotes: false });
}
