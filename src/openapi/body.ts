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
import { isRequired, nameOf, swaggerEncoding } from './parameters.ts';
import { follow, ownValue, perDocument, Unreadable } from './refs.ts';
import { branchesOf, flatten, flattenLeniently, noteOf } from './schema/flatten.ts';
import { isBinary, namesIn, typesOf } from './schema/keywords.ts';
import { isWithheld } from './schema/shape.ts';

const TEXT: JsonObject = { type: 'string' };
const FILE: JsonObject = { type: 'string', format: 'binary' };
const FILES: JsonObject = { type: 'array', items: FILE };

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
  if (isBytesType(essence) || schema['format'] === 'byte') return 'bytes';
  if (types.includes('string')) return 'text';
  return schema['properties'] ? 'json' : 'bytes';
}

const fieldsIf = (isBodyRequired: boolean) =>
  perDocument((document, schema: JsonObject): readonly Slot[] => {
    const needed = new Set(namesIn(schema['required']));
    const fields: Slot[] = [];
    for (const [name, field] of Object.entries(asObject(schema['properties']))) {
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
  if (schema['discriminator'] || branchesOf(schema).length > 0) return false;
  if (typesOf(schema).some((type) => type !== 'object' && type !== 'null')) return false;
  for (const _ in asObject(schema['properties'])) return true;
  return schema['additionalProperties'] === false && !schema['patternProperties'];
}

const withBranches = (document: JsonObject, schema: JsonObject): JsonObject[] => [
  schema,
  ...branchesOf(schema).map((branch) => flattenLeniently(document, branch).core),
];

/** OpenAPI 3.0 marks a file by its format, and 3.1 by a media type with no text encoding. */
function isFile(schema: JsonObject, encoding: Json | undefined): boolean {
  if (isBinary(schema)) return true;
  const { type, format, properties, contentEncoding, contentMediaType } = schema;
  const mediaType = asText(contentMediaType ?? asObject(encoding)['contentType']);
  if (mediaType === undefined || isJsonType(mediaType) || properties) return false;
  if (contentEncoding || format === 'byte' || format === 'base64') return false;
  return type === undefined || (typesOf(schema).includes('string') && !isTextType(mediaType));
}

/** The schema to publish for a field that holds a file or a list of them, if it does. */
function fileSchema(
  document: JsonObject,
  field: Json | undefined,
  encoding: Json | undefined,
): Json | undefined {
  const { core } = flattenLeniently(document, field);
  for (const schema of withBranches(document, core)) {
    const one = schema['items'] === undefined ? schema : flattenLeniently(document, schema['items']).core;
    if (!isFile(one, encoding)) continue;
    if (schema !== core || isBinary(one)) return field;
    return one === schema ? FILE : FILES;
  }
  return undefined;
}

function filesOf(document: JsonObject, schema: JsonObject, encodings: JsonObject): Map<string, Json> {
  const files = new Map<string, Json>();
  for (const { properties } of withBranches(document, schema)) {
    for (const [name, field] of Object.entries(asObject(properties))) {
      const file = fileSchema(document, field, ownValue(encodings, name));
      if (file !== undefined) files.set(name, file);
    }
  }
  return files;
}

function sentType(declared: string, kind: Body['kind']): string {
  if (kind === 'multipart') return essenceOf(declared).replace('*', 'form-data');
  if (isConcreteType(declared.trim())) return declared.trim();
  return kind === 'json' ? JSON_TYPE : kind === 'text' ? 'text/plain' : BYTES;
}

function bodyOf(document: JsonObject, holder: JsonObject, declared: string, media: JsonObject): Body {
  const required = isRequired(holder);
  const use = flatten(document, media['schema']);
  const { core } = use;
  const kind = kindOf(essenceOf(declared), core);
  const encodings = asObject(media['encoding']);
  const files = kind === 'multipart' || kind === 'form' ? filesOf(document, core, encodings) : undefined;
  const body = {
    kind,
    mediaType: sentType(declared, kind),
    isRange: declared.includes('*'),
    required,
    encodings,
    files: files && new Set(files.keys()),
  };

  if (kind !== 'text' && kind !== 'bytes' && hasFields(core)) {
    const fields = (required ? requiredFields : optionalFields)(document, core);
    const slots = files
      ? fields.map((field) => ({ ...field, schema: files.get(field.name) ?? field.schema }))
      : fields;
    const extra = core['additionalProperties'] ?? (core['patternProperties'] && true);
    return { ...body, slots, extra: extra === true || isObject(extra) ? extra : undefined };
  }
  let schema = media['schema'];
  if (kind === 'bytes') schema = FILE;
  else if (
    kind === 'text' &&
    (typesOf(core).length === 0 || typesOf(core).some((type) => /^(?:object|array)$/.test(type)))
  )
    schema = { ...TEXT, contentMediaType: essenceOf(body.mediaType) };
  const description = asText(holder['description']) || asText(noteOf(use, 'description'));
  return { ...body, slots: [{ name: 'body', in: 'body', required, description, schema }] };
}

function swaggerForm(document: JsonObject, fields: readonly JsonObject[], consumes: readonly string[]): Body {
  const byName = (make: (field: JsonObject) => Json): JsonObject =>
    Object.fromEntries(fields.map((field) => [nameOf(field)!, make(field)]));
  const required = fields.filter(isRequired).map((field) => nameOf(field)!);
  const takes = (mediaType: string): boolean => consumes.some((one) => essenceOf(one) === mediaType);
  const hasFile = fields.some((field) => isBinary(field) || isBinary(asObject(field['items'])));
  return bodyOf(
    document,
    { required: required.length > 0 },
    hasFile || (takes(MULTIPART) && !takes(FORM)) ? MULTIPART : FORM,
    {
      schema: { type: 'object', properties: byName((field) => field['schema'] ?? field), required },
      encoding: byName((field) => (field['type'] === 'array' ? swaggerEncoding(field, 'form') : {})),
    },
  );
}

const openApiBody = perDocument((document, holder: JsonObject): Body | null => {
  const content = asObject(holder['content']);
  const read = (mediaType: string): Body =>
    bodyOf(document, holder, mediaType, asObject(follow(document, content[mediaType])));
  const mediaTypes = Object.keys(content);
  const best = preferred(mediaTypes);
  if (best === undefined) return null;
  const body = read(best);
  const multipart = body.files?.size ? mediaTypes.find((one) => essenceOf(one) === MULTIPART) : undefined;
  return multipart === undefined ? body : read(multipart);
});

/** The body of an operation, from its `requestBody` or from Swagger's `body` and `formData` parameters. */
export function readBody(
  document: JsonObject,
  raw: JsonObject,
  declared: readonly JsonObject[],
): Body | undefined {
  const holder = follow(document, raw['requestBody']);
  if (isObject(holder)) return openApiBody(document, holder) ?? undefined;
  if (holder) throw new Unreadable('its requestBody is not an object');

  const whole = declared.find((parameter) => parameter['in'] === 'body');
  const fields = declared.filter((parameter) => parameter['in'] === 'formData');
  if (!whole && fields.length === 0) return undefined;
  const consumes = asList(raw['consumes'] ?? document['consumes']).filter((one) => typeof one === 'string');
  return whole
    ? bodyOf(document, whole, preferred(consumes) ?? JSON_TYPE, whole)
    : swaggerForm(document, fields, consumes);
}
