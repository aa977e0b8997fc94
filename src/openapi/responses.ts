import { asList, asObject, type Json, type JsonObject } from '../model/json.ts';
import { essenceOf, isJsonType } from './media.ts';
import type { Operation } from './model.ts';
import { objectAt } from './refs.ts';
import { flattenLeniently } from './schema/flatten.ts';
import { typesOf } from './schema/keywords.ts';
import { publish } from './schema/publish.ts';
import { type Shape, shapeOf } from './schema/shape.ts';

/** The media types of the 2xx responses with their schemas, by status. */
function successes(
  document: JsonObject,
  { raw }: Operation,
): [mediaType: string, schema: Json | undefined][] {
  const responses = objectAt(document, raw.responses);
  const statuses = Object.keys(responses).filter((status) => status.startsWith('2'));
  const produces = asList(raw.produces ?? document.produces).filter((one) => typeof one === 'string');
  return (statuses.length > 0 ? statuses.sort() : ['default']).flatMap((status) => {
    const { content, schema } = objectAt(document, responses[status]);
    const declared = Object.entries(asObject(content));
    if (declared.length > 0)
      return declared.map(([type, media]): [string, Json | undefined] => [
        type,
        objectAt(document, media).schema,
      ]);
    return (produces.length === 0 && schema ? ['*/*'] : produces).map((type): [string, Json | undefined] => [
      type,
      schema,
    ]);
  });
}

/** The Accept header: the declared media types, JSON first. */
export function acceptOf(document: JsonObject, operation: Operation): string {
  const declared = successes(document, operation).map(([mediaType]) => mediaType.trim());
  const types = [...new Set(declared)].filter((mediaType) => /^[!-~]+\/[ -~]+$/.test(mediaType));
  return [...types.filter(isJsonType), ...types.filter((type) => !isJsonType(type))].join(', ') || '*/*';
}

export interface Output {
  readonly schema: JsonObject;
  /** The reply is no object, so it stands under `result`. */
  readonly isWrapped: boolean;
}

/** The schema of the first 2xx JSON response, with an object at its root. */
export function outputOf(document: JsonObject, operation: Operation, maxBytes: number): Output | undefined {
  const found = successes(document, operation).find(
    ([mediaType, schema]) => schema && (isJsonType(mediaType) || essenceOf(mediaType) === '*/*'),
  );
  if (!found) return undefined;
  const use = flattenLeniently(document, found[1]);
  const types = typesOf(use.core);
  const isWrapped = types.length > 0 ? types.join() !== 'object' : !use.core.properties;
  const own = shapeOf.output(document, use.core);
  const root: Shape = isWrapped
    ? {
        constraints: { type: 'object', required: ['result'] },
        links: [{ keyword: 'properties', key: 'result', use }],
      }
    : { constraints: { ...own.constraints, type: 'object' }, links: own.links };
  return { schema: publish(document, root, 'output', maxBytes), isWrapped };
}
