import { asObject, isObject, type JsonObject } from '../../model/json.ts';
import type { Argument } from '../../model/source.ts';
import { shorten } from '../../openapi/describe.ts';
import type { Body, Operation, Slot } from '../../openapi/model.ts';
import { flattenLeniently } from '../../openapi/schema/flatten.ts';
import { typesOf } from '../../openapi/schema/keywords.ts';
import { publish } from '../../openapi/schema/publish.ts';
import type { Link } from '../../openapi/schema/shape.ts';
import { uploadAt } from '../../openapi/uploads.ts';
import type { Api } from './api.ts';
import { fixedWithin } from './slots.ts';

/** A shared parameter repeats its description in hundreds of tools. */
const MAX_DESCRIPTION = 768;
const FILE_NOTES = {
  bytes: 'Give the content as base64 or as a data: URL.',
  either: 'Give a file as a data: URL. Any other text is sent as it is.',
  text: undefined,
};
const NEEDED_NOTE = 'Required if any other field of the body is given.';

function fileNoteOf(slot: Slot, body: Body): string | undefined {
  if (slot.in === 'field') return FILE_NOTES[uploadAt(body.uploads, slot.name)?.given ?? 'text'];
  if (slot.in !== 'body' || body.kind !== 'bytes') return undefined;
  return body.isRange
    ? `${FILE_NOTES.bytes} Only a data: URL tells the server its media type.`
    : FILE_NOTES.bytes;
}

/** Whether repairing a name took its letters, or left only a number to tell it from another. */
const isObscured = (original: string, name: string): boolean =>
  /[^\w.-]/.test(original) &&
  (/[^\0-~]|^\W+$/.test(original) || (/_\d+$/.test(name) && !/\d\W*$/.test(original)));

/** The document's words, and what a caller must know that the schema cannot say. */
function describe(slot: Slot, name: string, { body }: Operation): string {
  let text = shorten(slot.description?.trim() ?? '', MAX_DESCRIPTION);
  if (name !== slot.name && isObscured(slot.name, name)) text += ` Sent as ${JSON.stringify(slot.name)}.`;
  const fileNote = body && fileNoteOf(slot, body);
  if (fileNote) text += ` ${fileNote}`;
  if (slot.isNeeded && !slot.required && body!.slots.length > 1) text += ` ${NEEDED_NOTE}`;
  return text.trimStart();
}

/** A schema in which these fields are withheld. */
function without(schema: JsonObject, fields: readonly Slot[]): JsonObject {
  if (fields.length === 0) return schema;
  const withheld = Object.fromEntries(fields.map(({ name }) => [name, false]));
  return { ...schema, properties: { ...asObject(schema.properties), ...withheld } };
}

/** The published schema of a tool's arguments, which are in the order of their slots. */
export function inputSchemaOf(
  api: Api,
  operation: Operation,
  slots: readonly Slot[],
  args: readonly Argument[],
): JsonObject {
  const { document, upstream } = api;
  const required: string[] = [];
  const links = slots.map((slot, index): Link => {
    const { name, description: override } = args[index]!;
    const { core, notes, ref } = flattenLeniently(document, slot.schema);
    const description = override ?? describe(slot, name, operation);
    if (slot.required) required.push(name);
    return {
      keyword: 'properties',
      key: name,
      use: {
        core: slot.in === 'body' ? without(core, fixedWithin(api, operation)) : core,
        ref,
        notes: description ? { ...notes, description } : notes,
      },
    };
  });
  const extra = operation.body?.extra;
  if (isObject(extra))
    links.push({ keyword: 'additionalProperties', use: flattenLeniently(document, extra) });
  // Properties that are there from the start keep their place before the other keywords.
  const constraints: JsonObject = { type: 'object', properties: slots.length === 0 ? {} : undefined };
  if (required.length > 0) constraints.required = required;
  constraints.additionalProperties = extra !== undefined;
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
