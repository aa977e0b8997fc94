import { isObject, type JsonObject } from '../../model/json.ts';
import type { Argument } from '../../model/source.ts';
import { shorten } from '../../openapi/describe.ts';
import type { Operation, Slot } from '../../openapi/model.ts';
import { flattenLeniently } from '../../openapi/schema/flatten.ts';
import { typesOf } from '../../openapi/schema/keywords.ts';
import { publish } from '../../openapi/schema/publish.ts';
import type { Link } from '../../openapi/schema/shape.ts';
import type { Api } from './api.ts';

/** A shared parameter repeats its description in hundreds of tools. */
const MAX_DESCRIPTION = 768;
const FILE_NOTE = 'Give the content as base64 or as a data: URL.';
const NEEDED_NOTE = 'Required if any other field of the body is given.';

/** The document's words, and what a caller must know that the schema cannot say. */
function describe(slot: Slot, { body }: Operation): string {
  let text = shorten(slot.description?.trim() ?? '', MAX_DESCRIPTION);
  if (slot.in === 'body' ? body!.kind === 'bytes' : slot.in === 'field' && body!.files?.has(slot.name))
    text += ` ${FILE_NOTE}`;
  if (slot.isNeeded && !slot.required && body!.slots.length > 1) text += ` ${NEEDED_NOTE}`;
  return text.trimStart();
}

/** The published schema of a tool's arguments, which are in the order of their slots. */
export function inputSchemaOf(
  { document, upstream }: Api,
  operation: Operation,
  slots: readonly Slot[],
  args: readonly Argument[],
): JsonObject {
  const required: string[] = [];
  const links = slots.map((slot, index): Link => {
    const { name, description: override } = args[index]!;
    const { core, notes, ref } = flattenLeniently(document, slot.schema);
    const description = override ?? describe(slot, operation);
    if (slot.required) required.push(name);
    return {
      keyword: 'properties',
      key: name,
      use: { core, ref, notes: description ? { ...notes, description } : notes },
    };
  });
  const extra = operation.body?.extra;
  if (isObject(extra))
    links.push({ keyword: 'additionalProperties', use: flattenLeniently(document, extra) });
  // Properties that are there from the start keep their place before the other keywords.
  const constraints: JsonObject = { type: 'object', properties: slots.length === 0 ? {} : undefined };
  if (required.length > 0) constraints['required'] = required;
  constraints['additionalProperties'] = extra !== undefined;
  return publish(document, { constraints, links }, 'input', upstream.maxSchemaBytes);
}

/** The fields of Tyk's expanded shape that say where each argument goes. */
export function placesOf(
  document: JsonObject,
  operation: Operation,
  names: ReadonlyMap<Slot, string>,
): JsonObject {
  const byArgument = <S extends Slot>(
    slots: readonly S[],
    make: (slot: S) => JsonObject | string,
  ): JsonObject =>
    Object.fromEntries(slots.filter((slot) => names.has(slot)).map((slot) => [names.get(slot)!, make(slot)]));
  const slots = [...names.keys()];
  return {
    parameterLocations: byArgument(slots, (slot) => (slot.in === 'field' ? `body.${slot.name}` : slot.in)),
    parameterSourceNames: byArgument(slots, (slot) => slot.name),
    parameterSerializations: byArgument(
      operation.parameters,
      ({ name, in: location, style, explode, schema }) => ({
        sourceName: name,
        location,
        style,
        explode,
        schemaType: typesOf(flattenLeniently(document, schema).core).find((type) => type !== 'null'),
      }),
    ),
    parameterOrder: [...names.values()],
    requestBodyContentType: operation.body?.mediaType,
  };
}
