import { asList, asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import {
  BYTES,
  essenceOf,
  FORM,
  isBytesType,
  isConcreteType,
  isJsonType,
  isTextType,
  JSON_TYPE,
  MULTIPART,
} from './media.ts';
import type { Body, Slot } from './model.ts';
import { type Drop, isRequired, nameOf, swaggerEncoding } from './parameters.ts';
import { follow, perDocument, Unreadable } from './refs.ts';
import { branchesOf, flatten, flattenLeniently, noteOf, withBranches } from './schema/flatten.ts';
import { isBinary, namesIn, typesOf } from './schema/keywords.ts';
import { isWithheld } from './schema/shape.ts';
import { FILE, uploadAt, uploadsOf } from './uploads.ts';

const TEXT: JsonObject = { type: 'string' };

const isAnyType = (essence: string): boolean => /^(?:\*|application)\/\*(?:\+json)?$/.test(essence);

/** The order of preference. JSON Patch comes after other JSON, as it is often listed with a schema that is not its own. */
const PREFERENCES: readonly ((essence: string) => boolean)[] = [
  (essence) => essence === JSON_TYPE,
  (essence) => isJsonType(essence) && !/json-patch|\*/.test(essence),
  (essence) => isJsonType(essence) && !essence.includes('*'),
  isAnyType,
  (essence) => essence === FORM,
  (essence) => essence === MULTIPART,
  isTextType,
  (essence) => essence === BYTES,
  () => true,
];

/** Ties go by spelling, so that the order of keys decides nothing. */
function preferred(mediaTypes: readonly string[]): string | undefined {
  if (mediaTypes.length < 2) return mediaTypes[0];
  const rank = (mediaType: string): number => PREFERENCES.findIndex((is) => is(essenceOf(mediaType)));
  return mediaTypes.toSorted().sort((a, b) => rank(a) - rank(b))[0];
}

function kindOf(essence: string, schema: JsonObject): Body['kind'] {
  const types = typesOf(schema);
  if (isBinary(schema)) return 'bytes';
  if (isJsonType(essence) || isAnyType(essence)) return 'json';
  if (essence === FORM) return types.includes('string') ? 'text' : 'form';
  if (essence.startsWith('multipart/')) return types.includes('string') ? 'text' : 'multipart';
  if (isTextType(essence) && !essence.startsWith('image/')) return 'text';
  if (isBytesType(essence) || schema.format === 'byte') return 'bytes';
  if (types.includes('string')) return 'text';
  return schema.properties ? 'json' : 'bytes';
}

const lettersOf = (name: string): string => name.replaceAll(/[\s_.-]/g, '').toLowerCase();

/** The declared properties, then the required ones that are not declared, unless they only misspell one that is. */
function propertiesOf(schema: JsonObject, needed: ReadonlySet<string>): [string, Json | undefined][] {
  const properties = asObject(schema.properties);
  const entries = Object.entries(properties);
  const undeclared = [...needed].filter((name) => !Object.hasOwn(properties, name));
  if (undeclared.length === 0) return entries;
  const known = new Set(Object.keys(properties).map(lettersOf));
  for (const name of undeclared)
    if (!known.has(lettersOf(name))) entries.push([name, schema.additionalProperties]);
  return entries;
}

const fieldsIf = (isBodyRequired: boolean) =>
  perDocument((document, schema: JsonObject): readonly Slot[] => {
    const needed = new Set(namesIn(schema.required));
    const fields: Slot[] = [];
    for (const [name, field] of propertiesOf(schema, needed)) {
      const use = flattenLeniently(document, field);
      if (isWithheld(field, use, 'input')) continue;
      const isNeeded = needed.has(name);
      const description = asText(noteOf(use, 'description'));
      fields.push({
        name,
        in: 'field',
        required: isNeeded && isBodyRequired,
        description,
        schema: field,
        isNeeded,
      });
    }
    return fields;
  });
const [requiredFields, optionalFields] = [fieldsIf(true), fieldsIf(false)];

function hasFields(schema: JsonObject): boolean {
  if (schema.discriminator || branchesOf(schema).length > 0) return false;
  if (typesOf(schema).some((type) => type !== 'object' && type !== 'null')) return false;
  for (const _ in asObject(schema.properties)) return true;
  return schema.additionalProperties === false && !schema.patternProperties;
}

/** Text is always sent as UTF-8. */
const OTHER_CHARSET = /(?<=; *charset=)(?!"?utf-8)[^;]+/i;

function sentType(declared: string, kind: Body['kind']): string {
  if (kind === 'multipart') return essenceOf(declared).replace('*', 'form-data');
  if (isConcreteType(declared.trim()))
    return kind === 'bytes' ? declared.trim() : declared.trim().replace(OTHER_CHARSET, 'utf-8');
  return kind === 'json' ? JSON_TYPE : kind === 'text' ? 'text/plain' : BYTES;
}

function bodyOf(document: JsonObject, holder: JsonObject, declared: string, media: JsonObject): Body {
  const required = isRequired(holder);
  const use = flatten(document, media.schema);
  const { core } = use;
  const kind = kindOf(essenceOf(declared), core);
  const encodings = asObject(media.encoding);
  const uploads = kind === 'multipart' || kind === 'form' ? uploadsOf(document, core, encodings) : undefined;
  const body = {
    kind,
    mediaType: sentType(declared, kind),
    isRange: declared.includes('*'),
    required,
    encodings,
    uploads,
  };

  if (kind !== 'text' && kind !== 'bytes' && hasFields(core)) {
    const fields = (required ? requiredFields : optionalFields)(document, core);
    const slots = uploads
      ? fields.map((field) => ({ ...field, schema: uploadAt(uploads, field.name)?.schema ?? field.schema }))
      : fields;
    const extra = core.additionalProperties ?? (core.patternProperties && true);
    return { ...body, slots, extra: extra === true || isObject(extra) ? extra : undefined };
  }
  let schema = media.schema;
  if (kind === 'bytes') schema = FILE;
  else if (
    kind === 'text' &&
    (typesOf(core).length === 0 || typesOf(core).some((type) => /^(?:object|array)$/.test(type)))
  )
    schema = { ...TEXT, contentMediaType: essenceOf(body.mediaType) };
  const description = asText(holder.description) || asText(noteOf(use, 'description'));
  return { ...body, slots: [{ name: 'body', in: 'body', required, description, schema }] };
}

function swaggerForm(document: JsonObject, fields: readonly JsonObject[], consumes: readonly string[]): Body {
  const byName = (make: (field: JsonObject) => Json): JsonObject =>
    Object.fromEntries(fields.map((field) => [nameOf(field)!, make(field)]));
  const required = fields.filter(isRequired).map((field) => nameOf(field)!);
  const takes = (mediaType: string): boolean => consumes.some((one) => essenceOf(one) === mediaType);
  const hasFile = fields.some((field) => isBinary(field) || isBinary(asObject(field.items)));
  return bodyOf(
    document,
    { required: required.length > 0 },
    hasFile || (takes(MULTIPART) && !takes(FORM)) ? MULTIPART : FORM,
    {
      schema: { type: 'object', properties: byName((field) => field.schema ?? field), required },
      encoding: byName((field) => (field.type === 'array' ? swaggerEncoding(field, 'form') : {})),
    },
  );
}

const openApiBody = perDocument((document, holder: JsonObject): Body | null => {
  const content = asObject(holder.content);
  const read = (mediaType: string): Body =>
    bodyOf(document, holder, mediaType, asObject(follow(document, content[mediaType])));
  const mediaTypes = Object.keys(content);
  const best = preferred(mediaTypes);
  if (best === undefined) return null;
  const body = read(best);
  const hasFile = body.uploads && [...body.uploads.named.values(), body.uploads.others].some(Boolean);
  const multipart = hasFile ? mediaTypes.find((one) => essenceOf(one) === MULTIPART) : undefined;
  return multipart === undefined ? body : read(multipart);
});

const ONE_BODY = 'a request has only one body';
const isInBody = ({ in: place }: JsonObject): boolean => place === 'body' || place === 'formData';

function swaggerBody(
  document: JsonObject,
  raw: JsonObject,
  declared: readonly JsonObject[],
  drop: Drop,
): Body | undefined {
  const inputs = declared.filter(isInBody);
  if (inputs.length === 0) return undefined;
  const consumes = asList(raw.consumes ?? document.consumes).filter((one) => typeof one === 'string');
  const whole = inputs.findLast((parameter) => parameter.in === 'body');
  if (!whole) return swaggerForm(document, inputs, consumes);
  for (const other of inputs) if (other !== whole) drop(nameOf(other), ONE_BODY);
  return bodyOf(document, whole, preferred(consumes) ?? JSON_TYPE, whole);
}

/** The body of an operation, from its `requestBody` or from Swagger's `body` and `formData` parameters. */
export function readBody(
  document: JsonObject,
  raw: JsonObject,
  declared: readonly JsonObject[],
  drop: Drop,
): Body | undefined {
  const holder = follow(document, raw.requestBody);
  if (holder && !isObject(holder)) throw new Unreadable('its requestBody is not an object');
  if (holder) for (const other of declared.filter(isInBody)) drop(nameOf(other), ONE_BODY);
  const body = isObject(holder) ? openApiBody(document, holder) : swaggerBody(document, raw, declared, drop);
  if (!body) return undefined;
  // A name that is required but is no property often means the parameter of that name.
  const isParameter = ({ in: place, name, schema }: Slot): boolean =>
    place === 'field' &&
    schema === undefined &&
    declared.some((one) => !isInBody(one) && nameOf(one) === name);
  return body.slots.some(isParameter)
    ? { ...body, slots: body.slots.filter((slot) => !isParameter(slot)) }
    : body;
}

/** The fields that a body of one argument declares, itself or in the branches of its unions. */
export function innerFields(document: JsonObject, body: Body | undefined): Slot[] {
  const whole = body?.slots[0];
  if (whole?.in !== 'body') return [];
  const schemas = withBranches(document, flattenLeniently(document, whole.schema).core);
  const fields = schemas.flatMap((schema) => optionalFields(document, schema));
  return [...new Map(fields.map((field) => [field.name, field])).values()];
}
