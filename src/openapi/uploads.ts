import { asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import { essenceOf, isConcreteType, isJsonType, isTextType } from './media.ts';
import type { Upload, Uploads } from './model.ts';
import { ownValue } from './refs.ts';
import { flattenLeniently, hasLogic, withBranches } from './schema/flatten.ts';
import { isBinary, typesOf } from './schema/keywords.ts';

export const FILE: JsonObject = { type: 'string', format: 'binary' };
const FILES: JsonObject = { type: 'array', items: FILE };

/** OpenAPI 3.0 marks a file by its format, and 3.1 by a media type with no text encoding. */
function isBytes(schema: JsonObject, encoding: Json | undefined): boolean {
  if (isBinary(schema)) return true;
  const { type, format, properties, contentEncoding, contentMediaType } = schema;
  const mediaType = asText(contentMediaType ?? asObject(encoding).contentType);
  if (mediaType === undefined || isJsonType(mediaType) || properties) return false;
  if (contentEncoding || format === 'byte' || format === 'base64') return false;
  return type === undefined || (typesOf(schema).includes('string') && !isTextType(mediaType));
}

function mediaTypeOf({ contentMediaType }: JsonObject): string | undefined {
  return typeof contentMediaType === 'string' && isConcreteType(contentMediaType)
    ? contentMediaType
    : undefined;
}

/** How a field holds a file or a list of them, if it does. */
function uploadOf(
  document: JsonObject,
  field: Json | undefined,
  encoding: Json | undefined,
): Upload | undefined {
  const { core } = flattenLeniently(document, field);
  const choices = withBranches(document, core).flatMap((schema) =>
    schema.items === undefined
      ? [schema]
      : withBranches(document, flattenLeniently(document, schema.items).core),
  );
  const file = choices.find((choice) => isBytes(choice, encoding));
  if (!file) {
    const mediaType = choices.map(mediaTypeOf).find(Boolean);
    const isFile = mediaType !== undefined && !isJsonType(mediaType) && essenceOf(mediaType) !== 'text/plain';
    return isFile ? { given: 'text', mediaType, schema: field } : undefined;
  }
  const takesText = choices.some(
    (choice) => typesOf(choice).includes('string') && !isBytes(choice, encoding) && !hasLogic(choice),
  );
  const isPlain = choices.length === 1 && !isBinary(file);
  return {
    given: takesText ? 'either' : 'bytes',
    mediaType: mediaTypeOf(file),
    schema: isPlain ? (file === core ? FILE : FILES) : field,
  };
}

/** The files among the fields of a form or a multipart body. */
export function uploadsOf(document: JsonObject, schema: JsonObject, encodings: JsonObject): Uploads {
  const named = new Map<string, Upload | undefined>();
  let others: Upload | undefined;
  for (const { properties, additionalProperties } of withBranches(document, schema)) {
    for (const [name, field] of Object.entries(asObject(properties)))
      named.set(name, uploadOf(document, field, ownValue(encodings, name)) ?? named.get(name));
    if (isObject(additionalProperties)) others ??= uploadOf(document, additionalProperties, undefined);
  }
  return { named, others };
}

export const uploadAt = (uploads: Uploads | undefined, name: string): Upload | undefined =>
  uploads?.named.has(name) ? uploads.named.get(name) : uploads?.others;
