import { HTTP_TOKEN } from '../model/http.ts';
import { asObject, asText, isList, isObject, type Json, type JsonObject } from '../model/json.ts';
import { essenceOf, FORM } from './media.ts';
import type { Encoding, Operation, Parameter } from './model.ts';
import { follow, objectAt, perDocument, Unreadable } from './refs.ts';
import { flatten, noteOf } from './schema/flatten.ts';

// OpenAPI says to ignore the first three. The others belong to the connection.
const RESERVED_HEADERS =
  /^(?:accept|content-type|authorization|host|content-length|accept-encoding|connection|keep-alive|transfer-encoding|te|trailer|upgrade|expect|proxy-authorization|proxy-connection)$/i;
export const PLACEHOLDER = /\{([^{}]*)\}/g;

const DELIMITED = new Map([
  ['ssv', 'spaceDelimited'],
  ['tsv', 'tabDelimited'],
  ['pipes', 'pipeDelimited'],
]);

/** A Swagger 2.0 `collectionFormat` as a style. */
export const swaggerEncoding = ({ collectionFormat, items }: JsonObject, plain: string): Encoding => ({
  style: DELIMITED.get(asText(collectionFormat) ?? '') ?? plain,
  explode: collectionFormat === 'multi',
  inner: isObject(items) && items.type === 'array' ? swaggerEncoding(items, 'simple') : undefined,
});

/** The `style`, `explode` and `allowReserved` of a Parameter or Encoding Object. */
export function encodingOf(
  { style: written, explode, allowReserved, inner }: JsonObject,
  plain: string,
): Encoding {
  const style = asText(written) ?? plain;
  return {
    style,
    explode: typeof explode === 'boolean' ? explode : style === 'form' || style === 'cookie',
    allowReserved: allowReserved === true,
    inner: isObject(inner) ? encodingOf(inner, 'simple') : undefined,
  };
}

export const nameOf = ({ name }: JsonObject): string | undefined =>
  typeof name === 'number' ? String(name) : asText(name) || undefined;

export const isRequired = ({ required }: JsonObject): boolean => required === true || required === 'true';

const readParameter = perDocument((document, raw: JsonObject): Parameter | null => {
  const name = nameOf(raw)!;
  const location = raw.in === 'querystring' ? 'query' : raw.in;
  if (location !== 'path' && location !== 'query' && location !== 'header' && location !== 'cookie')
    return null;
  if (location === 'header' && RESERVED_HEADERS.test(name)) return null;

  const [mediaType, media] = Object.entries(asObject(raw.content))[0] ?? [];
  // Swagger has the schema's keywords on the parameter itself.
  const schema = raw.schema ?? (media ? objectAt(document, media).schema : raw);
  const plain = location === 'path' || location === 'header' ? 'simple' : 'form';
  const encoding: Encoding = 'swagger' in document ? swaggerEncoding(raw, plain) : encodingOf(raw, plain);
  const isForm = mediaType !== undefined && essenceOf(mediaType) === FORM;
  const use = flatten(document, schema);
  return {
    name,
    in: location,
    required: location === 'path' || isRequired(raw),
    description: asText(raw.description) || asText(noteOf(use, 'description')),
    schema,
    style: raw.in === 'querystring' && !isForm ? 'querystring' : encoding.style,
    explode: encoding.explode,
    allowReserved: encoding.allowReserved,
    inner: encoding.inner,
    mediaType: isForm ? undefined : mediaType,
  };
});

/** Hears of a declared parameter that cannot be sent. */
export type Drop = (name: string | undefined, why: string) => void;

const LOCATIONS = new Map(
  ['path', 'query', 'querystring', 'header', 'cookie', 'body', 'formData'].map((one) => [
    one.toLowerCase(),
    one,
  ]),
);

