import type { Json, JsonObject } from '../../model/json.ts';
import { positionsOf } from './positions.ts';

/** An object's entries as they were written. JavaScript puts keys that look like numbers first. */
export function entriesAsWritten(
  object: JsonObject,
  text: string | undefined,
  path: readonly string[],
): [string, Json | undefined][] {
  const entries = Object.entries(object);
  if (text === undefined || !entries.some(([key]) => /^\d+$/.test(key))) return entries;
  const paths = entries.map(([key]) => [...path, key]);
  const offsets = positionsOf(text, paths);
  return entries
    .map((entry, index) => ({ entry, offset: offsets[index]! }))
    .sort((a, b) => a.offset - b.offset)
    .map(({ entry }) => entry);
}
