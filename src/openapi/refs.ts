import { cached, memoize } from '../io/lazy.ts';
import { asObject, isObject, type Json, type JsonObject } from '../model/json.ts';
import { MAX_DEPTH } from '../model/limits.ts';

/** Where a document of many files holds the others, by the names that its references give them. */
export const FILES = 'x-pegboard-files';

/** A part of a document that cannot be understood. It costs one operation, never the document. */
export class Unreadable extends Error {
  /** The file that a reference names, where that has not been read. */
  readonly file: string | undefined;

  constructor(message: string, file?: string) {
    super(message);
    this.file = file;
  }
}

/** Computes a value once for each key of each document. */
export function perDocument<K, V>(
  make: (document: JsonObject, key: K) => V,
): (document: JsonObject, key: K) => V {
  const readerOf = memoize((document: JsonObject) => cached((key: K) => make(document, key)));
  return (document, key) => readerOf(document)(key);
}

export const refOf = (value: Json | undefined): string | undefined =>
  isObject(value) && typeof value.$ref === 'string' ? value.$ref : undefined;

export function splitRef(ref: string): [file: string, fragment: string] {
  const mark = ref.indexOf('#');
  return mark < 0 ? [ref, ''] : [ref.slice(0, mark), ref.slice(mark + 1)];
}

export const ownValue = (holder: Json | undefined, key: string): Json | undefined =>
  typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key)
    ? (holder as JsonObject)[key]
    : undefined;

/** The schemas that name themselves, as they may since OpenAPI 3.1: by `$id`, and by `#` and their `$anchor`. */
const namedSchemas = memoize((holder: object): Map<string, JsonObject> => {
  const named = new Map<string, JsonObject>();
  function visit(value: Json | undefined): void {
    if (typeof value !== 'object' || value === null) return;
    const { $id, $anchor } = value as JsonObject;
    if (typeof $id === 'string') named.set($id, value as JsonObject);
    if (typeof $anchor === 'string') named.set(`#${$anchor}`, value as JsonObject);
    Object.values(value as JsonObject).forEach(visit);
  }
  visit(holder as JsonObject);
  return named;
});

function decodeKey(token: string): string {
  if (!/[%~]/.test(token)) return token;
  const decoded = token.replaceAll(/(?:%[\da-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString(),
  );
  return decoded.replaceAll('~1', '/').replaceAll('~0', '~');
}

function fileOf(document: JsonObject, file: string): Json {
  if (file === '') return document;
  const schemas = asObject(document.components).schemas;
  const found =
    ownValue(document[FILES], file) ?? (isObject(schemas) ? namedSchemas(schemas).get(file) : undefined);
  if (found === undefined) throw new Unreadable(`the file ${JSON.stringify(file)} was not read`, file);
  return found;
}

function locate(document: JsonObject, ref: string, budget = { hops: MAX_DEPTH }): Json {
  const [file, fragment] = splitRef(ref);
  let node: Json | undefined = fileOf(document, file);
  if (/^[^/]+$/.test(fragment)) node = namedSchemas(asObject(node)).get(`#${fragment}`);
  else {
    for (const token of fragment.replace(/^\//, '').split('/', fragment.length > 1 ? undefined : 0)) {
      const key = decodeKey(token);
      // A whole section, such as `schemas`, may itself be a reference.
      while (ownValue(node, key) === undefined && refOf(node) !== undefined && budget.hops-- > 0)
        node = locate(document, refOf(node)!, budget);
      node = ownValue(node, key) ?? ownValue(node, token);
    }
  }
  if (node === undefined || node === null)
    throw new Unreadable(`the reference ${JSON.stringify(ref)} points at nothing`);
  return node;
}

/** What a reference points at, which may be another reference. */
export const targetOf = perDocument((document, ref: string) => locate(document, ref));

export const cycleAt = (ref: string): Unreadable =>
  new Unreadable(
    `the reference ${JSON.stringify(ref)} is part of a cycle of references that defines nothing`,
  );

/** Follows references to their end. What stands beside a `$ref` wins over its target. Throws an Unreadable. */
export function follow(document: JsonObject, value: Json | undefined): Json | undefined {
  for (let ref = refOf(value), hops = 0; ref !== undefined; ref = refOf(value)) {
    if (hops++ === MAX_DEPTH) throw cycleAt(ref);
    const target = targetOf(document, ref);
    const hasSiblings = Object.keys(value as JsonObject).length > 1;
    value =
      hasSiblings && isObject(target) ? { ...target, ...(value as JsonObject), $ref: target.$ref } : target;
  }
  return value;
}

/** The result, or nothing where the document is at fault. */
export function leniently<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** For the parts whose faults do not matter: the object, or an empty one. */
export const objectAt = (document: JsonObject, value: Json | undefined): JsonObject =>
  asObject(refOf(value) === undefined ? value : leniently(() => follow(document, value)));

const ASIDES = new Set(['example', 'examples', 'externalDocs', 'callbacks', 'links']);

/** Whether a key has no bearing on any tool. Under `properties`, every key is a name. */
export const isAside = (key: string, parentKey: string): boolean =>
  parentKey !== 'properties' && (ASIDES.has(key) || (key.startsWith('x-') && key !== 'x-nullable'));