/** The Parameter Objects of an operation. Its own replace those of its path, in their place. */
export function declaredParameters(
  document: JsonObject,
  lists: readonly (Json | undefined)[],
  drop: Drop,
): JsonObject[] {
  const declared = new Map<string, JsonObject>();
  for (const written of lists) {
    const list = follow(document, written) ?? [];
    if (!isList(list) && !(isObject(list) && Object.keys(list).length === 0))
      throw new Unreadable('its parameters are not a list');
    for (const entry of isList(list) ? list : []) {
      const raw = follow(document, entry);
      if (!isObject(raw) || typeof raw.in !== 'string') throw new Unreadable('a parameter has no "in"');
      const location = LOCATIONS.get(raw.in.toLowerCase());
      const name = nameOf(raw) ?? (location === 'body' ? 'body' : undefined);
      if (name === undefined) {
        if (raw.name !== '') throw new Unreadable('a parameter has no name');
      } else if (location === undefined) drop(name, `${JSON.stringify(raw.in)} is no place in a request`);
      else if (location === 'header' && !HTTP_TOKEN.test(name)) drop(name, 'no header can have that name');
      else {
        const key = `${location} ${location === 'header' ? name.toLowerCase() : name}`;
        declared.set(key, location === raw.in ? raw : { ...raw, in: location });
      }
    }
  }
  return [...declared.values()];
}

const STRING: JsonObject = { type: 'string' };

const undeclared = (name: string): Parameter => ({
  name,
  in: 'path',
  required: true,
  schema: STRING,
  style: 'simple',
  explode: false,
});

/** Squares the declared parameters with the path key, which may hold placeholders, a query and a fragment. */
export function readParameters(
  document: JsonObject,
  key: string,
  declared: readonly JsonObject[],
  drop: Drop,
): Pick<Operation, 'template' | 'parameters'> {
  let parameters = declared
    .map((raw) => readParameter(document, raw))
    .filter((parameter) => parameter !== null);
  const find = (location: string, name: string): Parameter | undefined =>
    parameters.find((parameter) => parameter.in === location && parameter.name === name);

  const placed = new Set<string>();
  function place(_: string, written: string): string {
    // Gateways mark a placeholder that spans segments as {+name}, {name+} or {name*}.
    const name = find('path', written) ? written : written.replace(/^[+*]+|[+*]$/g, '') || 'path';
    if (!find('path', name)) parameters.push(undeclared(name));
    placed.add(name);
    return `{${name}}`;
  }

  // An RFC 6570 query such as {?page,size} only repeats what the parameters say.
  const [, path = '', search] = /^([^?#]*)(?:\?([^#]*))?/.exec(key.trim().replaceAll(/\{[?&][^{}]*\}/g, ''))!;
  // Express and Postman write a placeholder as :name.
  const braced = path.replaceAll(/(?<=\/):([\w-]+)/g, (all, name: string) =>
    find('path', name) && !path.includes(`{${name}}`) ? `{${name}}` : all,
  );
  const template = { path: braced.replaceAll(PLACEHOLDER, place), query: [] as string[] };
  for (const pair of search?.split('&').filter(Boolean) ?? []) {
    const [name = '', value] = pair.split('=');
    const twin = find('query', name);
    // The key only repeats a parameter, as in `?q={q}`, or `?acl` where that is required.
    if (twin && (value === undefined ? twin.required : /^(?:\{.*\})?$/.test(value))) continue;
    if (twin && value !== undefined) parameters = parameters.filter((parameter) => parameter !== twin);
    // In `?q={term}`, a query parameter `term` is the placeholder.
    const named = find('query', /^\{(.*)\}$/.exec(value ?? '')?.[1] ?? '');
    if (named && !find('path', named.name))
      parameters[parameters.indexOf(named)] = { ...named, ...undeclared(named.name), schema: named.schema };
    template.query.push(pair.replaceAll(PLACEHOLDER, place));
  }
  const homeless = parameters.filter(({ name, in: location }) => location === 'path' && !placed.has(name));
  for (const { name } of homeless) drop(name, 'the path has no placeholder for it');
  return { template, parameters: parameters.filter((parameter) => !homeless.includes(parameter)) };
}
