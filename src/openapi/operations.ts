import { memoize } from '../io/lazy.ts';
import { HTTP_TOKEN, USUAL_METHODS } from '../model/http.ts';
import { asList, asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import { readBody } from './body.ts';
import type { Operation } from './model.ts';
import { declaredParameters, type Drop, readParameters } from './parameters.ts';
import { follow, objectAt, Unreadable } from './refs.ts';

const rankOf = (key: string): number => USUAL_METHODS.indexOf(key.toUpperCase());

/** An operation or a whole path that could not be understood, or a parameter that cannot be sent. */
export interface Skipped {
  readonly subject: string;
  readonly keys: readonly string[];
  readonly reason: string;
}

type Entry = [method: string, keys: string[], operation: Json | undefined];

/** The operations of a Path Item, in the order of naming. */
function entriesOf(path: string, item: JsonObject): Entry[] {
  const entry = (key: string): Entry => [key.toUpperCase(), ['paths', path, key], item[key]];
  const usual = Object.keys(item)
    .filter((key) => item[key] && rankOf(key) >= 0)
    .sort((a, b) => rankOf(a) - rankOf(b))
    .map(entry);
  if (!item.query && !item.additionalOperations) return usual;
  const others = Object.entries(asObject(item.additionalOperations)).map(([key, operation]): Entry => [
    key.toUpperCase(),
    ['paths', path, 'additionalOperations', key],
    operation,
  ]);
  if (item.query) others.push(entry('query'));
  return [...usual, ...others.sort(([a], [b]) => (a < b ? -1 : 1))];
}

function readOperation(
  document: JsonObject,
  path: string,
  item: JsonObject,
  [method, keys, written]: Entry,
  drop: Drop,
): Operation {
  const raw = follow(document, written);
  if (!isObject(raw)) throw new Unreadable('it is not an object');
  if (!HTTP_TOKEN.test(method) || method === 'CONNECT') throw new Unreadable('its method cannot be sent');
  const declared = declaredParameters(document, [item.parameters, raw.parameters], drop);
  const { template, parameters } = readParameters(document, path, declared, drop);
  const { operationId } = raw;
  return {
    id: typeof operationId === 'number' ? String(operationId) : asText(operationId) || undefined,
    method,
    path,
    template,
    keys,
    tags: asList(raw.tags).filter((tag) => typeof tag === 'string'),
    parameters,
    body: readBody(document, raw, declared, drop),
    raw,
    item,
  };
}

/** Every operation of a document, by path and then by method. No schema is converted. */
export const readOperations = memoize((document: JsonObject) => {
  const operations: Operation[] = [];
  const skipped: Skipped[] = [];
  const dropped: Skipped[] = [];
  function attempt(subject: string, keys: readonly string[], read: () => void): void {
    try {
      read();
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      skipped.push({ subject, keys, reason: error.message });
    }
  }

  const paths = objectAt(document, document.paths);
  for (const path of Object.keys(paths).sort()) {
    if (path.startsWith('x-') || path === '$ref') continue;
    attempt(path, ['paths', path], () => {
      const item = follow(document, paths[path]) ?? {};
      if (!isObject(item)) throw new Unreadable('it is not an object');
      for (const entry of entriesOf(path, item)) {
        const [subject, keys] = [`${entry[0]} ${path}`, entry[1]];
        const drop: Drop = (name, why) =>
          dropped.push({ subject, keys, reason: `its parameter ${JSON.stringify(name)}, as ${why}` });
        attempt(subject, keys, () => operations.push(readOperation(document, path, item, entry, drop)));
      }
    });
  }
  return {
    operations: operations as readonly Operation[],
    skipped: skipped as readonly Skipped[],
    dropped: dropped as readonly Skipped[],
  };
});
