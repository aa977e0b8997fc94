import { once } from '../io/lazy.ts';
import { asText, isList, isObject, type Json, type JsonObject } from '../model/json.ts';
import { escapeText } from './escape.ts';
import { type Id, writeResult } from './message.ts';
import type { Part, Wire } from './wire.ts';

/** Below this length, JSON.stringify is the quicker way. */
const LONG = 8192;

/** Stands in a result for a value that is written apart. No input can know it. */
const hole = once(() => crypto.randomUUID());

const spellings = new WeakMap<JsonObject, string>();

/** Notes the JSON from which a result's `structuredContent` was parsed, so that it need not be serialised again. */
export function keepSpelling(value: JsonObject, json: string): void {
  if (json.length >= LONG) spellings.set(value, json);
}

function takeSpelling(value: Json | undefined): string | undefined {
  const json = isObject(value) ? spellings.get(value) : undefined;
  if (json === undefined) return undefined;
  spellings.delete(value as JsonObject);
  // A message is one line. Valid JSON has line breaks only between its tokens.
  return json.replaceAll('\n', '').replaceAll('\r', '');
}

const hasLongText = (block: Json): block is JsonObject & { text: string } =>
  isObject(block) && (asText(block.text)?.length ?? 0) >= LONG;

/** As `writeResult`, but quicker for the long values of a tool's result. */
export function writeToolResult(id: Id, result: JsonObject): Wire {
  const { content, structuredContent } = result;
  const spelling = takeSpelling(structuredContent);
  if (!isList(content) || (spelling === undefined && !content.some(hasLongText)))
    return writeResult(id, result);

  const values: Part[][] = [];
  const holeFor = (parts: Part[]): string => `${hole()}${values.push(parts) - 1}`;
  const [start, ...rest] = writeResult(id, {
    ...result,
    content: content.map((block) =>
      hasLongText(block) ? { ...block, text: holeFor(['"', ...escapeText(block.text), '"']) } : block,
    ),
    structuredContent: spelling === undefined ? structuredContent : holeFor([spelling]),
  }).split(`"${hole()}`);
  const filled = rest.flatMap((piece) => {
    const end = piece.indexOf('"');
    return [...values[Number(piece.slice(0, end))]!, piece.slice(end + 1)];
  });
  return [start!, ...filled];
}
