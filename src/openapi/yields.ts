import { asList, asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import type { Yield } from '../model/yield.ts';

const MAX_LEVELS = 4;
/** Schemas read for one operation. They are read outermost first, so a huge reply loses only its depths. */
const MAX_VISITS = 300;

interface Shape {
  readonly names: string[];
  readonly properties: Map<string, Json | undefined>;
  isListed: boolean;
}

function follow(document: JsonObject, reference: string): JsonObject {
  if (!reference.startsWith('#/')) return {};
  const keys = reference.slice(2).split('/');
  return keys.reduce(
    (node, key) => asObject(node[key.replaceAll('~1', '/').replaceAll('~0', '~')]),
    document,
  );
}

function replySchema(document: JsonObject, operation: JsonObject): Json | undefined {
  const responses = asObject(operation.responses);
  const status = Object.keys(responses).find((code) => code.startsWith('2')) ?? 'default';
  const written = asObject(responses[status]);
  const response = typeof written.$ref === 'string' ? follow(document, written.$ref) : written;
  const content = asObject(response.content);
  const types = Object.keys(content);
  return response.schema ?? asObject(content[types.find((type) => type.includes('json')) ?? '*/*']).schema;
}

/** What an operation's successful reply holds. It reads the raw Swagger or OpenAPI objects, and forgives their faults. */
export function yieldsOf(document: JsonObject, operation: JsonObject): Yield[] {
  let visits = 0;

  /** Flattens references, arrays and compositions into one shape. */
  function gather(schema: Json | undefined, shape: Shape, isNamed = false): Shape {
    if (!isObject(schema) || ++visits > MAX_VISITS) return shape;
    const reference = asText(schema.$ref);
    if (reference !== undefined) {
      if (!isNamed) shape.names.push(reference.slice(reference.lastIndexOf('/') + 1));
      gather(follow(document, reference), shape, true);
    }
    if (schema.items !== undefined) {
      shape.isListed = true;
      gather(schema.items, shape);
    }
    for (const part of [schema.allOf, schema.oneOf, schema.anyOf].flatMap(asList))
      gather(part, shape, isNamed);
    for (const [name, value] of Object.entries(asObject(schema.properties)))
      shape.properties.set(name, value);
    return shape;
  }

  const yields: Yield[] = [];
  const queue = [
    { schema: replySchema(document, operation), names: [] as string[], level: 0, depth: 0, isListed: false },
  ];
  for (const { schema, names, level, depth, isListed } of queue) {
    const shape = gather(schema, { names: [...names], properties: new Map(), isListed });
    const hasId = shape.properties.has('id');
    const fields: string[] = [];
    for (const [name, value] of shape.properties) {
      const { type } = asObject(value);
      if (type === 'boolean') continue;
      if (type === 'string' || type === 'integer' || type === 'number') fields.push(name);
      else if (level < MAX_LEVELS) {
        const inner = hasId ? [name] : [name, ...names];
        queue.push({
          schema: value,
          names: inner,
          level: level + 1,
          depth: depth + Number(hasId),
          isListed: shape.isListed,
        });
      }
    }
    if (fields.length > 0) yields.push({ names: shape.names, fields, depth, isListed: shape.isListed });
  }
  return yields;
}
