import { asList, asObject, asText, isObject, type Json, type JsonObject } from '../model/json.ts';
import type { Yield } from '../model/yield.ts';
import { leniently, objectAt, refOf, targetOf } from './refs.ts';

const SCALARS = new Set<string | undefined>(['string', 'integer', 'number', 'boolean']);
const MAX_LEVELS = 4;
/** What lies within more than one other thing is not what the reply is about. */
const MAX_DEPTH = 1;
/** Schemas read for one operation. They are read outermost first, so a huge reply loses only its depths. */
const MAX_VISITS = 300;

interface Shape {
  readonly names: string[];
  readonly properties: Map<string, Json | undefined>;
}

function replySchema(document: JsonObject, operation: JsonObject): Json | undefined {
  const responses = asObject(operation.responses);
  const status = Object.keys(responses).find((code) => code.startsWith('2')) ?? 'default';
  const response = objectAt(document, responses[status]);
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
    const reference = refOf(schema);
    if (reference !== undefined) {
      if (!isNamed) shape.names.push(reference.slice(reference.lastIndexOf('/') + 1));
      gather(
        leniently(() => targetOf(document, reference)),
        shape,
        true,
      );
    }
    gather(schema.items, shape);
    for (const part of [schema.allOf, schema.oneOf, schema.anyOf].flatMap(asList))
      gather(part, shape, isNamed);
    for (const [name, value] of Object.entries(asObject(schema.properties)))
      shape.properties.set(name, value);
    return shape;
  }

  const yields: Yield[] = [];
  const queue = [{ schema: replySchema(document, operation), names: [] as string[], level: 0, depth: 0 }];
  for (const { schema, names, level, depth } of queue) {
    const shape = gather(schema, { names: [...names], properties: new Map() });
    if (shape.properties.size === 0) continue;
    yields.push({ names: shape.names, fields: [...shape.properties.keys()], depth });
    const types = [...shape.properties].map(
      ([name, value]) => [name, value, asText(asObject(value).type)] as const,
    );
    // An envelope may repeat the id that was asked for, but has no text of its own.
    const isThing = shape.properties.has('id') && types.some(([, , type]) => type === 'string');
    const inner = depth + Number(isThing);
    if (level === MAX_LEVELS || inner > MAX_DEPTH) continue;
    for (const [name, value, type] of types) {
      if (!SCALARS.has(type))
        queue.push({
          schema: value,
          names: isThing ? [name] : [name, ...names],
          level: level + 1,
          depth: inner,
        });
    }
  }
  return yields;
}
