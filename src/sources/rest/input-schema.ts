import { isObject, type JsonObject } from '../../model/json.ts';
import type { Argument } from '../../model/source.ts';
import type { Operation, Slot } from '../../openapi/model.ts';
import { flattenLeniently } from '../../openapi/schema/flatten.ts';
import { typesOf } from '../../openapi/schema/keywords.ts';
import { publish } from '../../openapi/schema/publish.ts';
import type { Link } from '../../openapi/schema/shape.ts';
import type { Api } from './api.ts';

const FILE_NOTE = 'Give the content as base64 or as a data: URL.';
const NEEDED_NOTE = 'Required if any other field of the body is given.';

/** What a caller must know and the schema cannot say. */
function remarksOn(slot: Slot, { body }: Operation): string[] {
  const isFile =
    slot.in === 'body' ? body?.kind === 'bytes' : slot.in === 'field' && body?.files?.has(slot.name);
  const isConditional = slot.isNeeded && !slot.required && body!.slots.length > 1;
  return [...(isFile ? [FILE_NOTE] : []), ...(isConditional ? [NEEDED_NOTE] : [])];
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
    const description =
      override ?? [slot.description?.trim() ?? '', ...remarksOn(slot, operation)].join(' ').trim();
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
  const constraints: JsonObject = { type: 'object' };
  if (slots.length === 0) constraints['properties'] = {};
  if (required.length > 0) constraints['required'] = required;
  constraints['additionalProperties'] = extra !== undefined;
  const { type, properties, ...rest } = publish(
    document,
    { constraints, links },
    'input',
    upstream.maxSchemaBytes,
  );
  return { type, properties, ...rest };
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
